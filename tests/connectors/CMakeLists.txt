bora_test(connectors_test
  file_sink_test.cpp line_progress_test.cpp line_spout_test.cpp own_connectors_test.cpp print_bolt_test.cpp
  rewind_test.cpp row_formats_test.cpp sink_fault_test.cpp sink_recovery_test.cpp split_reader_test.cpp table_test.cpp)
target_compile_definitions(connectors_test PRIVATE BORA_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

find_package(ZLIB REQUIRED)
bora_test(files_test file_spout_test.cpp file_time_test.cpp follow_test.cpp row_split_test.cpp table_join_test.cpp)
target_link_libraries(files_test PRIVATE fmt::fmt ZLIB::ZLIB)
