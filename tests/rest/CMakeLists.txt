find_package(nlohmann_json REQUIRED)

bora_test(rest_test fixture.cpp requests_test.cpp storm_routes_test.cpp SANITIZERS address)
target_link_libraries(rest_test PRIVATE bora_web_api nlohmann_json::nlohmann_json)
