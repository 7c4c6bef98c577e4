find_package(absl REQUIRED)

set(off_data_path query_error.cpp binding.cpp describe.cpp expression.cpp)
bora_cluster_module(sql_expression
  SOURCES
    ${off_data_path} casts.cpp characters.cpp comparisons.cpp conditionals.cpp datum.cpp evaluator.cpp like.cpp
    number_functions.cpp sieve.cpp text_functions.cpp time_functions.cpp time_text.cpp
  LINKS absl::time fmt::fmt)
bora_off_data_path(${off_data_path})
