bora_module(worker
  SOURCES
    async_output.cpp batch_format.cpp biased_lock.cpp bolt_clocks.cpp bolt_executor.cpp bolt_task.cpp buffer.cpp
    bundler.cpp failures.cpp
    checkpoint_coordinator.cpp checkpoint_director.cpp cycle_ending.cpp elf_file.cpp executor.cpp flow_control.cpp
    flusher.cpp inbox.cpp inheritance.cpp input_queue.cpp load_meter.cpp load_table.cpp local_cluster.cpp local_run.cpp
    metric_figures.cpp metrics_spout.cpp note_store.cpp outbox.cpp peer_readings.cpp
    snapshot_writer.cpp spout_executor.cpp spout_task.cpp state_prefetcher.cpp tap.cpp task.cpp task_board.cpp
    task_routes.cpp task_states.cpp task_stats.cpp testing.cpp topology_library.cpp watermarks.cpp worker.cpp
    worker_board.cpp worker_reports.cpp
  USES topology_api acker state
  LINKS fmt::fmt Threads::Threads)
