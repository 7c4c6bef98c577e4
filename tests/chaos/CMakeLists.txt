# The short form of bench/chaos.py. Its timeouts are those of an optimised build, so sanitizers leave it out.
if(BORA_SANITIZER)
  return()
endif()

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
add_custom_target(chaos_test ALL)
add_dependencies(chaos_test bora_chaos)

foreach(scenario IN ITEMS workers daemons machines rebalance mix)
  add_test(NAME Chaos.${scenario} COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/bench/chaos.py ${scenario}
    --short --build-dir ${PROJECT_BINARY_DIR})
  set_tests_properties(Chaos.${scenario} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endforeach()
