bora_cluster_module(os SOURCES files.cpp LINKS fmt::fmt)
