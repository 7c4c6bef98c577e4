find_package(nlohmann_json REQUIRED)

bora_cluster_module(web_api
  SOURCES actions.cpp api.cpp call.cpp own_routes.cpp storm_cluster.cpp storm_text.cpp storm_topology.cpp
  USES monitor web
  LINKS fmt::fmt nlohmann_json::nlohmann_json)
target_compile_definitions(bora_web_api PRIVATE BORA_VERSION="${PROJECT_VERSION}")

# Nothing here is on the data path, and it compiles much faster so.
target_compile_options(bora_web_api PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
