bora_module(stages
  SOURCES stages/declarers.cpp stages/fused_bolt.cpp stages/fused_spout.cpp stages/inner_context.cpp stages/stage_bolt.cpp
    stages/stage_runner.cpp
  USES topology_api state windows worker
  LINKS fmt::fmt)
