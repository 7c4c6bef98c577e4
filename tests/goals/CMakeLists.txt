bora_test(goals_test notes_test.cpp planner_test.cpp running_test.cpp)
bora_test(goal_simulation_test allocator_test.cpp blocks_test.cpp monitor_test.cpp SANITIZERS none)
find_package(absl REQUIRED)
target_link_libraries(goal_simulation_test PRIVATE absl::flat_hash_map)
