bora_test(supervisor_test detached_process_test.cpp housekeeping_test.cpp log_archive_test.cpp slot_machine_test.cpp
  SANITIZERS address)
target_link_libraries(supervisor_test PRIVATE bora_supervisor)

bora_topology(unruly topologies/unruly.cpp)
set_target_properties(unruly PROPERTIES LIBRARY_OUTPUT_DIRECTORY topologies)

bora_test(supervision_test cluster_verb_test.cpp supervision_test.cpp SANITIZERS none)
target_link_libraries(supervision_test PRIVATE bora_cluster_worker bora_supervisor bora_test_cluster)
add_dependencies(supervision_test unruly)

# It spends its time waiting, and compiles much faster so.
target_compile_options(supervision_test PRIVATE -O0)
