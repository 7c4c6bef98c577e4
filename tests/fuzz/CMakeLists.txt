# The targets are one library. libFuzzer drives them in the build of `./dev fuzz`, and a test replays them in the others.
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)

add_library(bora_fuzz_targets STATIC
  checkpoint_targets.cpp connector_targets.cpp file_targets.cpp message_targets.cpp peer_targets.cpp record_targets.cpp
  restore_targets.cpp route_targets.cpp setting_targets.cpp sketch_targets.cpp sql_targets.cpp stream_targets.cpp
  target.cpp value_targets.cpp ../durability/fake_file_system.cpp ../rest/fixture.cpp)
target_link_libraries(bora_fuzz_targets PRIVATE
  bora_build_options bora_cli_parts bora_cluster_worker bora_monitor bora_sql bora_sql_test_support bora_test_support
  bora_web bora_web_api bora_yaml_topology fmt::fmt GTest::gtest nlohmann_json::nlohmann_json ZLIB::ZLIB)
target_compile_options(bora_fuzz_targets PRIVATE -O0)
set_target_properties(bora_fuzz_targets PROPERTIES EXCLUDE_FROM_ALL ON)

# Known to every build, so that it is linted.
add_library(bora_fuzzer_entry OBJECT EXCLUDE_FROM_ALL fuzzer.cpp)
target_link_libraries(bora_fuzzer_entry PRIVATE bora bora_build_options)

if(BORA_SANITIZER STREQUAL "fuzz")
  # The fuzzer is to explore the readers, and not the code that checks them.
  target_compile_options(bora_fuzz_targets PRIVATE -fno-sanitize=fuzzer-no-link)
  target_compile_options(bora_fuzzer_entry PRIVATE -fno-sanitize=fuzzer-no-link)
  add_executable(bora_fuzzer)
  target_link_libraries(bora_fuzzer PRIVATE bora_fuzzer_entry bora_fuzz_targets)
  target_link_options(bora_fuzzer PRIVATE -fsanitize=fuzzer)
else()
  bora_test(fuzz_replay_test replay_test.cpp SANITIZERS address)
  target_link_libraries(fuzz_replay_test PRIVATE bora_fuzz_targets)
  target_compile_definitions(fuzz_replay_test PRIVATE BORA_FUZZ_CORPUS="${CMAKE_CURRENT_SOURCE_DIR}/corpus")
endif()
