# Where things go. Parts find each other by relative paths, so that an installed tree can be moved,
# and the build tree has the same shape, so that its bin/bora works as it is.

include(GNUInstallDirs)

file(RELATIVE_PATH BORA_LIBDIR_FROM_BINDIR ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH BORA_INCLUDEDIR_FROM_LIBDIR ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
cmake_path(SET BORA_BUILD_LIBDIR NORMALIZE ${PROJECT_BINARY_DIR}/bin/${BORA_LIBDIR_FROM_BINDIR})
set(BORA_EXAMPLES_IN_LIBDIR bora/examples)
set(BORA_PYTHON_IN_LIBDIR bora/python)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
