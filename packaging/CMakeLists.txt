# The man page and the manual, and the Debian packages that `./dev package` makes with CPack.

# The page names the examples, so they come first. It is optional, so that a tree with only `bora_cli` built installs.
add_custom_command(OUTPUT bora.1.gz DEPENDS bora_cli bora_examples VERBATIM
  COMMAND bora_cli man-page > bora.1
  COMMAND gzip --best --no-name --force bora.1)
add_custom_target(bora_man_page ALL DEPENDS bora.1.gz)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/bora.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 OPTIONAL)

install(FILES ../README.md TYPE DOC)
install(DIRECTORY ../docs TYPE DOC)

# These name /usr and /etc, so only the package has them.
set(server COMPONENT server EXCLUDE_FROM_ALL)
install(FILES server/bora.yaml server/zoo.cfg DESTINATION /etc/bora ${server})
install(FILES server/bora-nimbus.service server/bora-supervisor.service server/bora-zookeeper.service
  DESTINATION /lib/systemd/system ${server})

set(BORA_MAINTAINER "Bora" CACHE STRING "The packages' Maintainer, as 'NAME <ADDRESS>'")

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_COMPONENTS_ALL runtime dev server)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_MAINTAINER ${BORA_MAINTAINER})
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Storm-style stream processor")
set(same_release "bora (= ${PROJECT_VERSION})")

# Nothing is stripped, since a worker's crash report takes its names from the symbol tables.
set(CPACK_DEBIAN_RUNTIME_PACKAGE_NAME bora)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SECTION misc)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SHLIBDEPS ON)
# CPack would write this itself, but with a warning for each example.
file(GENERATE OUTPUT shlibs CONTENT "libbora $<TARGET_PROPERTY:bora,SOVERSION> bora (>= ${PROJECT_VERSION})\n")
set(CPACK_DEBIAN_RUNTIME_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_BINARY_DIR}/shlibs)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_DEPENDS tzdata)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SUGGESTS "bash-completion, bora-dev, bora-server, python3, zookeeper")
set(CPACK_DEBIAN_RUNTIME_DESCRIPTION [[
Bora runs topologies of spouts and bolts, in one process or on a cluster.
They are written in C++, SQL or YAML. This package has the bora command,
the library, the examples and the manual.]])

set(CPACK_DEBIAN_DEV_PACKAGE_NAME bora-dev)
set(CPACK_DEBIAN_DEV_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_DEV_PACKAGE_DEPENDS ${same_release})
set(CPACK_DEBIAN_DEV_PACKAGE_RECOMMENDS "cmake, g++, make, pkgconf")
# For <bora/msgpack.hpp>, which no other header includes.
set(CPACK_DEBIAN_DEV_PACKAGE_SUGGESTS libmsgpack-cxx-dev)
set(CPACK_DEBIAN_DEV_DESCRIPTION [[
The headers, and the files for CMake and pkg-config, with which topologies
in C++ are built.]])

set(CPACK_DEBIAN_SERVER_PACKAGE_NAME bora-server)
set(CPACK_DEBIAN_SERVER_PACKAGE_SECTION net)
set(CPACK_DEBIAN_SERVER_PACKAGE_ARCHITECTURE all)
set(CPACK_DEBIAN_SERVER_PACKAGE_DEPENDS "adduser, ${same_release}")
set(CPACK_DEBIAN_SERVER_PACKAGE_RECOMMENDS "default-jre-headless, libslf4j-java, libzookeeper-java")
foreach(file IN ITEMS conffiles postinst postrm prerm)
  list(APPEND CPACK_DEBIAN_SERVER_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_SOURCE_DIR}/server/${file})
endforeach()
set(CPACK_DEBIAN_SERVER_DESCRIPTION [[
The systemd units, settings, user and secret of a machine in a cluster.
No unit starts until it is enabled. Only bora-zookeeper.service needs the
recommended packages.]])

include(CPack)
