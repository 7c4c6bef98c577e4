bora_cluster_module(monitor SOURCES metrics_store.cpp USES coordination LINKS fmt::fmt)
