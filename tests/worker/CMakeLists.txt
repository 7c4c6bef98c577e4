bora_test(worker_test
  batch_format_test.cpp cycle_test.cpp emit_test.cpp flow_control_test.cpp lifecycle_test.cpp reliability_test.cpp)
