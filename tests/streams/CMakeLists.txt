bora_test(streams_test keyed_test.cpp steps_test.cpp struct_codec_test.cpp window_test.cpp)
bora_test(stream_failures_test restore_test.cpp time_test.cpp)

bora_test(stream_mistakes_test mistakes_test.cpp SANITIZERS none)
target_compile_definitions(stream_mistakes_test PRIVATE
  BORA_COMPILER="${CMAKE_CXX_COMPILER}"
  BORA_INCLUDE_FOLDERS="$<JOIN:$<TARGET_PROPERTY:bora,INTERFACE_INCLUDE_DIRECTORIES>,:>")
