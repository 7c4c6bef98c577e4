bora_test(samplers_test by_key_test.cpp holding_test.cpp pushdown_test.cpp restore_test.cpp)
bora_test(sampler_statistics_test method_test.cpp series_test.cpp statistics_test.cpp SANITIZERS none)
