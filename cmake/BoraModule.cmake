# Each source folder is one object library, and those of the engine together make libbora.

add_library(bora_build_options INTERFACE)
target_include_directories(bora_build_options INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(bora_build_options INTERFACE
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wnon-virtual-dtor
  $<$<BOOL:${BORA_WERROR}>:-Werror>
  -fno-semantic-interposition)
# GCC takes the sources of a unity build for headers, where a member of a file-local type would be a mistake.
if(CMAKE_UNITY_BUILD AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  target_compile_options(bora_build_options INTERFACE -Wno-subobject-linkage)
endif()

# bora_module(NAME SOURCES file... [USES module...] [LINKS library...])
#
# Public headers are in the folder's include/. USES names the modules whose public headers these
# need; LINKS names third-party libraries, which stay private.
function(bora_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES;LINKS")
  list(TRANSFORM arg_USES PREPEND bora_)
  add_library(bora_${name} OBJECT ${arg_SOURCES})
  target_link_libraries(bora_${name} PUBLIC ${arg_USES} PRIVATE bora_build_options ${arg_LINKS})
  target_link_libraries(bora PRIVATE bora_${name})
  set_property(GLOBAL APPEND PROPERTY BORA_MODULES bora_${name})
  if(IS_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/include)
    set(headers $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
    target_include_directories(bora_${name} PUBLIC ${headers})
    target_include_directories(bora PUBLIC ${headers})
    install(DIRECTORY include/ TYPE INCLUDE COMPONENT dev)
  endif()
endfunction()

# bora_cluster_module(NAME SOURCES file... [USES module...] [LINKS library...])
#
# A part of the `bora` program and not of libbora, so that topologies and their unit tests load
# neither ZeroMQ nor ZooKeeper.
function(bora_cluster_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES;LINKS")
  list(TRANSFORM arg_USES PREPEND bora_)
  add_library(bora_${name} STATIC ${arg_SOURCES})
  target_link_libraries(bora_${name} PUBLIC bora ${arg_USES} PRIVATE bora_build_options ${arg_LINKS})
  set_property(GLOBAL APPEND PROPERTY BORA_PROGRAM_PARTS bora_${name})
endfunction()

# bora_off_data_path(file...): these compile much faster at -O1, and nobody waits for them to run.
function(bora_off_data_path)
  # A file with options of its own would be left out of a unity build.
  if(NOT CMAKE_UNITY_BUILD)
    set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O1>)
  endif()
endfunction()

# bora_topology(NAME file...): NAME.so, which `bora run` can load.
function(bora_topology name)
  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden)
  target_link_libraries(${name} PRIVATE bora bora_build_options)
endfunction()

# bora_test(NAME file... [SANITIZERS address|thread|none...])
#
# One GoogleTest program, which may include private headers and tests/support/. It is also built
# and run under each of SANITIZERS: both, unless it says otherwise.
function(bora_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" SANITIZERS)
  add_executable(${name} ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE bora bora_build_options bora_test_support GTest::gmock GTest::gtest_main)
  # What is quick enough for a sanitizer is quick enough unoptimised, and compiles in half the time so.
  if(NOT "none" IN_LIST arg_SANITIZERS)
    target_compile_options(${name} PRIVATE -O0)
  endif()
  if(BORA_SANITIZER AND arg_SANITIZERS AND NOT BORA_SANITIZER IN_LIST arg_SANITIZERS)
    set_target_properties(${name} PROPERTIES EXCLUDE_FROM_ALL ON)
    return()
  endif()
  add_dependencies(bora_tests ${name})
  set(prefix "")
  if(BORA_SANITIZER)
    set(prefix ${BORA_SANITIZER}:)
  endif()
  # RocksDB is not built with the thread sanitizer, which would take its own locking for races.
  set(filter "")
  if(BORA_SANITIZER STREQUAL "thread")
    set(filter TEST_FILTER "-*/rocksdb:StoredFormat.*")
  endif()
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 ${filter}
    TEST_PREFIX "${prefix}" PROPERTIES TIMEOUT 300)
endfunction()
