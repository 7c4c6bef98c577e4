target_sources(bora_sampling_bolts PRIVATE
  allocator.cpp blocks.cpp goal_link.cpp goal_planner.cpp goal_rules.cpp managed_sampler.cpp meters.cpp monitor.cpp
  need_book.cpp notes.cpp placement.cpp prior.cpp shedder.cpp status.cpp)
