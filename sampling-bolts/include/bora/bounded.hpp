// What a sketch answers with.
// A plain value: any number of threads may read one while none changes it.
#pragma once

namespace bora {

/// The truth is from `low` to `high`, with the confidence of the sketch that says so.
struct Bounded {
  double estimate = 0;
  double low = 0;
  double high = 0;

  friend bool operator==(const Bounded&, const Bounded&) = default;
};

}  // namespace bora
