find_package(nlohmann_json REQUIRED)
# Its CMake package would also ask for the HTTP client and server, which Bora does not use.
find_library(BORA_PROMETHEUS_LIBRARY prometheus-cpp-core REQUIRED)

bora_cluster_module(monitor
  SOURCES
    bottleneck.cpp estimator_book.cpp exposition.cpp live_json.cpp metrics_store.cpp tally.cpp timeline.cpp
    topology_book.cpp views.cpp
  USES coordination
  LINKS fmt::fmt nlohmann_json::nlohmann_json ${BORA_PROMETHEUS_LIBRARY})

# Nothing here is on the data path, and it compiles much faster so.
target_compile_options(bora_monitor PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
