bora_test(worker_test
  batch_format_test.cpp cycle_test.cpp emit_test.cpp flow_control_test.cpp lifecycle_test.cpp reliability_test.cpp)

bora_test(peer_ledger_test peer_ledger_test.cpp SANITIZERS none)
target_link_libraries(peer_ledger_test PRIVATE bora_cluster_worker)
