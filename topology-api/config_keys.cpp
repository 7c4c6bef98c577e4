#include "topology-api/config_keys.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <vector>

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <bora/error.hpp>

#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

using enum ConfigKey::Type;

constexpr double kGiB = 1024.0 * 1024 * 1024;
constexpr double kYearInSeconds = 365.0 * 24 * 3600;

constexpr ConfigKey forWholeTopology(ConfigKey key) {
  key.byComponent = false;
  return key;
}

constexpr std::array kKeys{
    forWholeTopology({"topology.name", Text}),
    forWholeTopology({"topology.workers", Integer, "1", 1, 10'000}),
    forWholeTopology(
        {"topology.guarantee", Choice, "at-least-once", 0, 0, "at-most-once, at-least-once, exactly-once"}),
    forWholeTopology({"topology.acker.executors", Integer, "1", 0, 10'000}),
    forWholeTopology({"topology.fail.on.loss", Bool, "false"}),
    ConfigKey{"topology.tasks", Integer, "", 1, 65'535},
    ConfigKey{"topology.max.task.parallelism", Integer, "", 1, 65'535},
    ConfigKey{"topology.seed", Unsigned},
    ConfigKey{"topology.debug", Bool, "false"},
    ConfigKey{"topology.tick.tuple.freq.secs", Number, "", 0.0001, kYearInSeconds},
    ConfigKey{"topology.message.timeout.secs", Number, "30", 0.001, kYearInSeconds},
    ConfigKey{"topology.enable.message.timeouts", Bool, "true"},
    ConfigKey{"topology.max.spout.pending", Integer, "10000", 1, 2'000'000},
    ConfigKey{"topology.max.replays", Integer, "5", 0, 1e9},
    ConfigKey{"topology.replay.backoff.millis", Integer, "50", 0, 86'400'000},
    ConfigKey{"topology.replay.max.backoff.millis", Integer, "10000", 0, 86'400'000},
    ConfigKey{"topology.max.tuple.bytes", Integer, "16777216", 1, kGiB},
    ConfigKey{"topology.executor.receive.buffer.size", Integer, "262144", 1, 1e9},
    ConfigKey{"topology.executor.receive.buffer.bytes", Integer, "2097152", 1, kGiB},
    ConfigKey{"topology.cycle.overflow.bytes", Integer, "268435456", 1, 1024 * kGiB},
    ConfigKey{"topology.watermark.delay.ms", Integer, "", 0, 100 * kYearInSeconds * 1000},
    ConfigKey{"topology.watermark.idle.ms", Integer, "", 1, kYearInSeconds * 1000},
    ConfigKey{"topology.ingestion.time", Bool, "false"},
    ConfigKey{"topology.subprocess.timeout.secs", Number, "30", 0.001, kYearInSeconds},
    ConfigKey{"topology.subprocess.startup.timeout.secs", Number, "100", 0.001, kYearInSeconds},
    ConfigKey{"topology.shellbolt.max.pending", Integer, "1000", 1, 1e6},
    ConfigKey{"topology.autoscale.min.executors", Integer, "1", 1, 65'535},
    ConfigKey{"topology.autoscale.max.executors", Integer, "", 1, 65'535},
    ConfigKey{"topology.autoscale.settling.secs", Number, "30", 1, 86'400},
    forWholeTopology({"topology.metrics.latencies", Bool, "true"}),
    forWholeTopology({"state.dir", Text}),
    forWholeTopology({"topology.state.checkpoint.interval.ms", Integer, "1000", 1, 86'400'000}),
    forWholeTopology({"state.checkpoints.kept", Integer, "2", 1, 1'000}),
    forWholeTopology({"state.discard.unclaimed", Bool, "false"}),
    forWholeTopology({"state.work.dir", Text}),
    forWholeTopology({"state.rocksdb.memory.bytes", Integer, "134217728", 8 * 1024 * 1024, 1024 * kGiB}),
    ConfigKey{"topology.state.provider", Choice, "memory", 0, 0, "memory, rocksdb"},
    ConfigKey{"state.cache.bytes", Integer, "33554432", 1, 1024 * kGiB},
    ConfigKey{"sampling.goal.error", Number, "", 0, 1},
    ConfigKey{"sampling.goal.confidence", Number, "", 0, 1},
    ConfigKey{"sampling.goal.latency.ms", Number, "", 0, kYearInSeconds * 1000},
    ConfigKey{"sampling.goal.cpu", Number, "", 0, 1e6},
    ConfigKey{"sampling.goal.ranking", Text},
    ConfigKey{"sampling.margin", Number, "1", 1, 100},
    ConfigKey{"sampling.shed.floor", Number, "0.001", 1e-6, 1},
    ConfigKey{"sampling.barrier", Bool},
    ConfigKey{"sampling.pushdown", Bool, "true"},
    ConfigKey{"sketch.fields", Text},
    forWholeTopology({"sql.parallelism", Integer, "", 1, 1'024}),
    ConfigKey{"sql.sort.max.bytes", Integer, "1073741824", 1, 1024 * kGiB},
};

constexpr std::array<std::string_view, 9> kOwnPrefixes{"topology.",   "bora.",     "storm.",  "state.", "nimbus.",
                                                       "supervisor.", "sampling.", "sketch.", "sql."};

constexpr std::string_view kVariableStart = "${env:";

std::string filledIn(std::string_view key, std::string_view value) {
  std::string result;
  for (std::size_t start = 0; (start = value.find(kVariableStart)) != std::string_view::npos;) {
    result += value.substr(0, start);
    value.remove_prefix(start + kVariableStart.size());
    const std::size_t end = value.find('}');
    if (end == std::string_view::npos) {
      throw TopologyError{fmt::format("the value of {} has a '${{env:' with no '}}'", quoted(key))};
    }
    const std::string name{value.substr(0, end)};
    const char* const content = std::getenv(name.c_str());  // NOLINT(concurrency-mt-unsafe): Bora never sets any
    if (content == nullptr) {
      throw TopologyError{
          fmt::format("{} needs the environment variable {}, which is not set", quoted(key), internal::quoted(name))};
    }
    result += content;
    value.remove_prefix(end + 1);
  }
  return result += value;
}

}  // namespace

std::span<const ConfigKey> configKeys() {
  return kKeys;
}

const ConfigKey* findConfigKey(std::string_view name) {
  if (const auto* key = std::ranges::find(kKeys, name, &ConfigKey::name); key != kKeys.end()) return key;
  if (std::ranges::none_of(kOwnPrefixes, [&](std::string_view prefix) { return name.starts_with(prefix); })) {
    return nullptr;
  }
  std::vector<std::string> known;
  known.reserve(kKeys.size());
  for (const ConfigKey& key : kKeys) known.emplace_back(key.name);
  throw TopologyError{fmt::format("there is no config key {}{}", quoted(name), suggestion(name, known))};
}

bool usesEnvironment(std::string_view value) {
  return value.find(kVariableStart) != std::string_view::npos;
}

Config withEnvironment(const Config& config) {
  Config result;
  for (const auto& [key, value] : config.entries()) result.set(key, filledIn(key, value));
  return result;
}

void EnvironmentValues::add(std::string_view configValue) {
  for (std::size_t start = 0; (start = configValue.find(kVariableStart, start)) != std::string_view::npos; ++start) {
    const std::string_view rest = configValue.substr(start + kVariableStart.size());
    const std::string name{rest.substr(0, rest.find('}'))};
    const char* const content = std::getenv(name.c_str());  // NOLINT(concurrency-mt-unsafe): Bora never sets any
    if (content == nullptr || std::string_view{content}.size() < 4) continue;
    // Errors quote values as they are, or escaped and cut.
    for (const std::string& form : {std::string{content}, printable(abbreviated(content))}) {
      referenceOf_[form] = fmt::format("{}{}}}", kVariableStart, name);
    }
  }
}

void EnvironmentValues::add(const Config& config) {
  for (const auto& [key, value] : config.entries()) add(value);
}

std::string EnvironmentValues::hiddenIn(std::string_view text) const {
  return absl::StrReplaceAll({text.data(), text.size()}, referenceOf_);
}

Guarantee guaranteeOf(const Config& config) {
  const auto word = config.get<std::string_view>("topology.guarantee");
  if (word == "exactly-once") return Guarantee::ExactlyOnce;
  const bool acks = word != "at-most-once" && config.get<int>("topology.acker.executors") > 0;
  return acks ? Guarantee::AtLeastOnce : Guarantee::AtMostOnce;
}

}  // namespace bora::internal
