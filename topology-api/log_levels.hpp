// Levels that an operator has set for the logs of a running topology.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>

namespace bora::internal {

enum class LogLevel : std::uint8_t { Debug, Info, Warn, Error, Off };

struct LogSetting {
  LogLevel level = LogLevel::Info;
  /// When the logger goes back to the level that it had without this.
  std::optional<std::chrono::sys_seconds> until{};

  friend bool operator==(const LogSetting&, const LogSetting&) = default;
};

/// By logger: a component's id, the name of one of Bora's own loggers, or `kRootLogger` for all the rest.
using LogLevels = std::map<std::string, LogSetting, std::less<>>;

inline constexpr std::string_view kRootLogger = "ROOT";
/// Of the operator's note that carries them to the workers.
inline constexpr std::string_view kLogLevelsTopic = "log.levels";

/// In any case, and with Storm's "trace", "all" and "fatal". Throws `Error`.
LogLevel logLevelNamed(std::string_view name);
std::string_view nameOf(LogLevel level);

/// Without those whose time is up.
LogLevels levelsInForce(LogLevels levels);

std::string encodeLogLevels(const LogLevels& levels);
/// Empty if the bytes are damaged, or of another version.
LogLevels decodeLogLevels(std::string_view bytes);

/// For this whole process, in place of the last. Thread-safe.
void applyLogLevels(const LogLevels& levels);

}  // namespace bora::internal
