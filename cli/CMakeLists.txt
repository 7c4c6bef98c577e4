find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS program_options)

add_executable(bora_cli
  command_line.cpp help.cpp main.cpp messages.cpp run.cpp signals.cpp status_line.cpp topology_arguments.cpp verbs.cpp)
target_link_libraries(bora_cli PRIVATE bora bora_build_options Boost::program_options fmt::fmt)
target_compile_definitions(bora_cli PRIVATE
  BORA_VERSION="${PROJECT_VERSION}"
  BORA_EXAMPLES_FROM_PROGRAM="${BORA_LIBDIR_FROM_BINDIR}/${BORA_EXAMPLES_IN_LIBDIR}")
set_target_properties(bora_cli PROPERTIES
  OUTPUT_NAME bora
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin
  INSTALL_RPATH $ORIGIN/${BORA_LIBDIR_FROM_BINDIR})
install(TARGETS bora_cli EXPORT bora)
set_target_properties(bora_cli PROPERTIES EXPORT_NAME cli)
