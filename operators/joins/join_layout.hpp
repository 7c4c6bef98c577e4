// How a join's two inputs become its rows.
#pragma once

#include <bora/joins.hpp>

#include "operators/joins/support.hpp"

namespace bora::internal {

/// An index into the arrays that have something for each input.
using Side = std::size_t;
inline constexpr Side kLeft = 0;
inline constexpr Side kRight = 1;
inline constexpr std::array<Side, 2> kSides{kLeft, kRight};

constexpr Side otherThan(Side side) {
  return 1 - side;
}

/// Whether a tuple of that side gives a row when it matches nothing.
constexpr bool isOuterIn(JoinKind kind, Side side) {
  return kind == JoinKind::Full || kind == (side == kLeft ? JoinKind::Left : JoinKind::Right);
}

struct JoinLayout {
  /// Throws `TopologyError` unless `inputs` are the query's two, grouped so that equal keys meet. `added` are the
  /// join's own fields, which come last.
  static JoinLayout of(const detail::JoinQuery& query, const Inputs& inputs, const Fields& added);

  /// Reorders the keys as managed state wants them: first those that the bolt's first input is grouped by.
  void putFirst(const Fields& groupedBy);
  /// Checkpoints hold this text, so it must not change.
  [[nodiscard]] std::string describe() const;

  JoinKind kind = JoinKind::Inner;
  std::array<StreamSchema, 2> streams;
  /// The side that the bolt subscribed to first.
  Side firstInput = kLeft;
  /// For each part of the key, its position on each side.
  std::vector<std::array<std::size_t, 2>> keys;
  /// The keys that have one name on both sides, and so only their left place in a row.
  std::vector<std::array<std::size_t, 2>> sharedKeys;
  /// The positions of the right fields that follow the left ones.
  std::vector<std::size_t> rightPositions;
  Fields fields;
};

}  // namespace bora::internal
