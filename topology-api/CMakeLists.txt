find_package(absl REQUIRED)

bora_module(topology_api
  SOURCES
    collector.cpp config.cpp config_keys.cpp decoder.cpp encoder.cpp json.cpp log.cpp log_levels.cpp planning.cpp
    stats.cpp stream_declarer.cpp text.cpp topology.cpp topology_builder.cpp tuple.cpp
  LINKS absl::strings absl::time fmt::fmt spdlog::spdlog)
