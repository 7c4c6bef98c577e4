bora_test(nimbus_test keeper_test.cpp scheduler_test.cpp SANITIZERS address)
target_link_libraries(nimbus_test PRIVATE bora_nimbus)
