# That the manual is true. It drives the installed product, whose parts have their own tests under the sanitizers.
if(BORA_SANITIZER)
  return()
endif()

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

add_executable(manual_config config_facts.cpp)
target_link_libraries(manual_config PRIVATE bora_build_options bora_cli_parts bora_test_support fmt::fmt)
target_compile_options(manual_config PRIVATE -O0)

add_custom_target(manual_test ALL)
add_dependencies(manual_test bora_cli bora_examples manual_config)

set(environment BORA_BUILD_DIR=${PROJECT_BINARY_DIR} CXX=${CMAKE_CXX_COMPILER})
foreach(case IN ITEMS Pages References Cpp Sql Yaml Commands Tutorial)
  add_test(NAME Manual.${case} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/manual_test.py ${case})
  set_tests_properties(Manual.${case} PROPERTIES TIMEOUT 900 ENVIRONMENT "${environment}")
endforeach()

add_custom_target(manual_references
  COMMAND ${CMAKE_COMMAND} -E env ${environment} ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/references.py)
add_dependencies(manual_references manual_test)
