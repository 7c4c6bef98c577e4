find_package(absl REQUIRED)

bora_module(windows
  SOURCES window_shapes.cpp aggregate/aggregates.cpp aggregate/cells.cpp aggregate/group_windows.cpp
    aggregate/ordered.cpp aggregate/pane_writer.cpp aggregate/query.cpp aggregate/slices.cpp
    aggregate/window_aggregate.cpp aggregate/window_rules.cpp aggregate/window_task.cpp
  USES topology_api state
  LINKS absl::inlined_vector absl::time fmt::fmt)

bora_module(joins
  SOURCES joins/interval_join.cpp joins/join_bolt.cpp joins/join_index.cpp joins/join_layout.cpp joins/packed_tuples.cpp
    joins/saved_window.cpp joins/stored_tuple.cpp joins/support.cpp joins/table_keys.cpp joins/task_window.cpp
    joins/untimed_joins.cpp joins/window_join.cpp joins/windowed_bolt.cpp
  USES topology_api state
  LINKS absl::btree absl::inlined_vector fmt::fmt)

bora_module(patterns
  SOURCES patterns/automaton.cpp patterns/match_writer.cpp patterns/matcher_bolt.cpp patterns/pattern.cpp
    patterns/query.cpp patterns/sequence.cpp
  USES topology_api state
  LINKS fmt::fmt)
