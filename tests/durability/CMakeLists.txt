add_library(bora_test_disk STATIC fake_file_system.cpp)
target_link_libraries(bora_test_disk PRIVATE bora bora_build_options)

bora_test(durability_test manifest_test.cpp power_cut_test.cpp state_folder_test.cpp stored_checkpoint_test.cpp
  SANITIZERS address)
target_link_libraries(durability_test PRIVATE bora_test_disk)

bora_test(durable_run_test engine_test.cpp stored_format_test.cpp)
target_link_libraries(durable_run_test PRIVATE bora_test_disk)
target_compile_definitions(durable_run_test PRIVATE BORA_STORED_DIR="${CMAKE_CURRENT_SOURCE_DIR}/stored")
