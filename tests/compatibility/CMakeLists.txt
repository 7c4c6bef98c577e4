# That what was written against a release, or stored by it, keeps working. See docs/compatibility.md.
# They drive the product as it is shipped, whose parts have their own tests under the sanitizers.
if(BORA_SANITIZER)
  return()
endif()

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
add_custom_target(compatibility_test ALL)
add_dependencies(compatibility_test bora_cli manual_config)

# As a user builds them: with the shipped library, and none of this tree's warnings or private headers.
function(bora_frozen_program name)
  target_link_libraries(${name} PRIVATE bora::bora)
  target_compile_options(${name} PRIVATE -O0)
  add_dependencies(compatibility_test ${name})
endfunction()

foreach(name IN ITEMS operators sampled_count word_count)
  add_library(frozen_${name} MODULE 0.1/${name}.cpp)
  set_target_properties(frozen_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY 0.1)
  bora_frozen_program(frozen_${name})
endforeach()
# One translation unit, so the file that includes <bora/msgpack.hpp> comes first.
add_executable(frozen_api
  0.1/api/values.cpp 0.1/api/components.cpp 0.1/api/connectors.cpp 0.1/api/main.cpp 0.1/api/sampling.cpp
  0.1/api/streams.cpp)
set_target_properties(frozen_api PROPERTIES OUTPUT_NAME run_api RUNTIME_OUTPUT_DIRECTORY 0.1 UNITY_BUILD ON)
bora_frozen_program(frozen_api)

bora_topology(measured measured.cpp)
target_compile_options(measured PRIVATE -O0)
add_dependencies(compatibility_test measured)

# The tests build other_release.cpp themselves. This target only lets the linter see these files one by one.
get_target_property(sources frozen_api SOURCES)
add_library(bora_compatibility_sources OBJECT EXCLUDE_FROM_ALL other_release.cpp ${sources})
target_link_libraries(bora_compatibility_sources PRIVATE bora)
set_target_properties(bora_compatibility_sources PROPERTIES UNITY_BUILD OFF)

set(environment BORA_BUILD_DIR=${PROJECT_BINARY_DIR} BORA_LIBRARY=$<TARGET_FILE:bora::bora> CXX=${CMAKE_CXX_COMPILER}
  BORA_CONFIG_TOOL=$<TARGET_FILE:manual_config>)
foreach(case IN ITEMS Programs Commands Interface Abi Exports Fetched OtherReleases StoredRuns StoredClusters)
  add_test(NAME Compatibility.${case}
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/compatibility_test.py ${case})
  set_tests_properties(Compatibility.${case} PROPERTIES TIMEOUT 600 ENVIRONMENT "${environment}")
endforeach()

add_custom_target(compatibility_records USES_TERMINAL
  COMMAND ${CMAKE_COMMAND} -E env ${environment} ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/record.py)
add_dependencies(compatibility_records compatibility_test)
