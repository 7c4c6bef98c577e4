bora_test(web_server_test server_test.cpp client.cpp)
target_link_libraries(web_server_test PRIVATE bora_web)
