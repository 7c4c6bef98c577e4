# That the speed table's runs work and are checked. Nothing here judges a time.
if(BORA_SANITIZER)
  return()
endif()

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
add_custom_target(bench_test ALL)
add_dependencies(bench_test bora_speed)

foreach(case IN ITEMS Turns SpeedTable)
  add_test(NAME Bench.${case} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/bench_test.py ${case})
  set_tests_properties(Bench.${case} PROPERTIES TIMEOUT 300
    ENVIRONMENT "BORA_BUILD_DIR=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/bench")
endforeach()
