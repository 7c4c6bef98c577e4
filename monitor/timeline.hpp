// A running total that can also tell how much of it came within each `Horizon`.
#pragma once

#include <array>

#include "monitor/metrics_store.hpp"
#include "monitor/tally.hpp"

namespace bora::internal {

/// It keeps copies of the total as it was, further apart for the longer horizons: 41 at most. What came within a
/// horizon is the total less the oldest copy in it, so it may fall short of the horizon by one step between copies.
/// Times only choose that copy. How long the result took is its own `span`.
class Timeline {
 public:
  void add(const Tally& rise, Moment now);
  /// Adds what was counted before anybody listened. It belongs to no horizon but `AllTime`.
  void inherit(const Tally& past) { inherited_ += past; }

  [[nodiscard]] Tally total() const;
  [[nodiscard]] Tally within(Horizon horizon, Moment now) const;

 private:
  struct Copy {
    Moment time;
    Tally total;
  };

  Tally inherited_;
  Tally added_;
  std::optional<Moment> addedAt_;
  /// Of `added_`, oldest first, for each horizon but the last.
  std::array<std::vector<Copy>, 4> copies_;
};

}  // namespace bora::internal
