find_package(absl REQUIRED)

set(off_data_path connector_catalog.cpp connector_table.cpp inference.cpp options.cpp pipe_sample.cpp)
bora_cluster_module(sql_tables
  SOURCES ${off_data_path} file_table.cpp kafka_table.cpp later_rows.cpp result_sink.cpp rewritten_spout.cpp
          socket_table.cpp
  USES sql_expression
  LINKS absl::strings fmt::fmt)
bora_off_data_path(${off_data_path})
