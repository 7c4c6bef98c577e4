find_package(absl REQUIRED)
find_library(BORA_PG_QUERY_LIBRARY pg_query REQUIRED)
# libpg_query has protobuf-c's code in it, but does not install its header.
find_path(BORA_PROTOBUF_C_HEADERS protobuf-c/protobuf-c.h REQUIRED DOC "From libprotobuf-c-dev")

bora_cluster_module(sql_syntax
  SOURCES
    advice.cpp analyser.cpp binder.cpp context.cpp estimates.cpp from_clause.cpp goal_clause.cpp grouping.cpp names.cpp
    parse_tree.cpp parser_input.cpp query.cpp scope.cpp select.cpp subset.cpp tokens.cpp type_names.cpp
  USES sql_expression
  LINKS absl::strings fmt::fmt ${BORA_PG_QUERY_LIBRARY})
target_include_directories(bora_sql_syntax SYSTEM PRIVATE ${BORA_PROTOBUF_C_HEADERS})
# None of this is on the data path.
target_compile_options(bora_sql_syntax PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
