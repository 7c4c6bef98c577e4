// Storm's routes that change a topology, and the bodies that they take.
#include <algorithm>
#include <mutex>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "coordination/validation.hpp"
#include "os/json_text.hpp"
#include "topology-api/text.hpp"
#include "web/api/routes.hpp"

namespace bora::internal::api {
namespace {

using std::chrono::seconds;

constexpr std::size_t kMaxBodyBytes = std::size_t{64} << 10U;
constexpr int kMaxBodyDepth = 8;
constexpr seconds kLongestTime = std::chrono::days{365};

void requireObject(std::string_view what, const Json& json) {
  if (!json.is_object()) throw Error{fmt::format("{} must be a JSON object", what)};
}

/// A slip in a name would otherwise make a request do nothing, and succeed.
void checkKeys(std::string_view what, const Json& json, const std::vector<std::string>& known) {
  requireObject(what, json);
  for (const auto& [key, value] : json.items()) {
    if (std::ranges::count(known, key) > 0) continue;
    throw Error{
        fmt::format("{} has the unknown key {}{}", what, internal::quoted(key), suggestion(abbreviated(key), known))};
  }
}

/// The one member that a body has. It is an empty object if there is no such member, or no body.
Json bodyMember(const Call& call, const std::string& name) {
  const std::string& text = call.request.body;
  if (text.empty()) return Json::object();
  if (text.size() > kMaxBodyBytes) throw Error{fmt::format("the body is longer than {} bytes", kMaxBodyBytes)};
  if (nestsDeeperThan(text, kMaxBodyDepth)) throw Error{fmt::format("the body nests deeper than {}", kMaxBodyDepth)};
  const Json body = Json::parse(text, nullptr, false);
  if (body.is_discarded()) throw Error{"the body is not valid JSON"};
  // Storm's examples name a JSONP callback, which has no effect here.
  checkKeys("the body", body, {name, "callback"});
  Json member = body.value(name, Json::object());
  requireObject(name, member);
  return member;
}

/// Storm's clients send some numbers as strings.
int numberOf(std::string_view what, const Json& json, std::int64_t least, std::int64_t most) {
  return static_cast<int>(wholeNumber(what, json.is_string() ? json.get<std::string>() : json.dump(), least, most));
}

Operations::Wait waitOf(const Call& call) {
  const seconds wait{wholeNumber("the wait in seconds", call.operands.at(1), -1, kLongestTime.count())};
  return wait.count() < 0 ? Operations::Wait{} : wait;
}

Scale scaleOf(const Json& options) {
  checkKeys("rebalanceOptions", options, {"numWorkers", "executors"});
  Scale scale;
  if (options.contains("numWorkers")) scale.workers = numberOf("numWorkers", options.at("numWorkers"), 1, kMaxWorkers);
  const Json executors = options.value("executors", Json::object());
  requireObject("executors", executors);
  for (const auto& [id, count] : executors.items()) {
    scale.executors[id] = numberOf(fmt::format("the executors of {}", internal::quoted(id)), count, 1, kMaxTasks);
  }
  return scale;
}

HttpResponse begun(std::string_view operation, const TopologyReport& topology) {
  return reply({{"topologyOperation", operation}, {"topologyId", idOf(topology)}, {"status", "success"}});
}

/// Nothing if the logger is to lose its setting.
std::optional<LogSetting> settingOf(const std::string& logger, const Json& json, Moment now) {
  const std::string what = "the logger " + internal::quoted(logger);
  if (logger.empty() || printable(logger) != logger) throw Error{what + " has no printable name"};
  // A logger goes back to its configured level, whatever `reset_level` says.
  checkKeys(what, json, {"target_level", "timeout", "timeout_epoch", "reset_level"});
  const auto level = json.find("target_level");
  if (level == json.end() || !(level->is_string() || level->is_null())) {
    throw Error{what + " needs a target_level, which is a level's name or null"};
  }
  if (level->is_null()) return std::nullopt;
  LogSetting setting{.level = logLevelNamed(level->get<std::string>())};
  const seconds timeout{numberOf("timeout", json.value("timeout", Json(0)), 0, kLongestTime.count())};
  if (timeout.count() > 0) setting.until = std::chrono::floor<seconds>(now) + timeout;
  return setting;
}

HttpResponse levelsReply(const LogLevels& levels, Moment now) {
  Json loggers = Json::object();
  for (const auto& [logger, setting] : levels) {
    std::string level{nameOf(setting.level)};
    for (char& c : level) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
    const Moment until = setting.until.value_or(std::chrono::sys_seconds{});
    loggers[logger] = {{"target_level", level},
                       {"timeout", setting.until ? std::chrono::ceil<seconds>(until - now).count() : 0},
                       {"timeout_epoch", until.time_since_epoch().count()}};
  }
  return reply({{"namedLoggerLevels", std::move(loggers)}});
}

}  // namespace

HttpResponse activate(const Call& call) {
  call.operations.setActive(call.topology(), true);
  return begun("activate", call.topology());
}

HttpResponse deactivate(const Call& call) {
  call.operations.setActive(call.topology(), false);
  return begun("deactivate", call.topology());
}

HttpResponse rebalance(const Call& call) {
  const TopologyReport& topology = call.topology();
  const Operations::Wait wait = waitOf(call);
  call.operations.rebalance(topology, scaleOf(bodyMember(call, "rebalanceOptions")), wait);
  return begun("rebalance", topology);
}

HttpResponse kill(const Call& call) {
  const TopologyReport& topology = call.topology();
  call.operations.kill(topology, waitOf(call));
  return begun("kill", topology);
}

HttpResponse logConfig(const Call& call) {
  return levelsReply(levelsInForce(call.operations.logLevels(call.topology())), call.now);
}

HttpResponse changeLogConfig(const Call& call) {
  const TopologyReport& topology = call.topology();
  const Json changes = bodyMember(call, "namedLoggerLevels");
  if (changes.empty()) throw Error{"the body must name a logger in namedLoggerLevels"};

  // The levels are read and written as a whole, so two requests at once would lose the change of one.
  static std::mutex oneAtATime;
  const std::lock_guard lock{oneAtATime};
  LogLevels levels = levelsInForce(call.operations.logLevels(topology));
  for (const auto& [logger, change] : changes.items()) {
    if (const std::optional<LogSetting> setting = settingOf(logger, change, call.now)) {
      levels[logger] = *setting;
    } else {
      levels.erase(logger);
    }
  }
  call.operations.setLogLevels(topology, levels);
  return levelsReply(levels, call.now);
}

}  // namespace bora::internal::api
