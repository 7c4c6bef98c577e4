bora_test(sql_cli_test connectors_test.cpp verb_test.cpp SANITIZERS none)
target_link_libraries(sql_cli_test PRIVATE bora_test_brokers bora_test_paths)
target_sources(sql_cli_test PRIVATE ../cli/command.cpp)
add_dependencies(sql_cli_test bora_cli)

bora_test(sql_cluster_test cluster_test.cpp SANITIZERS none)
target_link_libraries(sql_cluster_test PRIVATE bora_test_brokers bora_test_cluster)

# They only wait for other processes, and compile much faster so.
target_compile_options(sql_cli_test PRIVATE -O0)
target_compile_options(sql_cluster_test PRIVATE -O0)
