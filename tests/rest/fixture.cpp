#include "tests/rest/fixture.hpp"

#include <ranges>

namespace bora::test {
namespace {

using namespace internal;
using namespace std::chrono_literals;

std::string waitText(Operations::Wait wait) {
  return wait ? " within " + std::to_string(wait->count()) + " ms" : "";
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (const auto part : std::views::split(text, separator)) parts.emplace_back(part.begin(), part.end());
  return parts;
}

Json parsedSuccess(const HttpResponse& response) {
  EXPECT_EQ(response.status, 200) << response.body;
  EXPECT_EQ(response.contentType, "application/json");
  return Json::parse(response.body);
}

Distribution allOf(double seconds, std::uint64_t times) {
  Distribution values;
  values.add(seconds, times);
  return values;
}

ExecutorReading spoutReading(std::uint64_t times) {
  return {
      .component = "lines",
      .isSpout = true,
      .firstTask = 1,
      .lastTask = 1,
      .outputs =
          {{.component = "lines",
            .stream = "default",
            .traffic = {.emitted = 100 * times, .transferred = 100 * times, .acked = 90 * times, .failed = 10 * times},
            .latencies = {.complete = allOf(0.25, 90 * times)}}},
      .own = {.gauges = {{"lag", 42}}}};
}

ExecutorReading boltReading(int firstTask, std::uint64_t times) {
  return {.component = "split it",
          .firstTask = firstTask,
          .lastTask = firstTask + 1,
          .inputs = {{.component = "lines",
                      .stream = "default",
                      .grouping = "localOrShuffle",
                      .traffic = {.executed = 50 * times, .acked = 45 * times, .failed = 5 * times},
                      .latencies = {.execute = allOf(0.02, 50 * times), .process = allOf(0.03, 45 * times)}}},
          .outputs = {{.component = "split it",
                       .stream = "2 words",
                       .traffic = {.emitted = 300 * times, .transferred = 600 * times}}}};
}

DaemonFacts startedBefore(Moment now, std::chrono::hours span) {
  return {"1.2.3", std::chrono::floor<std::chrono::seconds>(now) - span};
}

TopologyReport words(Moment now) {
  return {
      .name = "words",
      .id = "id1",
      .status = "ACTIVE",
      .submittedAt = std::chrono::floor<std::chrono::seconds>(now) - 1h,
      .graph = {.components =
                    {{.id = "lines", .isSpout = true},
                     {.id = "split it", .executors = 2, .fixedTasks = true, .maxTasks = 4, .sources = {0}, .rank = 1}},
                .fingerprint = "f",
                .workers = 2},
      .workers = {{{{"s1", {"one", 6700}}, 1, {0, 1}}, WorkerState::Active, 100},
                  {{{"s2", {"two", 6701}}, 1, {2}}, WorkerState::Active, 101}}};
}

}  // namespace

void RecordingOperations::note(std::string call) {
  trouble();
  calls.push_back(std::move(call));
}

void RecordingOperations::setActive(const TopologyReport& topology, bool active) {
  note((active ? "activate " : "deactivate ") + topology.name);
}

void RecordingOperations::rebalance(const TopologyReport& topology, const Scale& scale, Wait wait) {
  std::string call = "rebalance " + topology.name;
  if (scale.workers) call += " on " + std::to_string(*scale.workers);
  for (const auto& [id, executors] : scale.executors) call += ' ' + id + '=' + std::to_string(executors);
  note(call + waitText(wait));
}

void RecordingOperations::kill(const TopologyReport& topology, Wait wait) {
  note("kill " + topology.name + waitText(wait));
}

std::vector<ErrorReport> RecordingOperations::errors(const TopologyReport& topology) {
  note("errors of " + topology.name);
  return reports;
}

Page<LogPiece> RecordingOperations::logs(const TopologyReport& topology, const std::string& cursor) {
  note("logs of " + topology.name);
  return {pieces, "after " + cursor};
}

Page<PeekedTuple> RecordingOperations::peek(const TopologyReport& topology, const std::string& component,
                                            const std::string& stream, const std::string& cursor) {
  note("peek at " + topology.name + '/' + component + '/' + stream);
  return {tuples, "after " + cursor};
}

void RecordingOperations::setLogLevels(const TopologyReport& topology, const LogLevels& changed) {
  note("log levels of " + topology.name);
  levels = changed;
}

RestTest::RestTest()
    : overview{
          .leads = true,
          .cluster = {.nimbuses = {{"first", 6627}, {"second", 6627}},
                      .supervisors =
                          {{"s1", {"one", 6628}, {6700, 6701, 6702}, {"id1"}, startedBefore(start, 2h), {1U << 30U, 4}},
                           {"s2", {"two", 6628}, {6700, 6701}, {"id1"}}},
                      .freeSlots = 3},
          .topologies = {words(start)},
          .candidates = {{{"first", 6627}, startedBefore(start, 3h)}, {{"second", 6627}, startedBefore(start, 4h)}},
          .codeCopies = {{"id1", 2}}} {
  follow();
  for (const std::size_t worker : {0U, 1U}) {
    store.hear(reading(worker, 1), start - 2s);
    store.hear(reading(worker, 2), start);
  }
}

WorkerReading RestTest::reading(std::size_t worker, std::uint64_t times) {
  WorkerReading reading{.topologyId = "id1",
                        .index = worker,
                        .life = std::to_string(worker),
                        .pid = 100 + static_cast<int>(worker),
                        .elapsed = 3'596s + 2s * static_cast<int>(times),
                        .residentBytes = 64U << 20U,
                        .executors = {boltReading(worker == 0 ? 2 : 4, times)}};
  if (worker == 0) reading.executors.push_back(spoutReading(times));
  for (ExecutorReading& executor : reading.executors) executor.elapsed = reading.elapsed;
  return reading;
}

HttpResponse RestTest::send(const std::string& method, std::string_view target, const std::string& body) const {
  const std::vector<std::string> parts = split(target.substr(1), '?');
  HttpRequest request{.method = method, .path = split(parts.at(0), '/'), .body = body, .isAdmin = isAdmin};
  for (const std::string& pair : split(parts.size() > 1 ? parts[1] : "", '&')) {
    request.query[pair.substr(0, pair.find('='))] = pair.substr(pair.find('=') + 1);
  }
  return handler_(request);
}

Json RestTest::get(std::string_view target) const {
  return parsedSuccess(send("GET", target));
}

Json RestTest::post(std::string_view target, const std::string& body) const {
  return parsedSuccess(send("POST", target, body));
}

testing::AssertionResult isRefusal(const HttpResponse& response, int status, std::string_view words) {
  const Json body = Json::parse(response.body);
  if (response.status == status && body.value("error", "").starts_with(std::to_string(status) + ' ') &&
      body.value("errorMessage", "").find(words) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << response.status << ' ' << response.body;
}

}  // namespace bora::test
