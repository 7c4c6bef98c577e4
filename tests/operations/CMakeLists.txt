bora_test(log_test log_test.cpp)

bora_test(top_view_test top_view_test.cpp SANITIZERS address)
target_link_libraries(top_view_test PRIVATE bora_cli_parts)

bora_topology(observed topologies/observed.cpp)
set_target_properties(observed PROPERTIES LIBRARY_OUTPUT_DIRECTORY topologies)

bora_test(operations_test operations_test.cpp verbs_test.cpp SANITIZERS none)
target_link_libraries(operations_test PRIVATE bora_cli_parts bora_test_cluster)
add_dependencies(operations_test observed)

# They only wait, and compile much faster so.
target_compile_options(observed PRIVATE -O0)
target_compile_options(operations_test PRIVATE -O0)
