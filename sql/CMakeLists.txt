add_subdirectory(expression)
add_subdirectory(plan)
add_subdirectory(syntax)
add_subdirectory(lowering)
add_subdirectory(tables)

bora_cluster_module(sql
  SOURCES job.cpp job_source.cpp
  USES sql_lowering sql_plan sql_syntax sql_tables
  LINKS fmt::fmt)
target_compile_options(bora_sql PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
