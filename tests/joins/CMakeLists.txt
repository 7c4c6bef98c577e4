find_package(absl REQUIRED)

bora_test(joins_test joins_test.cpp kept_tuples_test.cpp windowed_bolt_test.cpp SANITIZERS address)
target_link_libraries(joins_test PRIVATE absl::inlined_vector)
