add_library(bora_test_brokers STATIC brokers.cpp)
target_link_libraries(bora_test_brokers PUBLIC bora_test_support PkgConfig::RdKafka PRIVATE bora_build_options)

# Debian's librdkafka is not built for the thread sanitizer.
bora_test(kafka_test progress_test.cpp sink_test.cpp spout_test.cpp SANITIZERS address)
target_link_libraries(kafka_test PRIVATE bora_test_brokers)

bora_topology(kafka_relay topologies/kafka_relay.cpp)
bora_test(kafka_cluster_test cluster_test.cpp SANITIZERS none)
target_link_libraries(kafka_cluster_test PRIVATE bora_test_brokers bora_test_cluster)
add_dependencies(kafka_cluster_test kafka_relay)

foreach(target IN ITEMS bora_test_brokers kafka_cluster_test kafka_relay)
  target_compile_options(${target} PRIVATE -O0)
endforeach()
