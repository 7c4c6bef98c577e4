find_package(nlohmann_json REQUIRED)
find_package(yaml-cpp REQUIRED)
# Neither has a CMake package.
find_library(BORA_XXHASH_LIBRARY xxhash REQUIRED)
find_library(BORA_ZOOKEEPER_LIBRARY zookeeper_mt REQUIRED)

bora_cluster_module(coordination
  SOURCES
    cluster_config.cpp cluster_store.cpp digest.cpp election.cpp explanation.cpp graph.cpp json.cpp killed.cpp
    layout.cpp mirror.cpp progress.cpp records.cpp scale_bounds.cpp session.cpp this_daemon.cpp validation.cpp
    yaml_document.cpp zookeeper_server.cpp
  LINKS fmt::fmt nlohmann_json::nlohmann_json yaml-cpp Threads::Threads ${BORA_XXHASH_LIBRARY} ${BORA_ZOOKEEPER_LIBRARY})

set_source_files_properties(session.cpp PROPERTIES COMPILE_DEFINITIONS THREADED)
set_source_files_properties(this_daemon.cpp PROPERTIES COMPILE_DEFINITIONS BORA_VERSION="${PROJECT_VERSION}")
# Nothing here is on the data path, and it compiles much faster so.
target_compile_options(bora_coordination PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
