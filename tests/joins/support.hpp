// Scripts of events with their watermarks, and ways to run them: plainly, or through kills and changes of task count.
#pragma once

#include <random>

#include <bora/state.hpp>
#include <bora/windows.hpp>

#include "tests/checkpointing/support.hpp"

namespace bora::test {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;
using Rows = std::multiset<std::string>;

struct Event {
  bool isLeft = true;
  std::optional<std::int64_t> key;
  std::int64_t id = 0;
  Time time;
  /// What the spout has promised when it emits this.
  Time watermark = Time::min();
};
using Events = std::vector<Event>;

/// Times are whole `unit`s on both sides of the epoch, so that many fall on a bound. Events are up to 8 units out of
/// order, and the watermark trails by `delay` of them.
inline Events randomEvents(std::mt19937& random, std::int64_t count, nanoseconds unit, int delay) {
  Events events;
  Time clock{-40 * unit};
  const auto keys = 1 + random() % 9;
  for (std::int64_t id = 0; id < count; ++id) {
    clock += unit * (random() % 40 == 0 ? 25 : static_cast<int>(random() % 3 / 2));
    Event event{random() % 2 == 0, random() % keys, id, clock - unit * static_cast<int>(random() % 9),
                clock - unit * delay};
    if (random() % 15 == 0) event.key.reset();
    events.push_back(event);
  }
  return events;
}

inline std::string rowOf(std::string_view stream, const Values& values, Time time) {
  std::string row{stream};
  for (const Value& value : values) row += " " + value.toJson();
  return row + " at " + Value{time}.toJson();
}

struct Pace {
  std::int64_t mostPerCheckpoint = INT64_MAX;
  /// Given after the last event, in place of finishing.
  std::optional<Time> lastWatermark{};
};

/// Emits (key, id) on "left" and (ref, id) on "right". Events are in four lanes, which tasks share.
class EventSpout : public Spout {
 public:
  explicit EventSpout(Events events, Pace pace = {}) : events_(std::move(events)), pace_(pace) {}

  void declareOutputFields(OutputDeclarer& out) override {
    out.declareStream("left", {"key", "id"});
    out.declareStream("right", {"ref", "id"});
    out.declareRewindable();
  }
  void open(TaskContext& context) override {
    for (int lane = context.taskIndex(); lane < kLanes; lane += context.taskCount()) {
      const auto saved = context.savedProgress().find(std::to_string(lane));
      next_.insert(saved == context.savedProgress().end() ? lane : std::stoll(saved->second));
    }
  }
  void nextTuple(SpoutCollector& out) override {
    const std::int64_t next = *next_.begin();
    if (next >= std::ssize(events_)) return pace_.lastWatermark ? out.watermark(*pace_.lastWatermark) : out.finish();
    if (++sinceCheckpoint_ > pace_.mostPerCheckpoint) return;
    const Event& event = events_[static_cast<std::size_t>(next)];
    out.watermark(event.watermark);
    out.stream(event.isLeft ? "left" : "right").at(event.time).emit(event.key, event.id);
    next_.erase(next);
    next_.insert(next + kLanes);
  }
  void saveProgress(SplitProgress& changes) override {
    for (const std::int64_t next : next_) changes[std::to_string(next % kLanes)] = std::to_string(next);
    sinceCheckpoint_ = 0;
  }

 private:
  static constexpr int kLanes = 4;

  Events events_;
  Pace pace_;
  std::set<std::int64_t> next_;
  std::int64_t sinceCheckpoint_ = 0;
};

struct Outcome {
  /// Set when a run stops.
  Rows rows;
  std::atomic<int> commits{0};
  std::atomic<Time> watermark{Time::min()};
};

/// Keeps its rows in managed state, so they roll back with the rest. A result that is late here is marked so.
class RowSink : public BasicBolt {
 public:
  explicit RowSink(Outcome& outcome) : outcome_(&outcome) {}

  void prepare(TaskContext& context) override {
    context_ = &context;
    rows_ = context.state().byTask<std::string>("rows");
  }
  void execute(const Tuple& in, BasicCollector& /*out*/) override {
    const bool isLate = in.sourceStream() == kDefaultStream && in.eventTime() < context_->watermark();
    rows_->push_back(rowOf(isLate ? "late below" : in.sourceStream(), in.values(), in.eventTime()));
  }
  void onWatermark(Time watermark, BasicCollector& /*out*/) override { outcome_->watermark = watermark; }
  void commit(CheckpointId /*id*/) override { ++outcome_->commits; }
  void cleanup() override { outcome_->rows = {rows_->begin(), rows_->end()}; }

 private:
  Outcome* outcome_;
  TaskContext* context_ = nullptr;
  TaskState<std::vector<std::string>> rows_;
};

inline Config& onStore(Config& config, bool isRocks) {
  // A cache this small sends most objects through their codecs.
  return config.set("topology.state.provider", isRocks ? "rocksdb" : "memory").set("state.cache.bytes", 4'096);
}

/// Each checkpoint waits for the disk, so there are few.
inline constexpr int kKills = 2;

/// Slow enough to be killed on the way. Only the last life finishes, so even a late kill finds a run to end.
inline Pace paceOf(int life) {
  return life < kKills ? Pace{25, Time::min()} : Pace{};
}

/// Runs under exactly-once until it finishes, and kills it twice after a checkpoint or two. `build` gets the number of
/// the life, for `paceOf`. If `swapsStores`, the second life is on RocksDB.
inline Rows runThroughKills(bool swapsStores, const std::function<TopologyBuilder(int life, Outcome&)>& build) {
  const TempDir folder;
  for (int life = 0;; ++life) {
    Outcome outcome;
    Config config = exactlyOnce(folder);
    const bool isLast = life == kKills;
    {
      LocalCluster cluster{build(life, outcome), onStore(config, swapsStores && life == 1)};
      EXPECT_TRUE(eventually([&] { return cluster.waitFor(0s) || (!isLast && outcome.commits >= 3 - life); }));
      EXPECT_EQ(cluster.waitFor(0s), isLast);
      EXPECT_EQ(cluster.failure(), std::nullopt);
    }
    if (isLast || testing::Test::HasFailure()) return outcome.rows;
  }
}

inline testing::AssertionResult sameRows(const Rows& actual, const Rows& expected) {
  if (actual == expected) return testing::AssertionSuccess();
  const auto firstOnlyIn = [](const Rows& these, const Rows& those) {
    std::vector<std::string> only;
    std::ranges::set_difference(these, those, std::back_inserter(only));
    return std::to_string(only.size()) + (only.empty() ? "" : ", such as " + only.front());
  };
  return testing::AssertionFailure() << "of " << expected.size() << " rows, missing: " << firstOnlyIn(expected, actual)
                                     << "; unexpected: " << firstOnlyIn(actual, expected);
}

/// Every window of the shape that holds `time`, found by counting from the epoch.
inline std::vector<Window> naiveWindows(const Sliding& shape, Time time) {
  std::vector<Window> windows;
  Time start{shape.offset};
  while (start + shape.size > time) start -= shape.slide;
  for (; start <= time; start += shape.slide) {
    if (time < start + shape.size) windows.push_back({start, start + shape.size});
  }
  return windows;
}

}  // namespace bora::test
