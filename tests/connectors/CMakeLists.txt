bora_test(connectors_test line_progress_test.cpp line_spout_test.cpp print_bolt_test.cpp split_reader_test.cpp table_test.cpp)
