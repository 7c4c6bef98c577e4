find_package(nlohmann_json REQUIRED)

bora_test(autoscaler_test autoscaler_test.cpp bounds_test.cpp simulation.cpp SANITIZERS address)
target_link_libraries(autoscaler_test PRIVATE bora_nimbus nlohmann_json::nlohmann_json)

bora_topology(tidal tidal.cpp)
bora_test(cluster_autoscaling_test cluster_test.cpp SANITIZERS none)
target_link_libraries(cluster_autoscaling_test PRIVATE bora_test_cluster bora_monitor bora_transport)
add_dependencies(cluster_autoscaling_test tidal)

# They only wait, and compile much faster so.
target_compile_options(tidal PRIVATE -O0)
target_compile_options(cluster_autoscaling_test PRIVATE -O0)
