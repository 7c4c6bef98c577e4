# The benchmark's queries, through `bora sql`. Their parts have tests of their own under the sanitizers.
if(BORA_SANITIZER)
  return()
endif()

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

add_test(NAME Nexmark.AgainstSqlite COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/nexmark_test.py)
set_tests_properties(Nexmark.AgainstSqlite PROPERTIES TIMEOUT 300
  ENVIRONMENT "BORA_PROGRAM=$<TARGET_FILE:bora_cli>;PYTHONPATH=${PROJECT_SOURCE_DIR}/bench")
