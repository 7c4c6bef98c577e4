// What the sketches that `sketch.fields` keeps say about a component's fields. See docs/sketches.md.
// Any thread may ask, and gets copies of its own.
#pragma once

#include <bora/board.hpp>
#include <bora/bounded.hpp>

namespace bora {

/// Of all that the component's tasks have emitted.
struct FieldSummary {
  /// Of `distinct` and of each quantile. The bounds of hot keys are certain.
  static constexpr double kConfidence = 0.95;

  struct HotKey {
    Value key;
    Bounded count;
  };
  struct Quantile {
    double rank = 0;
    Bounded value;
  };

  std::string field;
  std::uint64_t tuples = 0;
  /// With NaNs. The figures below leave them out.
  std::uint64_t nulls = 0;
  Bounded distinct;
  /// Up to 20, the most frequent first, and only those that stand out from the error of the counts.
  std::vector<HotKey> hotKeys;
  /// At the ranks 0, 0.01, 0.25, 0.5, 0.75, 0.9, 0.99 and 1. Empty if the field has held no number.
  std::vector<Quantile> quantiles;
  /// The component samples or is below a sampler, so the figures are those of the sample and not of the stream.
  bool isSampled = false;
  /// The note of some task is missing or cannot be read, so the figures lack its share.
  bool isPartial = false;
};

/// Merges the notes of the tasks that keep the sketches. Empty if there are none.
///
///   for (const bora::FieldSummary& field : bora::summariseFields(cluster.board(), "trades")) ...
[[nodiscard]] std::vector<FieldSummary> summariseFields(const Board& board, std::string_view component);

}  // namespace bora
