bora_module(acker SOURCES ledger.cpp replays.cpp USES topology_api)
