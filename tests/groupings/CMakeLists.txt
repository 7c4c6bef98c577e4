bora_test(groupings_test groupings_test.cpp)
