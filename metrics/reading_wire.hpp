// A `WorkerReading` as it travels: MessagePack values in a row, after a version.
//
// Each struct is its members in the order of readings.hpp. Times are nanoseconds, a list or a map starts with its
// size, and an optional with whether it is set. A distribution is its sum and its buckets, each as the step from the
// bucket before and a count.
#pragma once

#include "metrics/readings.hpp"

namespace bora::internal {

inline constexpr std::size_t kMaxReadingBytes = std::size_t{8} << 20U;

std::string encodeReading(const WorkerReading& reading);
/// Throws `Error` for another version, for malformed bytes, and for more than `kMaxReadingBytes`.
WorkerReading decodeReading(std::string_view bytes);

struct FittedReading {
  std::string bytes;
  /// In words, for the log. Empty if it is whole.
  std::string leftOut{};
};

/// Leaves out as much detail as it must to fit `maxBytes`, the counts last.
FittedReading encodeReadingWithin(WorkerReading reading, std::size_t maxBytes = kMaxReadingBytes);

}  // namespace bora::internal
