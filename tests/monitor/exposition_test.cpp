#include <cmath>
#include <set>
#include <sstream>

#include "sampling-bolts/manager/notes.hpp"
#include "tests/cli/paths.hpp"
#include "tests/monitor/made_up.hpp"
#include "tests/support/process.hpp"
#include "tests/support/temp_dir.hpp"

namespace bora::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Exposition : public MadeUp {
 protected:
  /// With every kind of series.
  void hearAll(const std::vector<std::string>& ownNames) {
    assign(1, 2);
    WorkerReading reading = readingOf("a", {spoutAt(2), boltAt(2, {.busy = 1}), boltAt(2, {}, 2)});
    reading.executors[0].own.gauges = {{"lag", 1}, {"lag.bytes", 2}};
    reading.executors[1].watermark = now_;
    OwnMetrics& own = reading.executors[1].own;
    for (const std::string& name : ownNames) {
      own.counters[name] = 3;
      own.gauges[name] = std::nan("");
      own.histograms[name].add(-4);
    }
    reading.checkpoints = {.committed = 1, .lastId = 1};
    const Verdict verdict{.goal = {.error = 0.02, .latency = 1s, .cpu = 1}, .latency = 2s, .backlog = 1s, .cpu = 0.5};
    const TaskReport report{.lastRows = LastRows{.worstError = HUGE_VAL}, .verdict = verdict};
    reading.notes = {{"goal.report/count", 1, Topic<TaskReport>::encode(report)}};
    step(reading);
  }

  [[nodiscard]] std::string text() const { return store_.exposition(now_); }
};

void expectAcceptedByPromtool(const std::string& text) {
  Process promtool{{"promtool", "check", "metrics"}};
  promtool.write(text);
  promtool.closeInput();
  const ProcessResult result = promtool.wait();
  EXPECT_EQ(result.status, 0) << result.out << result.err;
}

TEST_F(Exposition, HasTheFigures) {
  hearAll({"seen"});
  const std::string all = text();
  for (
      const char* const line : {
          R"(bora_tuples_emitted_total{topology="words",component="lines",stream="default"} 200)",
          R"(bora_tuples_executed_total{topology="words",component="count",source="lines",stream="default"} 400)",
          R"(bora_complete_latency_seconds_bucket{topology="words",component="lines",stream="default",le="0.00390625"} 0)",
          R"(bora_complete_latency_seconds_bucket{topology="words",component="lines",stream="default",le="0.015625"} 200)",
          R"(bora_executor_time_seconds_total{topology="words",component="count",executor="1-1",state="busy"} 2)",
          R"(bora_component_bottleneck{topology="words",component="count"} 1)",
          R"(bora_goal_missed{topology="words",component="count",goal="latency"} 1)",
          R"(bora_goal_missed{topology="words",component="count",goal="cpu"} 0)",
          R"(bora_user_events_total{topology="words",component="count",name="seen"} 3)",
          R"(bora_worker_cpu_seconds_total{topology="words",worker="host:1"} 0.5)",
      }) {
    EXPECT_THAT(all, HasSubstr('\n' + std::string{line} + '\n'));
  }
}

TEST_F(Exposition, PassesPromtoolWhateverUsersNameTheirMetrics) {
  hearAll({"", "a\"} 1\nbora_leader 0\n#", "back\\", "\xff", "\xfe", "%FF", std::string{"\0\r", 2}, "größe"});
  expectAcceptedByPromtool(text());
  EXPECT_THAT(text(), HasSubstr(R"(name="größe")"));
  EXPECT_THAT(text(), Not(HasSubstr("\nbora_leader 0")));

  std::set<std::string> series;
  std::istringstream lines{text()};
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with('#')) continue;
    EXPECT_TRUE(series.insert(line.substr(0, line.rfind(' '))).second) << line;
  }
}

TEST_F(Exposition, HasNoNameThatTheManualLacks) {
  hearAll({"seen"});
  const std::string manual = readFile(paths().source + "/docs/metrics.md");
  const std::string_view start = "# TYPE bora_";
  int names = 0;
  std::istringstream lines{text()};
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with(start)) continue;
    const std::string name = line.substr(start.size(), line.rfind(' ') - start.size());
    EXPECT_NE(manual.find('`' + name + '`'), std::string::npos) << name;
    ++names;
  }
  EXPECT_GT(names, 60);
}

TEST_F(Exposition, OfAStandbySaysOnlyThat) {
  store_.follow({}, now_);
  expectAcceptedByPromtool(text());
  EXPECT_THAT(text(), testing::EndsWith("# TYPE bora_leader gauge\nbora_leader 0\n"));
}

TEST_F(Exposition, LeavesOutTheExecutorsOfALargeTopology) {
  assign(1, 1'000);
  run("a", 1, 1);
  EXPECT_THAT(text(), Not(HasSubstr("bora_executor_")));
  EXPECT_THAT(text(), HasSubstr("bora_tuples_executed_total"));
}

}  // namespace
}  // namespace bora::test
