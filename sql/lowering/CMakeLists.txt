set(off_data_path aggregate.cpp flow.cpp lowering.cpp window_placement.cpp)
bora_cluster_module(sql_lowering
  SOURCES ${off_data_path} accumulation.cpp combining_stage.cpp group_bolts.cpp limit.cpp sort.cpp sorted_row.cpp steps.cpp
  USES sql_plan
  LINKS fmt::fmt)
set_source_files_properties(${off_data_path} PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O1>)
