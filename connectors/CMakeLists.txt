find_package(absl REQUIRED)
find_package(ZLIB REQUIRED)
bora_module(connectors
  SOURCES
    bounded_feed.cpp committing_files.cpp decoders.cpp file_columns.cpp file_listing.cpp file_sink.cpp file_spout.cpp
    file_watch.cpp followed_feed.cpp followed_file.cpp input_paths.cpp line_reader.cpp line_spout.cpp lookup_table.cpp
    part_files.cpp part_writer.cpp pending_lines.cpp print_bolt.cpp reading_task.cpp record_reader.cpp row_formats.cpp
    row_reader.cpp source.cpp split.cpp split_reader.cpp table.cpp table_join.cpp terminal_text.cpp text_format.cpp
    saved_types.cpp text_input.cpp
    digits.cpp
  USES topology_api os acker state
  LINKS absl::flat_hash_map fmt::fmt ZLIB::ZLIB)

add_subdirectory(kafka)
add_subdirectory(shell)
add_subdirectory(sockets)
