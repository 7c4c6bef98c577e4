bora_test(streams_test keyed_test.cpp steps_test.cpp struct_codec_test.cpp window_test.cpp)
bora_test(stream_failures_test restore_test.cpp time_test.cpp)

bora_test(stream_mistakes_test mistakes_test.cpp SANITIZERS none)
target_compile_definitions(stream_mistakes_test PRIVATE
  BORA_COMPILER="${CMAKE_CXX_COMPILER}"
  BORA_INCLUDE_FOLDERS="$<JOIN:$<TARGET_PROPERTY:bora,INTERFACE_INCLUDE_DIRECTORIES>,:>")

bora_topology(stream_topology topology.cpp)
target_compile_options(stream_topology PRIVATE -O0)

bora_test(streams_cluster_test cluster_test.cpp SANITIZERS none)
target_link_libraries(streams_cluster_test PRIVATE bora_test_cluster)
target_compile_options(streams_cluster_test PRIVATE -O0)
add_dependencies(streams_cluster_test stream_topology)
