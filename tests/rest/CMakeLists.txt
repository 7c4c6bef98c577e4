find_package(nlohmann_json REQUIRED)

bora_test(rest_test fixture.cpp requests_test.cpp storm_routes_test.cpp SANITIZERS address)
target_link_libraries(rest_test PRIVATE bora_web_api nlohmann_json::nlohmann_json)

bora_topology(sorted_numbers sorted_numbers.cpp)
bora_test(rest_cluster_test cluster_test.cpp ../coordination/relay.cpp ../web/client.cpp SANITIZERS none)
target_link_libraries(rest_cluster_test PRIVATE bora_test_cluster bora_transport)
add_dependencies(rest_cluster_test sorted_numbers)
# They compile much faster so, and have no need of speed.
target_compile_options(rest_cluster_test PRIVATE -O0)
target_compile_options(sorted_numbers PRIVATE -O0)
