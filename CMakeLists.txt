cmake_minimum_required(VERSION 3.25)
project(bora VERSION 0.1.0 LANGUAGES CXX DESCRIPTION "A Storm-style stream processor")

option(BORA_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(BORA_WERROR "Treat warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(GNUInstallDirs)
include(cmake/BoraModule.cmake)

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)

add_library(bora SHARED)
add_library(bora::bora ALIAS bora)
target_compile_features(bora PUBLIC cxx_std_20)
target_include_directories(bora PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_options(bora PRIVATE LINKER:-Bsymbolic-functions)

# A folder includes only those before it.
add_subdirectory(topology-api)
add_subdirectory(groupings)
add_subdirectory(acker)
add_subdirectory(worker)

if(BORA_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  include(GoogleTest)
  add_custom_target(bora_tests)
  add_subdirectory(tests)
endif()
