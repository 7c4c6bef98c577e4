// Logs for a reader that wants the latest lines, and would rather miss some than fall behind.
#pragma once

#include "coordination/protocol.hpp"

namespace bora::internal {

/// Of the pieces of one reply together.
inline constexpr std::size_t kMaxTailBytes = std::size_t{256} << 10U;

namespace supervisor_rpc {
/// As `kLogs`, but it passes over the lines that do not fit.
inline constexpr Method<LogRequest, LogReply> kLogTail{"logTail"};
}  // namespace supervisor_rpc

/// The end of `lines`, in `limit` bytes at most. Its first line says that others were left out. `lines` may start
/// in the middle of a line, which is never kept.
inline std::string endOfLog(std::string_view lines, std::size_t limit) {
  constexpr std::string_view kGap = "[lines left out; 'bora logs' shows them]\n";
  if (limit < kGap.size()) return {};
  lines.remove_prefix(lines.size() - std::min(lines.size(), limit - kGap.size()));
  const std::size_t lineEnd = lines.find('\n');
  return std::string{kGap}.append(lineEnd == std::string_view::npos ? "" : lines.substr(lineEnd + 1));
}

}  // namespace bora::internal
