find_package(absl REQUIRED)

bora_cluster_module(cluster_worker
  SOURCES
    board_follower.cpp board_wire.cpp checkpoint_agent.cpp crash_handler.cpp exchange.cpp folder_probe.cpp
    heartbeats.cpp log_folder.cpp peer_ledger.cpp peer_protocol.cpp pointer_keeper.cpp progress_keeper.cpp
    query_socket.cpp reading_sender.cpp slot_folder.cpp wire_format.cpp worker_files.cpp worker_process.cpp
  USES transport coordination
  LINKS absl::symbolize fmt::fmt Threads::Threads)
