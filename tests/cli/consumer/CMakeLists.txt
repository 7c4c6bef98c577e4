# A user's project, which install_test builds against an installed Bora.
cmake_minimum_required(VERSION 3.25)
project(consumer CXX)

find_package(bora 0.1 REQUIRED)

add_library(my MODULE ${TOPOLOGY_SOURCE})
set_target_properties(my PROPERTIES PREFIX "")
target_link_libraries(my PRIVATE bora::bora)
