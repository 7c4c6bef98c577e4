bora_test(shell_test bolt_test.cpp fault_test.cpp protocol_test.cpp spout_test.cpp)
target_link_libraries(shell_test PRIVATE bora_test_paths)

bora_topology(shell_relay topologies/shell_relay.cpp)
set_target_properties(shell_relay PROPERTIES LIBRARY_OUTPUT_DIRECTORY topologies)

bora_test(shell_cli_test cli_test.cpp SANITIZERS none)
target_link_libraries(shell_cli_test PRIVATE bora_test_cluster)
add_dependencies(shell_cli_test shell_relay)

# They only wait for other processes, and compile much faster so.
target_compile_options(shell_relay PRIVATE -O0)
target_compile_options(shell_cli_test PRIVATE -O0)
