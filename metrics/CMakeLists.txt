bora_module(metrics SOURCES distribution.cpp reading_wire.cpp USES topology_api LINKS fmt::fmt)
