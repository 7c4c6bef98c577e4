// Everything that a topology needs. <bora/testing.hpp> and <bora/msgpack.hpp> are separate.
// Each of these headers opens with its own threading rules.
#pragma once

#include <bora/board.hpp>
#include <bora/entry_point.hpp>
#include <bora/estimator.hpp>
#include <bora/file_sink.hpp>
#include <bora/file_spout.hpp>
#include <bora/goal.hpp>
#include <bora/joins.hpp>
#include <bora/kafka.hpp>
#include <bora/line_spout.hpp>
#include <bora/local_cluster.hpp>
#include <bora/metrics_spout.hpp>
#include <bora/pattern.hpp>
#include <bora/print_bolt.hpp>
#include <bora/replays.hpp>
#include <bora/samplers.hpp>
#include <bora/shell.hpp>
#include <bora/sketches.hpp>
#include <bora/socket_sink.hpp>
#include <bora/socket_spout.hpp>
#include <bora/state.hpp>
#include <bora/streams.hpp>
#include <bora/table_join.hpp>
#include <bora/topology_builder.hpp>
#include <bora/window_aggregate.hpp>
#include <bora/windowed_bolt.hpp>
