bora_test(metrics_test distribution_test.cpp reading_wire_test.cpp SANITIZERS address)
bora_test(readings_test readings_test.cpp watching_test.cpp)
find_package(ZLIB REQUIRED)
target_link_libraries(readings_test PRIVATE ZLIB::ZLIB)

bora_topology(watched_count watched_count.cpp)
bora_test(cluster_readings_test cluster_readings_test.cpp SANITIZERS none)
target_link_libraries(cluster_readings_test PRIVATE bora_test_cluster bora_cluster_worker)
target_compile_definitions(cluster_readings_test PRIVATE BORA_WATCHED_COUNT="$<TARGET_FILE:watched_count>")
add_dependencies(cluster_readings_test watched_count)

# They only wait for other processes, and compile much faster so.
target_compile_options(cluster_readings_test PRIVATE -O0)
target_compile_options(watched_count PRIVATE -O0)
