find_package(absl REQUIRED)
find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS program_options)
find_package(nlohmann_json REQUIRED)

# What tests link too.
add_library(bora_cli_parts STATIC
  cluster_arguments.cpp cluster_board.cpp cluster_cursor.cpp cluster_log_levels.cpp cluster_operations.cpp
  cluster_peek.cpp messages.cpp nimbus_client.cpp quantities.cpp supervisor_clients.cpp table.cpp top_view.cpp
  worker_client.cpp)
target_link_libraries(bora_cli_parts PUBLIC bora_cluster_worker bora_coordination bora_transport
  PRIVATE bora_build_options fmt::fmt)

# What `bora new` writes. A name that would mean something to tools here ends in ".in".
set(project_files "")
foreach(file IN ITEMS .gitignore.in CMakeLists.txt.in README.md.in sample.txt split.hpp split_test.cpp topology.cpp)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS project/${file})
  file(READ project/${file} text)
  string(REPLACE "@VERSION@" ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} text "${text}")
  string(REGEX REPLACE "\\.in$" "" name ${file})
  string(APPEND project_files "      {\"${name}\", R\"file(${text})file\"},\n")
endforeach()
configure_file(project_files.cpp.in project_files.cpp @ONLY)

# Apart from the program, since the library that it loads exports what these and the other parts use.
add_library(bora_verbs OBJECT
  changes.cpp cluster_control.cpp cluster_home.cpp cluster_verb.cpp command_line.cpp completion.cpp daemon_verbs.cpp
  explain_verb.cpp full_screen.cpp goal_report.cpp goal_verb.cpp graph_reader.cpp held_signals.cpp help.cpp
  json_reports.cpp listings.cpp local_operations.cpp local_ui.cpp local_watch.cpp log_level_verb.cpp logs.cpp main.cpp
  man_page.cpp new_verb.cpp peek_verb.cpp reports.cpp run.cpp savepoint.cpp signals.cpp sketch_verb.cpp sql_verb.cpp
  state_verb.cpp status_line.cpp submit.cpp top_verb.cpp topology_arguments.cpp topology_code.cpp topology_watch.cpp
  ui_verb.cpp verbs.cpp ${CMAKE_CURRENT_BINARY_DIR}/project_files.cpp)
target_link_libraries(bora_verbs PRIVATE
  bora bora_build_options bora_cli_parts bora_cluster_worker bora_coordination bora_monitor bora_nimbus bora_sql
  bora_supervisor bora_transport bora_web bora_web_api bora_yaml_topology
  absl::strings Boost::program_options fmt::fmt nlohmann_json::nlohmann_json)
target_compile_definitions(bora_verbs PRIVATE
  BORA_VERSION="${PROJECT_VERSION}"
  BORA_EXAMPLES_FROM_PROGRAM="${BORA_LIBDIR_FROM_BINDIR}/${BORA_EXAMPLES_IN_LIBDIR}")
# As for any program, and not as for a library.
set_target_properties(bora_verbs PROPERTIES POSITION_INDEPENDENT_CODE OFF)
target_compile_options(bora_verbs PRIVATE -fPIE)
set_property(GLOBAL APPEND PROPERTY BORA_PROGRAM_PARTS bora_cli_parts bora_verbs)

add_executable(bora_cli)
add_executable(bora::cli ALIAS bora_cli)
target_link_libraries(bora_cli PRIVATE bora_verbs)
set_target_properties(bora_cli PROPERTIES
  OUTPUT_NAME bora
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin
  INSTALL_RPATH $ORIGIN/${BORA_LIBDIR_FROM_BINDIR})
install(TARGETS bora_cli EXPORT bora)
set_target_properties(bora_cli PROPERTIES EXPORT_NAME cli)
install(FILES completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME bora)
