bora_test(worker_test
  batch_format_test.cpp cycle_test.cpp emit_test.cpp flow_control_test.cpp lifecycle_test.cpp reliability_test.cpp)

bora_test(peer_ledger_test peer_ledger_test.cpp SANITIZERS none)
target_link_libraries(peer_ledger_test PRIVATE bora_cluster_worker)

bora_test(board_test board_test.cpp stratum_test.cpp)

bora_test(board_follower_test board_follower_test.cpp SANITIZERS none)
target_link_libraries(board_follower_test PRIVATE bora_cluster_worker)

# It compiles much faster so.
target_compile_options(board_follower_test PRIVATE -O0)
