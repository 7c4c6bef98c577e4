// What the planner has found out about an estimator, as seen from the place of one sampler.
#pragma once

#include <bora/windows.hpp>

namespace bora::internal {

struct Design {
  enum class Span : std::uint8_t { WholeInput, Periods, OtherWindows };
  enum class Value : std::uint8_t { Unseen, Sum, Mean };

  Span span = Span::WholeInput;
  /// With `Span::Periods`: tumbling windows of the size of the estimator's.
  Tumbling periods{};
  /// Whether the sampler can tell each tuple's group.
  bool seesGroups = false;
  /// What is estimated of the one value that the sampler looks at.
  Value value = Value::Unseen;
  bool mayGoByValue = false;
  /// Whether a count or a sum would gain from `Blocks`.
  bool mayDrawInBlocks = false;
  /// Whether one of the user's samplers is above. Unlike that of a gate, its weight has no share of the shedding.
  bool isBelowSampler = false;
  /// Whether a window may take in parts of two periods.
  bool windowsCrossPeriods = false;
  /// Multiplies the size of sample that an error goal needs.
  double margin = 1;
};

}  // namespace bora::internal
