// This process's latest log lines, for a reader that cannot see its standard error. Thread-safe.
#pragma once

#include <cstdint>
#include <string>

namespace bora::internal {

struct RecentLog {
  /// Of all the lines that are kept. The oldest make room for new ones.
  static constexpr std::size_t kMaxBytes = std::size_t{256} << 10U;

  /// Whole lines, oldest first, as a log file has them.
  std::string text{};
  std::uint64_t cursor = 0;
};

/// From now on. Until then, no line is kept.
void keepRecentLog();

/// The lines since the answer that had this cursor. With 0, or a cursor that no answer had yet, all that are kept.
RecentLog recentLog(std::uint64_t cursor);

}  // namespace bora::internal
