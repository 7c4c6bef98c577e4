bora_test(web_server_test server_test.cpp client.cpp)
target_link_libraries(web_server_test PRIVATE bora_web)

bora_test(web_command_test command_test.cpp client.cpp SANITIZERS none)
target_link_libraries(web_command_test PRIVATE bora_test_cluster bora_web)
add_dependencies(web_command_test test_scenarios)
# It only waits for other processes, and compiles much faster so.
target_compile_options(web_command_test PRIVATE -O0)
