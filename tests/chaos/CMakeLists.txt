# The short forms of bench/chaos.py and crash.py. Their timeouts are those of an optimised build, so sanitizers leave
# them out.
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

# Each topology meets each store and each place once.
function(bora_crash_test topology store place kills)
  add_test(NAME Crash.${topology}.${store}.${place} COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/bench/crash.py
    --topology ${topology} --store ${store} --place ${place} --kills ${kills} --build-dir ${PROJECT_BINARY_DIR})
  set_tests_properties(Crash.${topology}.${store}.${place} PROPERTIES TIMEOUT 600)
endfunction()

bora_crash_test(running_count memory cluster 10)
bora_crash_test(running_count rocksdb local 12)
bora_crash_test(awkward_count rocksdb cluster 10)
bora_crash_test(awkward_count memory local 24)

add_test(NAME Soak.Verdicts COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/soak_test.py)
set_tests_properties(Soak.Verdicts PROPERTIES ENVIRONMENT "PYTHONPATH=${PROJECT_SOURCE_DIR}/bench")
