bora_cluster_module(web SOURCES tokens.cpp USES transport LINKS fmt::fmt)
