bora_test(stages_test bolt_hosts_test.cpp fused_spout_test.cpp model_test.cpp)
bora_test(async_test async_test.cpp)
