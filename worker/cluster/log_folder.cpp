#include "worker/cluster/log_folder.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <sstream>

#include "coordination/json.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kRotatedPrefix = "worker.log.";
constexpr std::size_t kMaxCrashBytes = std::size_t{64} << 10U;

Descriptor openIfPresent(const fs::path& path, int flags = O_RDONLY) {
  Descriptor file{::open(path.c_str(), flags | O_CLOEXEC)};
  if (!file && errno != ENOENT) throwErrno("open", path);
  return file;
}

std::vector<std::string> linesOf(const fs::path& path, std::size_t limit) {
  std::vector<std::string> lines;
  const Descriptor file = openIfPresent(path);
  if (!file) return lines;
  std::istringstream text{readAt(file, 0, limit, path)};
  for (std::string line; std::getline(text, line);) lines.push_back(std::move(line));
  return lines;
}

void finishLine(const Descriptor& file, const fs::path& path) {
  const off_t size = ::lseek(file.get(), 0, SEEK_END);
  if (size > 0 && readAt(file, static_cast<std::uint64_t>(size - 1), 1, path) != "\n") writeAll(file, "\n", path);
}

}  // namespace

fs::path LogFolder::rotatedLog(std::uint64_t number) const {
  return path_ / (std::string{kRotatedPrefix} + std::to_string(number));
}

std::vector<std::uint64_t> LogFolder::rotatedNumbers() const {
  std::vector<std::uint64_t> numbers;
  std::error_code missing;
  for (const auto& entry : fs::directory_iterator{path_, missing}) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(kRotatedPrefix)) continue;
    std::uint64_t number = 0;
    const char* const end = name.data() + name.size();
    if (std::from_chars(name.data() + kRotatedPrefix.size(), end, number).ptr == end && number > 0) {
      numbers.push_back(number);
    }
  }
  std::ranges::sort(numbers);
  return numbers;
}

std::vector<LogFolder::Log> LogFolder::openLogs() const {
  std::vector<Log> logs;
  std::uint64_t next = 1;
  for (const std::uint64_t number : rotatedNumbers()) {
    if (Descriptor file = openIfPresent(rotatedLog(number))) logs.push_back({number, std::move(file)});
    next = number + 1;
  }
  for (;; ++next) {
    // The current log has this number only if no file has been given it by the time that it is open.
    Descriptor current = openIfPresent(currentLog());
    if (Descriptor rotated = openIfPresent(rotatedLog(next))) {
      logs.push_back({next, std::move(rotated)});
      continue;
    }
    if (current) logs.push_back({next, std::move(current)});
    return logs;
  }
}

void LogFolder::retireCurrentLog() const {
  std::vector<std::uint64_t> numbers = rotatedNumbers();
  numbers.push_back(numbers.empty() ? 1 : numbers.back() + 1);
  if (::rename(currentLog().c_str(), rotatedLog(numbers.back()).c_str()) != 0) {
    if (errno == ENOENT) return;
    throwErrno("rotate", currentLog());
  }
  for (std::size_t old = 0; old + kRotatedLogsKept < numbers.size(); ++old) ::unlink(rotatedLog(numbers[old]).c_str());
}

void LogFolder::finishLastLine() const {
  if (const Descriptor file = openIfPresent(currentLog(), O_RDWR | O_APPEND)) finishLine(file, currentLog());
}

void LogFolder::appendError(ErrorReport report) const {
  report.message = abbreviated(report.message, kMaxMessageBytes);
  const std::string line = toJson(report) + '\n';
  makePrivateDirectory(path_);
  std::error_code error;
  const std::uintmax_t size = fs::file_size(errorFile(), error);
  if (!error && size + line.size() > kMaxErrorFileBytes) fs::rename(errorFile(), olderErrorFile(), error);
  const Descriptor file = openFile(errorFile(), O_RDWR | O_CREAT | O_APPEND);
  finishLine(file, errorFile());  // a write that was cut short must not spoil this one
  writeAll(file, line, errorFile());
}

std::vector<ErrorReport> LogFolder::readErrors() const {
  std::vector<ErrorReport> reports;
  for (const fs::path& file : {olderErrorFile(), errorFile()}) {
    for (const std::string& line : linesOf(file, 2 * kMaxErrorFileBytes)) {
      try {
        reports.push_back(fromJson<ErrorReport>(line));
      } catch (const Error&) {
        continue;
      }
    }
  }
  return reports;
}

bool LogFolder::collectCrash(const Address& worker) const {
  const std::vector<std::string> lines = linesOf(crashFile(), kMaxCrashBytes);
  const bool crashed = lines.size() >= 3;
  if (crashed) {
    const auto time = std::chrono::file_clock::to_sys(fs::last_write_time(crashFile()));
    appendError({.time = std::chrono::floor<std::chrono::milliseconds>(time),
                 .worker = worker,
                 .component = lines[1],
                 .message = lines[2],
                 .signal = lines[0],
                 .stack = {lines.begin() + 3, lines.end()}});
  }
  ::unlink(crashFile().c_str());
  return crashed;
}

}  // namespace bora::internal
