find_package(absl REQUIRED)

set(off_data_path aggregate.cpp flow.cpp lowering.cpp repeats.cpp window_placement.cpp)
list(APPEND off_data_path
  bare_spout.cpp estimate.cpp estimated_call.cpp join.cpp join_terms.cpp sample.cpp sampled_inputs.cpp)
bora_cluster_module(sql_lowering
  SOURCES ${off_data_path} accumulation.cpp chained_sink.cpp combining_stage.cpp fork.cpp group_bolts.cpp group_keys.cpp
    limit.cpp lookup_in_place.cpp pair_condition.cpp partner_filter.cpp shared_table.cpp sort.cpp sorted_row.cpp
    steered_spout.cpp steps.cpp
  USES sql_plan
  LINKS absl::flat_hash_set absl::inlined_vector fmt::fmt)
bora_off_data_path(${off_data_path})
