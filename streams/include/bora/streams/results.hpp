// What the windows and estimates of a stream give. See docs/streams.md.
// Plain values: any number of threads may read one while none changes it.
#pragma once

#include <bora/windows.hpp>

namespace bora {

enum class PaneTiming : std::uint8_t { Early, OnTime, Late };

/// One result of one key's window.
template <class K, class V>
struct Pane {
  K key;
  /// From `Time::min()` to `Time::max()` if it is global or goes by count.
  Window window;
  V value;
  PaneTiming timing = PaneTiming::OnTime;
  /// It takes back an equal pane that came before. Only with `Refinement::Retracting`.
  bool retract = false;
};

/// What an aggregate would have been without sampling. The numbers are NaN if there was no value to go by.
struct Estimate {
  double value = 0;
  double low = 0;
  double high = 0;
  /// The wider side of the interval, over the size of the value.
  double error = 0;
  /// Whether the interval can be trusted. See docs/estimators.md.
  bool reliable = false;
  std::int64_t sampleSize = 0;
};

}  // namespace bora
