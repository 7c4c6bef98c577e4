// `bora log-level`: shows or changes what the workers of a running topology log.
#include <algorithm>

#include <fmt/core.h>

#include "cli/cluster_arguments.hpp"
#include "cli/cluster_log_levels.hpp"
#include "cli/json_reports.hpp"
#include "cli/messages.hpp"
#include "cli/reports.hpp"
#include "cli/table.hpp"
#include "cli/verbs.hpp"
#include "topology-api/text.hpp"

namespace bora::cli {
namespace {

using internal::LogLevels;
using internal::LogSetting;
/// By logger. No setting stands for its removal.
using Changes = std::map<std::string, std::optional<LogSetting>>;

constexpr Option kLogSettingOption{.name = "log-setting",
                                   .letter = 'l',
                                   .value = "LOGGER=LEVEL[:SECONDS]",
                                   .help = "Set a logger's level, for good or for so long",
                                   .repeats = true};
constexpr Option kRemoveOption{
    .name = "remove-log-setting", .letter = 'r', .value = "LOGGER", .help = "Undo that", .repeats = true};

constexpr double kYearInSeconds = 365 * 86'400;

/// "debug" or "debug:30". As in Storm, 0 seconds are no limit.
LogSetting parseSetting(std::string_view text) {
  const std::size_t colon = text.find(':');
  LogSetting setting;
  try {
    setting.level = internal::logLevelNamed(text.substr(0, colon));
  } catch (const Error& error) {
    throw UsageError{error.what()};
  }
  if (colon == std::string_view::npos) return setting;
  const auto span = parseSeconds("-l", text.substr(colon + 1), 0, kYearInSeconds);
  if (span.count() > 0)
    setting.until = std::chrono::ceil<std::chrono::seconds>(std::chrono::system_clock::now() + span);
  return setting;
}

Changes changesOf(const Arguments& arguments) {
  Changes changes;
  const auto add = [&](const std::string& logger, const std::optional<LogSetting>& setting) {
    if (changes.emplace(logger, setting).second) return;
    throw UsageError{fmt::format("the logger {} is named twice", internal::quoted(logger))};
  };
  for (const std::string& text : arguments.values(kLogSettingOption.name)) {
    const std::size_t equals = text.rfind('=');
    if (equals == std::string::npos || equals == 0) {
      throw UsageError{fmt::format("-l takes {}, not {}", kLogSettingOption.value, internal::quoted(text))};
    }
    add(text.substr(0, equals), parseSetting(text.substr(equals + 1)));
  }
  for (const std::string& logger : arguments.values(kRemoveOption.name)) add(logger, std::nullopt);
  return changes;
}

/// A level under a mistyped name would do nothing, and say nothing.
void checkLogger(const internal::Graph& graph, const std::string& logger) {
  std::vector<std::string> known{std::string{internal::kRootLogger}, "checkpoints", "worker", "zookeeper"};
  for (const internal::GraphComponent& component : graph.components) known.push_back(component.id);
  if (std::ranges::count(known, logger) > 0) return;
  throw Error{fmt::format("there is no logger {}{}", internal::quoted(logger), internal::suggestion(logger, known))};
}

void print(const LogLevels& levels) {
  std::vector<Row> rows{{"LOGGER", "LEVEL", "UNTIL"}};
  for (const auto& [logger, setting] : levels) {
    rows.push_back({logger, std::string{nameOf(setting.level)}, setting.until ? utcText(*setting.until) : "-"});
  }
  printTable("<<<", rows);
}

ExitStatus logLevel(const Arguments& arguments) {
  const std::string name = checkedTopologyName(arguments.operands[0]);
  const Changes changes = changesOf(arguments);
  NimbusClient nimbus{arguments};
  const internal::Graph graph = nimbus.describe(name).graph;
  const LogLevels before = postedLogLevels(nimbus, name);
  LogLevels levels = before;
  for (const auto& [logger, setting] : changes) {
    if (!before.contains(logger)) checkLogger(graph, logger);
    if (setting) {
      levels[logger] = *setting;
    } else {
      levels.erase(logger);
    }
  }
  if (levels != before) postLogLevels(nimbus, name, levels);

  if (arguments.has(kJsonOption.name)) {
    fmt::print("{}\n", logLevelsJson(levels));
  } else if (levels.empty()) {
    tell(fmt::format("'{}' has no log levels set, so its workers follow BORA_LOG", name));
  } else {
    print(levels);
  }
  return ExitStatus::Done;
}

std::string logLevelDetails() {
  return "A LOGGER is a component, one of Bora's own (checkpoints, worker, zookeeper), or ROOT for all\n"
         "the rest. A LEVEL is debug, info, warn, error or off. The command prints the levels that are set.\n"
         "They outlast restarts and rebalances, but not 'bora submit --replace'.\n";
}

}  // namespace

Verb logLevelVerb() {
  return {.name = "log-level",
          .summary = "Show or change what a running topology logs",
          .operands = {"NAME"},
          .options = {kLogSettingOption, kRemoveOption, kJsonOption, kConfigFileOption},
          .details = logLevelDetails,
          .run = logLevel};
}

}  // namespace bora::cli
