# Tables in memory and a way to run queries on them, for the other suites of SQL too.
add_library(bora_sql_test_support STATIC memory_tables.cpp running_query.cpp)
target_link_libraries(bora_sql_test_support PUBLIC bora_sql_lowering bora_sql_syntax PRIVATE bora_build_options)
target_compile_options(bora_sql_test_support PRIVATE -O0)

bora_test(sql_queries_test aggregates_test.cpp ordering_test.cpp recovery_test.cpp streams_test.cpp)
target_link_libraries(sql_queries_test PRIVATE bora_sql_test_support)
