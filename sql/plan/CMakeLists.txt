bora_cluster_module(sql_plan
  SOURCES conditions.cpp describe.cpp optimiser.cpp prune_columns.cpp push_conditions.cpp
  USES sql_expression
  LINKS fmt::fmt)

# Nothing here is on the data path.
target_compile_options(bora_sql_plan PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
