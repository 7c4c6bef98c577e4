// A store that follows one made-up topology, "lines" into "count", with a clock that the test turns.
#pragma once

#include <gmock/gmock.h>

#include "monitor/metrics_store.hpp"

namespace bora::test {

using namespace std::chrono_literals;
using namespace internal;

/// What an executor does in each second of its life.
struct Pace {
  std::uint64_t tuples = 100;
  double busy = 0.1;
  double blocked = 0;
};

inline ExecutorReading executorAt(std::string component, int task, int seconds, const Pace& pace) {
  const auto share = [&](double part) { return std::chrono::round<std::chrono::nanoseconds>(part * seconds * 1.0s); };
  return {.component = std::move(component),
          .firstTask = task,
          .lastTask = task,
          .elapsed = share(1),
          .idle = share(1 - pace.busy - pace.blocked),
          .blocked = share(pace.blocked),
          .cpu = share(pace.busy / 2)};
}

/// Each tree takes 10 ms.
inline ExecutorReading spoutAt(int seconds, const Pace& pace = {}) {
  const std::uint64_t tuples = pace.tuples * static_cast<std::uint64_t>(seconds);
  ExecutorReading spout = executorAt("lines", 100, seconds, pace);
  spout.isSpout = true;
  spout.outputs = {{"lines", "default", "", {.emitted = tuples, .transferred = tuples, .acked = tuples}}};
  spout.outputs[0].latencies.complete.add(0.01, tuples);
  return spout;
}

/// All its busy time is in `execute`.
inline ExecutorReading boltAt(int seconds, const Pace& pace = {}, int task = 1) {
  const std::uint64_t tuples = pace.tuples * static_cast<std::uint64_t>(seconds);
  ExecutorReading bolt = executorAt("count", task, seconds, pace);
  bolt.inputs = {{"lines", "default", "fields", {.executed = tuples, .acked = tuples}}};
  bolt.inputs[0].latencies.execute.add(pace.busy / static_cast<double>(pace.tuples), tuples);
  bolt.executedByTask = {tuples};
  return bolt;
}

inline WorkerReading readingOf(std::string life, std::vector<ExecutorReading> executors, std::size_t index = 0) {
  const std::chrono::nanoseconds elapsed = executors.at(0).elapsed;
  return {.topologyId = "id",
          .index = index,
          .life = std::move(life),
          .pid = 7,
          .elapsed = elapsed,
          .cpu = elapsed / 4,
          .residentBytes = 1'000,
          .executors = std::move(executors)};
}

class MadeUp : public testing::Test {
 protected:
  MadeUp() {
    report_.graph.components = {{.id = "count", .sources = {1}, .rank = 1}, {.id = "lines", .isSpout = true}};
    assign(1, 1);
  }

  /// A new generation.
  void assign(std::uint16_t workers, int bolts) {
    ++report_.generation;
    report_.graph.components[0].executors = bolts;
    report_.workers.clear();
    for (std::uint16_t port = 1; port <= workers; ++port) {
      report_.workers.push_back({{{"supervisor", {"host", port}}, 0, {}}, WorkerState::Active});
    }
    follow();
  }

  void follow() { store_.follow({.leads = true, .topologies = {report_}}, now_); }
  void hear(const WorkerReading& reading) { store_.hear(reading, now_); }
  /// Hears it a second later.
  void step(const WorkerReading& reading) {
    now_ += 1s;
    hear(reading);
    follow();
  }
  void run(const std::string& life, int from, int to, const Pace& spout = {}, const Pace& bolt = {}) {
    for (int second = from; second <= to; ++second)
      step(readingOf(life, {spoutAt(second, spout), boltAt(second, bolt)}));
  }

  [[nodiscard]] LiveView view(Horizon horizon = Horizon::Now) const { return store_.view("id", horizon, now_).value(); }
  [[nodiscard]] ComponentView bolt(Horizon horizon = Horizon::Now) const { return view(horizon).components.at(1); }

  Moment now_{1'700'000'000s};
  TopologyReport report_{.name = "words", .id = "id", .status = "ACTIVE"};
  MetricsStore store_;
};

}  // namespace bora::test
