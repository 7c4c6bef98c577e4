# test_topology(NAME SOURCE [compile option...]): topologies/NAME.so, for the tests to load.
add_custom_target(bora_test_topologies)
function(test_topology name source)
  bora_topology(test_${name} topologies/${source})
  set_target_properties(test_${name} PROPERTIES OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY topologies)
  target_compile_options(test_${name} PRIVATE ${ARGN})
  add_dependencies(bora_test_topologies test_${name})
endfunction()

test_topology(first_words first_words.cpp -ffunction-sections -fdata-sections)
target_link_options(test_first_words PRIVATE LINKER:--gc-sections,--strip-all)
test_topology(scenarios scenarios.cpp)
test_topology(no_entry_point no_entry_point.cpp)
test_topology(undefined_symbol undefined_symbol.cpp)
test_topology(failing_initialiser failing_initialiser.cpp)
test_topology(old_strings failing_initialiser.cpp -D_GLIBCXX_USE_CXX11_ABI=0)
test_topology(debug_containers failing_initialiser.cpp -D_GLIBCXX_DEBUG)
test_topology(no_rtti failing_initialiser.cpp -fno-rtti)

# Only this file knows the paths, so that the others compile alike in every checkout.
add_library(bora_test_paths OBJECT paths.cpp)
target_link_libraries(bora_test_paths PRIVATE bora_build_options)
target_compile_definitions(bora_test_paths PRIVATE
  BORA_SOURCE_DIR="${PROJECT_SOURCE_DIR}" BORA_BUILD_DIR="${PROJECT_BINARY_DIR}" BORA_LIBDIR="${CMAKE_INSTALL_LIBDIR}"
  BORA_CMAKE="${CMAKE_COMMAND}" BORA_COMPILER="${CMAKE_CXX_COMPILER}")

bora_test(cli_test bad_input_test.cpp examples_test.cpp install_test.cpp resume_test.cpp run_test.cpp
  shell_support_test.cpp terminal_test.cpp usage_test.cpp command.cpp SANITIZERS none)
target_link_libraries(cli_test PRIVATE bora_test_paths)
add_dependencies(cli_test bora_cli bora_examples bora_test_topologies)

bora_test(elf_test elf_test.cpp SANITIZERS address)
target_link_libraries(elf_test PRIVATE bora_test_paths)
add_dependencies(elf_test test_undefined_symbol)

# install_test builds these against an installed Bora. This target only lets the linter see them.
add_library(bora_consumer_sources OBJECT EXCLUDE_FROM_ALL
  consumer/unit_test.cpp ../../cli/project/split_test.cpp ../../cli/project/topology.cpp)
target_link_libraries(bora_consumer_sources PRIVATE bora bora_build_options)
