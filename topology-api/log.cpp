// Logs go to standard error. `BORA_LOG` names the lowest level: debug, info (the default), warn, error or off.
#include <unistd.h>

#include <cstdlib>

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <bora/task_context.hpp>

#include "topology-api/text.hpp"

namespace bora {
namespace {

constexpr std::size_t kMaxLineBytes = 8'192;

spdlog::level::level_enum chosenLevel() {
  const char* const name = std::getenv("BORA_LOG");  // NOLINT(concurrency-mt-unsafe): Bora never sets any
  if (name == nullptr) return spdlog::level::info;
  const auto level = spdlog::level::from_str(name);
  return level == spdlog::level::off && std::string_view{name} != "off" ? spdlog::level::info : level;
}

spdlog::logger& processLog() {
  // Never destroyed, because threads may log while the process exits.
  static spdlog::logger* const log = [] {
    auto* const made = new spdlog::logger{"", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
    // On a terminal, a line first wipes any progress line.
    made->set_pattern(isatty(STDERR_FILENO) != 0 ? "\r\x1b[K%T.%e %l %v" : "%Y-%m-%dT%T.%e%z %l %v");
    made->set_level(chosenLevel());
    return made;
  }();
  return *log;
}

void write(spdlog::level::level_enum level, const std::string& name, std::string_view text) {
  spdlog::logger& log = processLog();
  if (!log.should_log(level)) return;
  log.log(level, "{}: {}", internal::printable(name), internal::printable(internal::abbreviated(text, kMaxLineBytes)));
}

}  // namespace

void Logger::debug(std::string_view text) const {
  write(spdlog::level::debug, name_, text);
}

void Logger::info(std::string_view text) const {
  write(spdlog::level::info, name_, text);
}

void Logger::warn(std::string_view text) const {
  write(spdlog::level::warn, name_, text);
}

void Logger::error(std::string_view text) const {
  write(spdlog::level::err, name_, text);
}

}  // namespace bora
