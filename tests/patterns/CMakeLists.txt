add_library(bora_test_pattern_model STATIC brute_force.cpp recipe.cpp)
target_link_libraries(bora_test_pattern_model PRIVATE bora bora_build_options)
target_compile_options(bora_test_pattern_model PRIVATE -O1)

# The process that the tests kill.
add_executable(pattern_job job.cpp)
target_link_libraries(pattern_job PRIVATE bora bora_build_options bora_test_pattern_model bora_test_support GTest::gmock)
target_compile_options(pattern_job PRIVATE -O0)

bora_test(patterns_test agreement_test.cpp pattern_test.cpp typed_stream_test.cpp SANITIZERS address)
target_link_libraries(patterns_test PRIVATE bora_test_pattern_model)
add_dependencies(patterns_test pattern_job)

set_target_properties(bora_test_pattern_model PROPERTIES POSITION_INDEPENDENT_CODE ON)
bora_topology(pattern_topology topology.cpp)
target_link_libraries(pattern_topology PRIVATE bora_test_pattern_model GTest::gmock)
target_compile_options(pattern_topology PRIVATE -O0)

bora_test(patterns_cluster_test cluster_test.cpp SANITIZERS none)
target_link_libraries(patterns_cluster_test PRIVATE bora_test_cluster bora_test_pattern_model)
target_compile_options(patterns_cluster_test PRIVATE -O0)
add_dependencies(patterns_cluster_test pattern_topology)
