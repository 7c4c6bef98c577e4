#include "topology-api/log_levels.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include <bora/encoding.hpp>
#include <bora/error.hpp>

#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

constexpr std::int64_t kVersion = 1;
/// In the year 2242, which a clock in nanoseconds can still be compared with.
constexpr std::int64_t kLatestSecond = std::int64_t{1} << 33U;

/// Bora's own names come first, in the order of `LogLevel`.
constexpr std::array<std::pair<std::string_view, LogLevel>, 8> kNames{{{"debug", LogLevel::Debug},
                                                                       {"info", LogLevel::Info},
                                                                       {"warn", LogLevel::Warn},
                                                                       {"error", LogLevel::Error},
                                                                       {"off", LogLevel::Off},
                                                                       {"trace", LogLevel::Debug},
                                                                       {"all", LogLevel::Debug},
                                                                       {"fatal", LogLevel::Error}}};

}  // namespace

LogLevel logLevelNamed(std::string_view name) {
  const std::string lower = inLowerCase(name);
  for (const auto& [known, level] : kNames) {
    if (known == lower) return level;
  }
  throw Error{fmt::format("{} is no log level; use debug, info, warn, error or off", internal::quoted(name))};
}

std::string_view nameOf(LogLevel level) {
  return kNames.at(static_cast<std::size_t>(level)).first;
}

LogLevels levelsInForce(LogLevels levels) {
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  std::erase_if(levels, [&](const auto& entry) { return entry.second.until && *entry.second.until <= now; });
  return levels;
}

std::string encodeLogLevels(const LogLevels& levels) {
  Encoder out;
  out.writeInt(kVersion);
  out.beginMap(levels.size());
  for (const auto& [logger, setting] : levels) {
    out.writeString(logger);
    out.beginList(2);
    out.writeInt(static_cast<std::int64_t>(setting.level));
    if (setting.until) {
      out.writeInt(std::clamp<std::int64_t>(setting.until->time_since_epoch().count(), 0, kLatestSecond));
    } else {
      out.writeNull();
    }
  }
  return std::string{out.bytes()};
}

LogLevels decodeLogLevels(std::string_view bytes) {
  try {
    Decoder in{bytes};
    if (in.readInt() != kVersion) return {};
    LogLevels levels;
    for (std::size_t left = in.readMapSize(); left > 0; --left) {
      LogSetting& setting = levels[std::string{in.readString()}];
      if (in.readListSize() != 2) return {};
      setting.level = static_cast<LogLevel>(in.readInt(0, static_cast<std::int64_t>(LogLevel::Off)));
      if (!in.readNull()) setting.until = std::chrono::sys_seconds{std::chrono::seconds{in.readInt(0, kLatestSecond)}};
    }
    return in.atEnd() ? levels : LogLevels{};
  } catch (const Error&) {
    return {};
  }
}

}  // namespace bora::internal
