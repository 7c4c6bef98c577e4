bora_cluster_module(yaml_topology
  SOURCES
    connector_kinds.cpp kafka_kinds.cpp kinds.cpp sampling_kinds.cpp setting.cpp shell_kinds.cpp sketch_aggregates.cpp
    substitution.cpp window_kinds.cpp wiring.cpp yaml_topology.cpp
  USES coordination
  LINKS fmt::fmt)

# Only the sketches' aggregators, which are templates, end up on the data path. The rest compiles much faster so.
get_target_property(sources bora_yaml_topology SOURCES)
list(REMOVE_ITEM sources sketch_aggregates.cpp)
bora_off_data_path(${sources})
