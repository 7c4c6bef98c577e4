# Each source folder is one object library, and those of the engine together make libbora.

add_library(bora_build_options INTERFACE)
target_include_directories(bora_build_options INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(bora_build_options INTERFACE
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wnon-virtual-dtor
  $<$<BOOL:${BORA_WERROR}>:-Werror>
  -fno-semantic-interposition)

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
  if(IS_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/include)
    set(headers $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
    target_include_directories(bora_${name} PUBLIC ${headers})
    target_include_directories(bora PUBLIC ${headers})
    install(DIRECTORY include/ TYPE INCLUDE)
  endif()
endfunction()

# bora_test(NAME file...): one GoogleTest program, which may include private headers.
function(bora_test name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE bora bora_build_options GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 300)
endfunction()
