find_package(SQLite3 REQUIRED)

bora_test(sql_differential_test
  dataset.cpp dialects.cpp differential_test.cpp expressions.cpp queries.cpp selects.cpp sources.cpp SANITIZERS address)
target_link_libraries(sql_differential_test PRIVATE bora_sql_test_support SQLite::SQLite3)
