bora_test(monitor_test estimates_test.cpp exposition_test.cpp store_test.cpp)
target_link_libraries(monitor_test PRIVATE bora_monitor bora_test_paths)

bora_test(prometheus_test prometheus_test.cpp ../coordination/relay.cpp ../web/client.cpp SANITIZERS none)
target_link_libraries(prometheus_test PRIVATE bora_test_cluster)
# It only waits for other processes, and compiles much faster so.
target_compile_options(prometheus_test PRIVATE -O0)
