# find_package(bora) gives bora::bora, the library, and bora::cli, the `bora` command.
include(${CMAKE_CURRENT_LIST_DIR}/bora-targets.cmake)
