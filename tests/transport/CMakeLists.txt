bora_test(transport_test files_test.cpp link_test.cpp sockets_test.cpp SANITIZERS address)
target_link_libraries(transport_test PRIVATE bora_transport PkgConfig::ZeroMQ)
