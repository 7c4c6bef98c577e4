find_package(simdjson REQUIRED)

bora_module(shell
  SOURCES
    bolt_pump.cpp child_process.cpp handshake.cpp message_reader.cpp message_writer.cpp shell_bolt.cpp shell_child.cpp
    shell_spout.cpp shell_task.cpp
  USES connectors
  LINKS fmt::fmt simdjson::simdjson Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(bora_shell PRIVATE BORA_PYTHON_IN_LIBDIR="${BORA_PYTHON_IN_LIBDIR}")
