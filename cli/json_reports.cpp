#include "cli/json_reports.hpp"

#include <nlohmann/json.hpp>

#include "cli/goal_report.hpp"
#include "cli/reports.hpp"
#include "os/json_text.hpp"

namespace bora::cli {
namespace {

using Json = nlohmann::ordered_json;
using internal::TopologyReport;

/// Pure ASCII, so that no control character reaches a terminal.
std::string dump(const Json& json, int indent = 2) {
  return json.dump(indent, ' ', true, Json::error_handler_t::replace);
}

Json orNull(const std::string& text) {
  return text.empty() ? Json{} : Json(text);
}

/// For JSON in which no member is named by a user.
Json inSnakeCase(Json json) {
  if (json.is_array()) {
    for (Json& item : json) item = inSnakeCase(std::move(item));
  }
  if (!json.is_object()) return json;
  Json renamed = Json::object();
  for (const auto& member : json.items()) {
    renamed[internal::snakeCase(member.key())] = inSnakeCase(std::move(member.value()));
  }
  return renamed;
}

Json countsJson(const Counts& counts) {
  return {{"emitted", counts.emitted}, {"executed", counts.executed},  {"acked", counts.acked},
          {"failed", counts.failed},   {"timed_out", counts.timedOut}, {"errors", counts.errors},
          {"late", counts.late}};
}

Json summary(const TopologyReport& topology) {
  const bool isDated = topology.submittedAt != std::chrono::sys_seconds{};
  return {{"name", topology.name},
          {"status", topology.status},
          {"problem", orNull(topology.problem)},
          {"restarts", topology.restarts},
          {"id", orNull(topology.id)},
          {"submitted", orNull(isDated ? utcText(topology.submittedAt) : "")},
          {"worker_count", topology.workers.size()},
          {"executor_count", topology.graph.executorCount()},
          {"task_count", topology.graph.taskCount()},
          {"counts", countsJson(spoutCounts(topology))}};
}

Json checkpointsJson(const TopologyReport& topology) {
  if (!topology.takesCheckpoints) return {};
  const internal::CheckpointCounts& counts = topology.checkpoints;
  return {{"last_id", counts.lastId == 0 ? Json{} : Json(counts.lastId)},
          {"last_bytes", counts.lastBytes},
          {"last_ms", counts.lastTime.count()},
          {"committed", counts.committed},
          {"failed", counts.failed},
          {"rollbacks", topology.rollbacks},
          {"folder", orNull(topology.stateDir.empty() ? "" : topology.stateDir + '/' + topology.id)}};
}

Json componentJson(const TopologyReport& topology, const internal::GraphComponent& component) {
  Json inputs = Json::array();
  for (const std::size_t source : component.sources) inputs.push_back(topology.graph.components.at(source).id);
  return {{"name", component.id},
          {"kind", component.isSpout ? "spout" : "bolt"},
          {"executors", component.executors},
          {"tasks", component.tasks()},
          {"inputs", std::move(inputs)},
          {"counts", countsJson(countsOf(topology, component.id))}};
}

Json workerJson(const internal::WorkerReport& worker, const std::vector<ExecutorView>& all) {
  Json executors = Json::array();
  for (const internal::ExecutorId id : worker.assignment.executors) {
    executors.push_back({{"component", all.at(id).component}, {"tasks", all.at(id).tasks}});
  }
  const internal::Slot& slot = worker.assignment.slot;
  return {{"host", slot.address.host},
          {"port", slot.address.port},
          // Not 0, which a script that passes it to kill would regret.
          {"pid", worker.pid > 0 ? Json(worker.pid) : Json{}},
          {"state", stateName(worker.state)},
          {"supervisor", slot.supervisor},
          {"malformed_frames", worker.malformedFrames},
          {"executors", std::move(executors)}};
}

Json orNull(std::optional<double> number) {
  return number ? Json(*number) : Json{};
}

Json millisecondsOrNull(std::optional<std::chrono::nanoseconds> time) {
  return time ? Json(std::chrono::duration<double, std::milli>{*time}.count()) : Json{};
}

Json kindsJson(const std::vector<Goal::Kind>& kinds) {
  Json names = Json::array();
  for (const Goal::Kind kind : kinds) names.push_back(std::string{internal::nameOf(kind)});
  return names;
}

Json statusJson(const GoalStatus& status) {
  const Goal& goal = status.goal;
  return {{"goal",
           {{"error", orNull(goal.error)},
            {"confidence", goal.confidence.value_or(internal::kDefaultConfidence)},
            {"latency_ms", millisecondsOrNull(goal.latency)},
            {"cpu", orNull(goal.cpu)},
            {"ranking", kindsJson(rankingOf(goal))}}},
          {"rate", status.rate},
          {"error", orNull(status.error)},
          {"latency_ms", millisecondsOrNull(status.latency)},
          {"backlog_ms", millisecondsOrNull(status.backlog)},
          {"cpu", orNull(status.cpu)},
          {"missed", kindsJson(status.missed)},
          {"rows", status.rows},
          {"rows_missed", status.rowsMissed},
          {"reason", status.reason}};
}

Json componentJson(const internal::ExplainedComponent& component) {
  Json inputs = Json::array();
  for (const auto& [source, stream, grouping, fields] : component.inputs) {
    inputs.push_back({{"source", source}, {"stream", stream}, {"grouping", grouping}, {"fields", fields}});
  }
  return {{"name", component.id},
          {"kind", component.isSpout ? "spout" : "bolt"},
          {"executors", component.executors},
          {"tasks", component.tasks},
          {"inputs", std::move(inputs)},
          {"fields", component.fields}};
}

Json boundedJson(const Bounded& number) {
  return {{"estimate", number.estimate}, {"low", number.low}, {"high", number.high}};
}

Json summaryJson(const FieldSummary& summary) {
  Json hotKeys = Json::array();
  for (const auto& [key, count] : summary.hotKeys) {
    const std::string text = key.toJson();
    const Json value = Json::parse(text, nullptr, /*allow_exceptions=*/false);
    hotKeys.push_back({{"key", value.is_discarded() ? Json(text) : value}, {"count", boundedJson(count)}});
  }
  Json quantiles = Json::array();
  for (const auto& [rank, value] : summary.quantiles)
    quantiles.push_back({{"rank", rank}, {"value", boundedJson(value)}});
  return {{"field", summary.field},         {"tuples", summary.tuples},
          {"nulls", summary.nulls},         {"sampled", summary.isSampled},
          {"partial", summary.isPartial},   {"distinct", boundedJson(summary.distinct)},
          {"hot_keys", std::move(hotKeys)}, {"quantiles", std::move(quantiles)}};
}

}  // namespace

std::string listJson(const std::vector<TopologyReport>& topologies) {
  Json json = Json::array();
  for (const TopologyReport& topology : topologies) json.push_back(summary(topology));
  return dump(json);
}

std::string describeJson(const TopologyReport& topology) {
  Json json = summary(topology);
  json["checkpoints"] = checkpointsJson(topology);
  json["undone_change"] = orNull(topology.refusal);
  json["components"] = Json::array();
  for (const auto& component : topology.graph.components)
    json["components"].push_back(componentJson(topology, component));
  json["workers"] = Json::array();
  const std::vector<ExecutorView> executors = executorsOf(topology.graph);
  for (const auto& worker : topology.workers) json["workers"].push_back(workerJson(worker, executors));
  return dump(json);
}

std::string errorsJson(const std::vector<internal::ErrorReport>& errors) {
  Json json = Json::array();
  for (const internal::ErrorReport& error : errors) {
    json.push_back({{"time", utcText(error.time)},
                    {"host", error.worker.host},
                    {"port", error.worker.port},
                    {"component", orNull(error.component)},
                    {"message", error.message},
                    {"signal", orNull(error.signal)},
                    {"stack", error.stack}});
  }
  return dump(json);
}

std::string logLineJson(const internal::Address& worker, std::string_view line) {
  return dump({{"host", worker.host}, {"port", worker.port}, {"line", line}}, -1);
}

std::string peekedJson(const std::vector<internal::PeekedTuple>& tuples) {
  Json json = Json::array();
  for (const internal::PeekedTuple& tuple : tuples) {
    const Json values = Json::parse(tuple.json, nullptr, /*allow_exceptions=*/false);
    const bool isWhole = !tuple.isCut && !values.is_discarded();
    json.push_back({{"time", utcText(tuple.time)},
                    {"task", tuple.task},
                    {"stream", tuple.stream},
                    {"tuple", isWhole ? values : Json{}},
                    {"start", isWhole ? Json{} : Json(tuple.json)}});
  }
  return dump(json);
}

std::string logLevelsJson(const internal::LogLevels& levels) {
  Json json = Json::array();
  for (const auto& [logger, setting] : levels) {
    json.push_back({{"logger", logger},
                    {"level", nameOf(setting.level)},
                    {"until", orNull(setting.until ? utcText(*setting.until) : "")}});
  }
  return dump(json);
}

std::string topJson(std::string_view liveJson) {
  return dump(inSnakeCase(Json::parse(liveJson)));
}

std::string signInJson(const std::string& url, const std::string& token, const std::string& link) {
  return dump({{"url", url}, {"token", token}, {"link", link}});
}

std::string goalStatusJson(const GoalStatus& status) {
  return dump(statusJson(status));
}

std::string explanationJson(const internal::Explanation& explanation, const std::optional<GoalStatuses>& goals) {
  Json json{{"running", goals.has_value()},
            {"components", Json::array()},
            {"decisions", Json::array()},
            {"goals", Json::object()}};
  for (const auto& component : explanation.components) json["components"].push_back(componentJson(component));
  for (const auto& [component, subject, choice, reason] : explanation.decisions) {
    json["decisions"].push_back(
        {{"component", component}, {"subject", subject}, {"choice", choice}, {"reason", reason}});
  }
  for (const auto& [component, status] : goals.value_or(GoalStatuses{})) {
    json["goals"][component] = status ? statusJson(*status) : Json{};
  }
  return dump(json);
}

std::string summariesJson(const std::vector<FieldSummary>& summaries) {
  Json json = Json::array();
  for (const FieldSummary& one : summaries) json.push_back(summaryJson(one));
  return dump(json);
}

}  // namespace bora::cli
