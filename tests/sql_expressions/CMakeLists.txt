bora_test(sql_expression_test checking_test.cpp functions_test.cpp sieve_test.cpp values_test.cpp written.cpp
  SANITIZERS address)
target_link_libraries(sql_expression_test PRIVATE bora_sql_expression bora_sql_syntax)

# It replaces operator new, as the sanitizers do.
bora_test(sql_allocation_test allocation_test.cpp written.cpp SANITIZERS none)
target_link_libraries(sql_allocation_test PRIVATE bora_sql_expression bora_sql_syntax)
target_compile_options(sql_allocation_test PRIVATE -O0)
