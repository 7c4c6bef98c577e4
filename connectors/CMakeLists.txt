bora_module(connectors
  SOURCES
    line_reader.cpp line_spout.cpp pending_lines.cpp print_bolt.cpp source.cpp split_reader.cpp table.cpp
    terminal_text.cpp text_format.cpp
  USES topology_api acker
  LINKS fmt::fmt)
