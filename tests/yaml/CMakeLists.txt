find_package(nlohmann_json REQUIRED)

bora_test(yaml_test components_test.cpp mistakes_test.cpp reading_test.cpp SANITIZERS address)
target_link_libraries(yaml_test PRIVATE bora_test_brokers bora_yaml_topology nlohmann_json::nlohmann_json)

bora_test(yaml_command_test command_test.cpp SANITIZERS none)
target_link_libraries(yaml_command_test PRIVATE bora_test_cluster)
# It only waits for other processes, and compiles much faster so.
target_compile_options(yaml_command_test PRIVATE -O0)
