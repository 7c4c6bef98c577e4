bora_cluster_module(nimbus
  SOURCES autoscaler.cpp code_replicator.cpp component_scaler.cpp demand.cpp leader.cpp load_meter.cpp nimbus.cpp
    observer.cpp requests.cpp rollback_planner.cpp scheduler.cpp topology_keeper.cpp transitions.cpp
  USES transport coordination monitor
  LINKS fmt::fmt Threads::Threads)
