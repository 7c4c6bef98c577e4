bora_test(api_test config_test.cpp topology_test.cpp value_test.cpp SANITIZERS address)
