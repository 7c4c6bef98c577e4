bora_cluster_module(web_api SOURCES api.cpp USES monitor LINKS fmt::fmt)
