# All that run.py needs. The programs and topologies land in this folder of the build tree.
add_custom_target(bora_bench)

foreach(name IN ITEMS
    awkward_count flight_rows idle kafka_read large_tuples latency many_keys numbered_lines python_bolt slow_stages
    soak stalled stream_word_count windows word_count ysb)
  bora_topology(bench_${name} topologies/${name}.cpp)
  set_target_properties(bench_${name} PROPERTIES OUTPUT_NAME ${name} EXCLUDE_FROM_ALL ON)
  add_dependencies(bora_bench bench_${name})
endforeach()

find_package(absl REQUIRED)
target_link_libraries(bench_word_count PRIVATE absl::flat_hash_map)
target_link_libraries(bench_stream_word_count PRIVATE absl::flat_hash_map)

add_executable(word_count_ceiling EXCLUDE_FROM_ALL word_count_ceiling.cpp)
target_link_libraries(word_count_ceiling PRIVATE bora bora_build_options absl::flat_hash_map)

# All that `run.py speed` needs.
add_custom_target(bora_speed)
add_dependencies(bora_speed
  bench_large_tuples bench_latency bench_stream_word_count bench_word_count bench_ysb bora_cli word_count_ceiling)
add_dependencies(bora_bench bora_speed)

add_executable(accuracy_trials EXCLUDE_FROM_ALL
  accuracy/coverage.cpp accuracy/error_goal.cpp accuracy/main.cpp accuracy/population.cpp accuracy/rare_groups.cpp
  accuracy/speed.cpp accuracy/surge.cpp accuracy/textbook.cpp accuracy/words.cpp)
target_link_libraries(accuracy_trials PRIVATE bora bora_build_options fmt::fmt)

add_executable(sketch_bounds EXCLUDE_FROM_ALL sketch_bounds.cpp)
target_link_libraries(sketch_bounds PRIVATE bora bora_build_options fmt::fmt)

add_executable(scheduler_speed EXCLUDE_FROM_ALL scheduler_speed.cpp)
target_link_libraries(scheduler_speed PRIVATE bora_nimbus bora_build_options fmt::fmt)

add_executable(kafka_peer EXCLUDE_FROM_ALL kafka_peer.cpp)
target_link_libraries(kafka_peer PRIVATE bora_build_options fmt::fmt PkgConfig::RdKafka)

add_dependencies(bora_bench
  accuracy_trials bora_cli flight_delays kafka_peer running_count scheduler_speed sketch_bounds)

# All that chaos.py and crash.py need.
add_custom_target(bora_chaos)
add_dependencies(bora_chaos bora_cli bench_awkward_count bench_numbered_lines running_count)

# All that soak.py needs.
add_custom_target(bora_soak)
add_dependencies(bora_soak bora_cli bench_soak)
