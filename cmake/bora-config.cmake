# find_package(bora) gives bora::bora, the library, and bora::cli, the `bora` command.

# With /bin on PATH, CMake finds /usr/lib through the link /lib, and would then look for the headers in /include.
get_filename_component(_bora_targets ${CMAKE_CURRENT_LIST_DIR}/bora-targets.cmake REALPATH)
include(${_bora_targets})
unset(_bora_targets)
