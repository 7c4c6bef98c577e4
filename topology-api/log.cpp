// Logs go to standard error. `BORA_LOG` names the lowest level: debug, info (the default), warn, error or off.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <shared_mutex>

#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <bora/task_context.hpp>

#include "topology-api/log_levels.hpp"
#include "topology-api/recent_log.hpp"
#include "topology-api/text.hpp"

namespace bora {
namespace {

using internal::LogLevel;
using internal::LogLevels;
using internal::RecentLog;
using std::chrono::sys_seconds;

constexpr std::size_t kMaxLineBytes = 8'192;
constexpr const char* kFilePattern = "%Y-%m-%dT%T.%e%z %l %v";
/// A line first wipes any progress line.
constexpr const char* kTerminalPattern = "\r\x1b[K%T.%e %l %v";
/// By `LogLevel`.
constexpr std::array kSpdlogLevels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn, spdlog::level::err};

LogLevel chosenLevel() {
  const char* const name = std::getenv("BORA_LOG");  // NOLINT(concurrency-mt-unsafe): Bora never sets any
  if (name == nullptr) return LogLevel::Info;
  const auto level = spdlog::level::from_str(name);
  if (level == spdlog::level::off && std::string_view{name} != "off") return LogLevel::Info;
  return static_cast<LogLevel>(std::ranges::lower_bound(kSpdlogLevels, level) - kSpdlogLevels.begin());
}

/// Decides by a logger's name, so it does not matter when the logger was made. Thread-safe.
class Thresholds {
 public:
  Thresholds() { adopt({}); }

  /// All that a line costs if no logger wants its level.
  [[nodiscard]] bool anyAdmits(LogLevel level) const { return level >= lowest_.load(std::memory_order_relaxed); }

  bool admits(LogLevel level, std::string_view logger) {
    if (level < lowestOfGroup_.at(groupOf(logger)).load(std::memory_order_relaxed)) return false;
    {
      const std::shared_lock lock{mutex_};
      if (!nextExpiry_ || std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()) < *nextExpiry_) {
        return level >= levelOf(logger);
      }
    }
    const std::lock_guard lock{mutex_};
    adopt(levels_);
    return level >= levelOf(logger);
  }

  void set(const LogLevels& levels) {
    const std::lock_guard lock{mutex_};
    adopt(levels);
  }

 private:
  /// Loggers are hashed to groups, so that one that is turned up makes few others take the lock.
  static constexpr std::size_t kGroups = 256;

  /// The same for a logger and for any setting that names it.
  static std::size_t groupOf(std::string_view logger) {
    return std::hash<std::string_view>{}(logger.substr(0, logger.find(':'))) % kGroups;
  }

  void adopt(const LogLevels& levels) {
    levels_ = internal::levelsInForce(levels);
    nextExpiry_.reset();
    // Never above the usual level: a line that is turned away early does not notice an expiry.
    std::array<LogLevel, kGroups> lowest{};
    lowest.fill(std::min(usual_, levelOf(internal::kRootLogger)));
    for (const auto& [logger, setting] : levels_) {
      LogLevel& ofGroup = lowest.at(groupOf(logger));
      ofGroup = std::min(ofGroup, setting.level);
      if (setting.until) nextExpiry_ = std::min(*setting.until, nextExpiry_.value_or(sys_seconds::max()));
    }
    std::ranges::copy(lowest, lowestOfGroup_.begin());
    lowest_.store(std::ranges::min(lowest), std::memory_order_relaxed);
  }

  [[nodiscard]] LogLevel levelOf(std::string_view logger) const {
    // A task's logger is called COMPONENT:TASK.
    for (const std::string_view name : {logger, logger.substr(0, logger.rfind(':')), internal::kRootLogger}) {
      if (const auto found = levels_.find(name); found != levels_.end()) return found->second.level;
    }
    return usual_;
  }

  const LogLevel usual_ = chosenLevel();
  std::atomic<LogLevel> lowest_{};
  std::array<std::atomic<LogLevel>, kGroups> lowestOfGroup_{};
  std::shared_mutex mutex_;
  LogLevels levels_;
  std::optional<sys_seconds> nextExpiry_;
};

/// A cursor is the number of lines that had been written.
class Ring final : public spdlog::sinks::base_sink<std::mutex> {
 public:
  RecentLog since(std::uint64_t cursor) {
    const std::lock_guard lock{mutex_};
    const std::uint64_t unseen = std::min<std::uint64_t>(written_ - (cursor > written_ ? 0 : cursor), lines_.size());
    RecentLog recent{.cursor = written_};
    for (auto line = lines_.end() - static_cast<std::ptrdiff_t>(unseen); line != lines_.end(); ++line) {
      recent.text += *line;
    }
    return recent;
  }

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    spdlog::memory_buf_t line;
    formatter_->format(message, line);
    bytes_ += lines_.emplace_back(line.data(), line.size()).size();
    ++written_;
    for (; bytes_ > RecentLog::kMaxBytes; lines_.pop_front()) bytes_ -= lines_.front().size();
  }
  void flush_() override {}

  std::deque<std::string> lines_;
  std::size_t bytes_ = 0;
  std::uint64_t written_ = 0;
};

struct ProcessLog {
  ProcessLog() {
    console->set_pattern(isatty(STDERR_FILENO) != 0 ? kTerminalPattern : kFilePattern);
    ring->set_pattern(kFilePattern);
    ring->set_level(spdlog::level::off);
    writer.set_level(spdlog::level::debug);
  }

  Thresholds thresholds;
  spdlog::sink_ptr console = std::make_shared<spdlog::sinks::stderr_sink_mt>();
  std::shared_ptr<Ring> ring = std::make_shared<Ring>();
  spdlog::logger writer{"", {console, ring}};
};

ProcessLog& processLog() {
  // Never destroyed, because threads may log while the process exits.
  static auto* const log = new ProcessLog;
  return *log;
}

void write(LogLevel level, const std::string& name, std::string_view text) {
  ProcessLog& log = processLog();
  if (!log.thresholds.anyAdmits(level) || !log.thresholds.admits(level, name)) return;
  log.writer.log(kSpdlogLevels.at(static_cast<std::size_t>(level)), "{}: {}", internal::printable(name),
                 internal::printable(internal::abbreviated(text, kMaxLineBytes)));
}

}  // namespace

void Logger::debug(std::string_view text) const {
  write(LogLevel::Debug, name_, text);
}

void Logger::info(std::string_view text) const {
  write(LogLevel::Info, name_, text);
}

void Logger::warn(std::string_view text) const {
  write(LogLevel::Warn, name_, text);
}

void Logger::error(std::string_view text) const {
  write(LogLevel::Error, name_, text);
}

void internal::applyLogLevels(const LogLevels& levels) {
  processLog().thresholds.set(levels);
}

void internal::keepRecentLog() {
  processLog().ring->set_level(spdlog::level::debug);
}

RecentLog internal::recentLog(std::uint64_t cursor) {
  return processLog().ring->since(cursor);
}

}  // namespace bora
