bora_module(groupings SOURCES key_hash.cpp router.cpp USES topology_api LINKS fmt::fmt)
