bora_module(metrics SOURCES distribution.cpp USES topology_api LINKS fmt::fmt)
