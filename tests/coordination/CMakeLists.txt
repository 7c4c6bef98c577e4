bora_test(coordination_test config_test.cpp progress_test.cpp records_test.cpp relay.cpp store_test.cpp
  SANITIZERS address)
target_link_libraries(coordination_test PRIVATE bora_coordination bora_cluster_worker)
