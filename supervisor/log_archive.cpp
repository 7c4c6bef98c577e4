#include "supervisor/log_archive.hpp"

#include <unistd.h>

#include <algorithm>
#include <charconv>

#include <fmt/core.h>

#include "coordination/log_tail.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

namespace fs = std::filesystem;

/// Of the text of the errors in one reply, which leaves room for escapes within an RPC's limit.
constexpr std::size_t kMaxErrorBytesServed = std::size_t{1} << 20U;

std::string keyOf(const LogFolder& folder, const LogFolder::Log& log) {
  return fmt::format("{}.{}", folder.path().filename().native(), log.number);
}

std::uint64_t offsetIn(const LogCursor& cursor, const std::string& key) {
  const auto found = cursor.find(key);
  if (found == cursor.end()) return 0;
  const std::string& text = found->second;
  std::int64_t offset = -1;
  if (std::from_chars(text.data(), text.data() + text.size(), offset).ptr != text.data() + text.size() || offset < 0) {
    throw Error{fmt::format("{} is no position in a log", internal::quoted(text))};
  }
  return static_cast<std::uint64_t>(offset);
}

/// Up to `limit` bytes of whole lines that `before` has not seen; `after` gets the new positions.
///
/// A cursor has an offset for every file that is kept, not just for the latest. So what reaches a
/// file after its rotation, from a write that was under way or from a child process, is read too.
std::string readLines(const LogFolder& folder, std::size_t limit, const LogCursor& before, LogCursor& after) {
  struct Part {
    std::string key;
    std::uint64_t offset;
    std::size_t size;
  };
  std::vector<Part> parts;
  std::string text;  // of all files, as a line may begin in one and end in the next
  for (const LogFolder::Log& log : folder.openLogs()) {
    std::string key = keyOf(folder, log);
    const std::uint64_t offset = offsetIn(before, key);
    const std::string bytes = readAt(log.file, offset, limit - 1 - text.size(), folder.path());
    text += bytes;
    parts.push_back({std::move(key), offset, bytes.size()});
  }

  std::size_t taken = text.rfind('\n') + 1;
  const bool tooLong = taken == 0 && text.size() == limit - 1;
  if (tooLong) taken = text.size();
  text.resize(taken);
  if (tooLong) text += '\n';
  for (const Part& part : parts) {
    const std::size_t share = std::min(taken, part.size);
    taken -= share;
    after[part.key] = std::to_string(part.offset + share);
  }
  return text;
}

/// Moves `cursor` on until at most `kept` bytes are unseen. Returns whether it passed over any.
bool skipAhead(const LogFolder& folder, std::uint64_t kept, LogCursor& cursor) {
  bool skipped = false;
  const std::vector<LogFolder::Log> logs = folder.openLogs();
  for (auto log = logs.rbegin(); log != logs.rend(); ++log) {
    const off_t end = ::lseek(log->file.get(), 0, SEEK_END);
    if (end < 0) throwErrno("read", folder.path());
    const auto size = static_cast<std::uint64_t>(end);
    const std::string key = keyOf(folder, *log);
    const std::uint64_t unseen = size - std::min(size, offsetIn(cursor, key));
    if (unseen > kept) {
      cursor[key] = std::to_string(size - kept);
      skipped = true;
    }
    kept -= std::min(kept, unseen);
  }
  return skipped;
}

std::size_t textBytes(const ErrorReport& report) {
  std::size_t bytes = report.component.size() + report.message.size();
  for (const std::string& frame : report.stack) bytes += frame.size();
  return bytes;
}

struct Usage {
  fs::path folder;
  fs::file_time_type lastWrite;
  std::uint64_t bytes = 0;
};

Usage usageOf(const fs::path& folder) {
  Usage usage{.folder = folder, .lastWrite = fs::last_write_time(folder)};
  for (const auto& entry : fs::recursive_directory_iterator{folder}) {
    if (!entry.is_regular_file()) continue;
    usage.bytes += entry.file_size();
    usage.lastWrite = std::max(usage.lastWrite, entry.last_write_time());
  }
  return usage;
}

}  // namespace

fs::path LogArchive::topologyFolder(std::string_view id) const {
  if (!isId(id)) throw Error{fmt::format("{} is no topology id", internal::quoted(id))};
  return local_.logs() / id;
}

LogFolder LogArchive::folderOf(std::string_view id, std::uint16_t port) const {
  return LogFolder{topologyFolder(id) / std::to_string(port)};
}

std::vector<ErrorReport> LogArchive::errors(std::string_view id) const {
  std::vector<ErrorReport> reports;
  for (const std::uint16_t port : portsIn(topologyFolder(id))) {
    std::ranges::move(folderOf(id, port).readErrors(), std::back_inserter(reports));
  }
  std::ranges::stable_sort(reports, {}, &ErrorReport::time);
  auto first = reports.end();
  for (std::size_t count = 0, bytes = 0;
       first != reports.begin() && count < kMaxErrorsServed && bytes < kMaxErrorBytesServed; ++count) {
    bytes += textBytes(*--first);
  }
  reports.erase(reports.begin(), first);
  return reports;
}

LogReply LogArchive::read(const LogRequest& request) const {
  LogReply reply;
  const std::vector<std::uint16_t> ports = portsIn(topologyFolder(request.id));
  for (const std::uint16_t port : ports) {
    // Equal shares, so that a talkative worker hides no other.
    std::string text =
        readLines(folderOf(request.id, port), kMaxLogBytesServed / ports.size(), request.cursor, reply.cursor);
    if (!text.empty()) reply.pieces.push_back({.worker = {host_, port}, .text = std::move(text)});
  }
  return reply;
}

LogReply LogArchive::tail(const LogRequest& request) const {
  LogReply reply;
  LogCursor start = request.cursor;
  const std::vector<std::uint16_t> ports = portsIn(topologyFolder(request.id));
  for (const std::uint16_t port : ports) {
    const LogFolder folder = folderOf(request.id, port);
    const std::size_t share = kMaxTailBytes / ports.size();
    const bool skipped = skipAhead(folder, share - 1, start);
    std::string text = readLines(folder, share, start, reply.cursor);
    if (skipped) text = endOfLog(text, share);
    if (!text.empty()) reply.pieces.push_back({.worker = {host_, port}, .text = std::move(text)});
  }
  return reply;
}

void LogArchive::prune(const std::set<std::string>& inUse, const Retention& retention) const {
  std::vector<Usage> ended;
  for (const auto& entry : fs::directory_iterator{local_.logs()}) {
    const std::string id = entry.path().filename();
    if (isId(id) && entry.is_directory() && !inUse.contains(id)) ended.push_back(usageOf(entry.path()));
  }
  std::ranges::sort(ended, std::greater{}, &Usage::lastWrite);
  const auto oldestKept = fs::file_time_type::clock::now() - retention.age;
  std::uint64_t bytes = 0;
  std::size_t count = 0;
  for (const Usage& usage : ended) {
    bytes += usage.bytes;
    if (++count > retention.topologies || bytes > retention.bytes || usage.lastWrite < oldestKept) {
      local_.discard(usage.folder);
    }
  }
}

}  // namespace bora::internal
