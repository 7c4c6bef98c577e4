# Checkpoints on disk.
find_package(nlohmann_json REQUIRED)
find_library(BORA_ZSTD_LIBRARY zstd REQUIRED)
bora_module(checkpoints
  SOURCES
    checkpoint_names.cpp checkpoint_writer.cpp document.cpp durable_files.cpp file_system.cpp manifest.cpp recovery.cpp
    state_folder.cpp stored_checkpoint.cpp
  USES topology_api
  LINKS fmt::fmt nlohmann_json::nlohmann_json ${BORA_ZSTD_LIBRARY})
# The JSON is not on the data path, and compiles much faster so.
bora_off_data_path(document.cpp)

# The state of running tasks.
find_package(absl REQUIRED)
find_library(BORA_ROCKSDB_LIBRARY rocksdb REQUIRED)
bora_module(state
  SOURCES
    cell_buckets.cpp cell_table.cpp entry_table.cpp key.cpp key_print.cpp key_space.cpp keyed_state.cpp
    managed_state.cpp memory_store.cpp object_table.cpp records.cpp resident_timers.cpp restored_task.cpp
    rocks_options.cpp rocks_store.cpp saved_files.cpp state_json.cpp state_tables.cpp store.cpp store_format.cpp
    task_objects.cpp task_progress.cpp timer_table.cpp value_cache.cpp
  USES topology_api
  LINKS absl::btree fmt::fmt ${BORA_ROCKSDB_LIBRARY})
