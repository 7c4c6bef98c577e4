bora_module(stages
  SOURCES stages/declarers.cpp stages/fused_bolt.cpp stages/fused_spout.cpp stages/inner_context.cpp stages/stage_bolt.cpp
    stages/stage_runner.cpp stages/async_bolt.cpp stages/call_queue.cpp
  USES topology_api state windows worker
  LINKS fmt::fmt)

set(planning graph.cpp untyped_keyed_stream.cpp untyped_stream.cpp)
bora_module(streams
  SOURCES ${planning} chain.cpp counting_spout.cpp partial_index.cpp rows.cpp step.cpp
  USES topology_api acker state windows joins connectors sampling_bolts stages
  LINKS fmt::fmt)
bora_off_data_path(${planning})
