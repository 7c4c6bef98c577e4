find_package(absl REQUIRED)
find_package(FastFloat REQUIRED)
find_package(simdjson REQUIRED)

bora_module(formats
  SOURCES
    cell_index.cpp cell_reader.cpp characters.cpp column_survey.cpp csv_layout.cpp csv_parser.cpp csv_runs.cpp
    csv_scanner.cpp date_syntax.cpp integer_column.cpp json_framing.cpp json_mender.cpp json_parser.cpp
    number_syntax.cpp record_parser.cpp time_reader.cpp totals_row.cpp
  USES topology_api
  LINKS absl::time FastFloat::fast_float fmt::fmt simdjson::simdjson)
# <bora/file_format.hpp> is among the public headers of the connectors.
target_include_directories(bora_formats PRIVATE ../include)
