bora_module(metrics
  SOURCES distribution.cpp process_usage.cpp reading_wire.cpp timing_pace.cpp
  USES topology_api
  LINKS fmt::fmt)
