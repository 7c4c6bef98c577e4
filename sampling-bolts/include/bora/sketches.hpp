// Small summaries of large streams, which merge and state their own error. See docs/sketches.md.
// Any number of threads may read a sketch while none changes it.
//
// Sketches are plain values, with a `Codec` for managed state and tuples. Their keys are those of managed state: one
// value, several in braces or a `Key`. A constructor throws `TopologyError` if it cannot give what is asked. `merge`
// throws `ValueError`, and changes nothing, if the other sketch was built differently.
#pragma once

#include <bora/bloom_filter.hpp>
#include <bora/count_min.hpp>
#include <bora/exponential_histogram.hpp>
#include <bora/field_summary.hpp>
#include <bora/frequent_items.hpp>
#include <bora/hyper_log_log.hpp>
#include <bora/kll_quantiles.hpp>
#include <bora/sketch_aggregators.hpp>
