bora_test(api_test config_test.cpp topology_test.cpp value_test.cpp SANITIZERS address)
target_compile_definitions(api_test PRIVATE BORA_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
