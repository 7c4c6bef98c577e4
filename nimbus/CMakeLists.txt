bora_cluster_module(nimbus
  SOURCES code_replicator.cpp leader.cpp nimbus.cpp observer.cpp requests.cpp rollback_planner.cpp scheduler.cpp
    topology_keeper.cpp transitions.cpp
  USES transport coordination monitor
  LINKS fmt::fmt Threads::Threads)
