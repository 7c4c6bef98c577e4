# Installs libbora, and the files by which pkg-config and find_package find it.

include(CMakePackageConfigHelpers)

# Each component is a package: runtime, dev or server. See packaging/.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME runtime)

install(TARGETS bora_shipped EXPORT bora LIBRARY NAMELINK_COMPONENT dev INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ TYPE INCLUDE COMPONENT dev)

configure_file(cmake/bora.pc.in bora.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/bora.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT dev)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/bora)
# Code that was written for one release builds with every later one.
write_basic_package_version_file(bora-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT bora NAMESPACE bora:: FILE bora-targets.cmake DESTINATION ${package_dir} COMPONENT dev)
install(FILES cmake/bora-config.cmake ${PROJECT_BINARY_DIR}/bora-config-version.cmake
  DESTINATION ${package_dir} COMPONENT dev)

# The Python module lies beside libbora, which tells its children of the place.
foreach(file IN ITEMS __init__.py _channel.py _components.py py.typed)
  foreach(libdir IN ITEMS ${BORA_BUILD_LIBDIR} ${BORA_WHOLE_LIBDIR})
    configure_file(python/bora/${file} ${libdir}/${BORA_PYTHON_IN_LIBDIR}/bora/${file} COPYONLY)
  endforeach()
  install(FILES python/bora/${file} DESTINATION ${CMAKE_INSTALL_LIBDIR}/${BORA_PYTHON_IN_LIBDIR}/bora)
endforeach()
