// What checkpoints mean for acks, callbacks and timers, under any guarantee.
#include "tests/checkpointing/support.hpp"

namespace bora::test {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

/// Notes how many tuples it had executed at each snapshot.
class Watched : public BasicBolt {
 public:
  struct Log {
    std::mutex mutex;
    std::map<CheckpointId, std::uint64_t> executedBy;
  };
  explicit Watched(Log& log) : log_(&log) {}
  void execute(const Tuple& /*in*/, BasicCollector& /*out*/) override { ++executed_; }
  void snapshot(const Checkpoint& checkpoint) override {
    const std::lock_guard lock{log_->mutex};
    log_->executedBy[checkpoint.id] = executed_;
  }

 private:
  Log* log_;
  std::uint64_t executed_ = 0;
};

/// Takes a tuple out of its tree.
void loosen(const Tuple& in, Collector& out) {
  out.emitValues(in);
  out.ack(in);
}

CheckpointId newestManifest(const TempDir& folder) {
  CheckpointId newest = 0;
  for (const auto& entry : std::filesystem::directory_iterator{folder.path() / "state"}) {
    const std::string name = entry.path().filename();
    if (name.starts_with("checkpoint-") && exists(entry.path() / "manifest")) {
      newest = std::max<CheckpointId>(newest, std::stoull(name.substr(name.find('-') + 1)));
    }
  }
  return newest;
}

TEST(Checkpoints, AnAckComesOnlyOnceItsTupleIsInACheckpointOnDisk) {
  constexpr std::uint64_t kCount = 500;
  for (const char* guarantee : {"at-least-once", "exactly-once"}) {
    const TempDir folder;
    Watched::Log log;
    std::set<MessageId> acked;
    const auto ack = [&](MessageId id) {
      const std::lock_guard lock{log.mutex};
      EXPECT_LT(id, log.executedBy[newestManifest(folder)]);
      EXPECT_TRUE(acked.insert(id).second);
    };
    const auto declare = [](OutputDeclarer& out) {
      out.declare({"n"});
      out.declareRewindable();
    };
    TopologyBuilder builder;
    builder.setSpout("numbers", ScriptedSpout{{.declare = declare, .next = countTo(kCount), .ack = ack}});
    builder.setBolt("watched", Watched{log}).shuffleGrouping("numbers");
    run(builder, durable(folder).set("topology.guarantee", guarantee).setMaxSpoutPending(2));
    EXPECT_EQ(acked.size(), kCount) << guarantee;
  }
}

TEST(Checkpoints, CompleteTreesNeitherCountAsPendingNorTimeOut) {
  const TempDir folder;
  std::atomic<int> ticks{0};
  TopologyBuilder builder;
  const auto next = [emit = countTo(1'000), &ticks, left = 1'000](SpoutCollector& out) mutable {
    if (left-- > 0 || ticks > 60) emit(out);
  };
  builder.setSpout("numbers", ScriptedSpout{{.next = next, .tick = [&] { ++ticks; }}}).setTickInterval(10ms);
  builder.setBolt("absorb", basicBolt()).shuffleGrouping("numbers");
  LocalCluster cluster{builder,
                       durable(folder, kNoPeriodicCheckpoints).setMaxSpoutPending(5).setMessageTimeoutSecs(0.5)};
  const TopologyStats stats = cluster.wait();
  EXPECT_EQ(stats.spouts.acked, 1'000);
  EXPECT_EQ(stats.spouts.failed, 0);
}

TEST(Checkpoints, TheLastOneHasTheProgressThatItsAcksMade) {
  struct ByAcks : Spout {
    void declareOutputFields(OutputDeclarer& out) override { out.declare({"n"}); }
    void open(TaskContext& context) override {
      if (!context.savedProgress().empty()) next = acked = std::stoull(context.savedProgress().at("acked"));
    }
    void nextTuple(SpoutCollector& out) override {
      if (next == 10) return out.finish();
      out.emitReliable(next, next);
      ++next;
    }
    void ack(MessageId /*id*/) override { ++acked; }
    void saveProgress(SplitProgress& changes) override { changes["acked"] = std::to_string(acked); }
    MessageId next = 0;
    MessageId acked = 0;
  };
  const TempDir folder;
  TopologyBuilder builder;
  builder.setSpout("numbers", ByAcks{});
  builder.setBolt("absorb", basicBolt()).shuffleGrouping("numbers");
  EXPECT_EQ(run(builder, durable(folder, kNoPeriodicCheckpoints)).spouts.emitted, 10);
  EXPECT_EQ(run(builder, durable(folder, kNoPeriodicCheckpoints)).spouts.emitted, 0);
}

TEST(Checkpoints, AFailedTrackedTupleReplaysOnlyItsTree) {
  const TempDir folder;
  TopologyBuilder builder;
  builder.setSpout("rows", ListSpout{{"n"}, {{1}, {2}, {3}}});
  const auto failOnce = [failed = false](const Tuple& in, BasicCollector&) mutable {
    if (in.get<int>(0) == 2 && !std::exchange(failed, true)) throw FailedException{};
  };
  builder.setBolt("flaky", basicBolt(failOnce)).shuffleGrouping("rows");
  const TopologyStats stats = run(builder, durable(folder));
  EXPECT_EQ(stats.spouts.emitted, 4);
  EXPECT_EQ(stats.rollbacks, 0);
}

TEST(Checkpoints, AFailedResultRollsBackUnderAtLeastOnceAndIsOnlyCountedUnderAtMostOnce) {
  for (const bool tracks : {true, false}) {
    const TempDir folder;
    Database database;
    std::atomic<bool> failed{false};
    const auto failOnce = [&](const Tuple& in, BasicCollector& out) {
      if (!failed.exchange(true)) throw FailedException{};
      out.emitValues(in);
    };
    TopologyBuilder builder;
    builder.setSpout("lanes", Lanes{{kKeys}});
    builder.setBolt("count", Count{false}).fieldsGrouping("lanes", {"key"});
    builder.setBolt("flaky", ScriptedBasicBolt{{.fields = {"key", "count"}, .execute = failOnce}})
        .shuffleGrouping("count");
    builder.setBolt("sink", DatabaseSink{database}).shuffleGrouping("flaky");
    EXPECT_EQ(run(builder, durable(folder).setNumAckers(tracks ? 1 : 0)).rollbacks, tracks ? 1 : 0);
    EXPECT_EQ(database.size(), tracks ? kKeys : kKeys - 1);
  }
}

TEST(Checkpoints, NoRollbackIsTriedThatWouldLoseASpoutsInput) {
  struct Pipe : ScriptedSpout {
    Pipe() : ScriptedSpout({.next = countTo(kEndless)}) {}
    [[nodiscard]] bool acksAwaitCheckpoint() const override { return false; }
  };
  for (const bool tracked : {true, false}) {
    const TempDir folder;
    TopologyBuilder builder;
    tracked ? builder.setSpout("pipe", Pipe{})
            : builder.setSpout("pipe", ScriptedSpout{{.next = [](SpoutCollector& out) { out.emit(1); }}});
    builder.setBolt("loosen", manualBolt(loosen)).shuffleGrouping("pipe");
    builder.setBolt("bad", basicBolt([](const Tuple&, BasicCollector&) { throw FailedException{}; }))
        .shuffleGrouping("loosen");
    EXPECT_THAT(failureOf(builder, durable(folder)), HasSubstr("cannot emit again what a rollback would undo"));
  }
}

TEST(Checkpoints, EmittingTheSameUnackedTuplesAgainIsNoProgress) {
  const TempDir folder;
  std::atomic<int> lives{0};
  // Each life emits one tuple, waits for checkpoints, and then emits the poison.
  struct Poisoner : Spout {
    explicit Poisoner(std::atomic<int>& counter) : lives(&counter) {}
    void declareOutputFields(OutputDeclarer& out) override { out.declare({"n"}); }
    void open(TaskContext& /*context*/) override { ++*lives; }
    void nextTuple(SpoutCollector& out) override {
      if (emitted == 0 || (emitted == 1 && commits > 2)) out.emitReliable(0, emitted++);
    }
    void commit(CheckpointId /*id*/) override { commits += emitted; }
    std::atomic<int>* lives;
    int emitted = 0;
    int commits = 0;
  };
  TopologyBuilder builder;
  builder.setSpout("poisoner", Poisoner{lives});
  const auto neverAck = [](const Tuple& in, Collector& out) { out.emitValues(in); };
  builder.setBolt("loosen", manualBolt(neverAck)).shuffleGrouping("poisoner");
  const auto failOnPoison = [](const Tuple& in, BasicCollector&) {
    if (in.get<int>(0) == 1) throw FailedException{};
  };
  builder.setBolt("bad", basicBolt(failOnPoison)).shuffleGrouping("loosen");
  LocalCluster cluster{builder, durable(folder).set("topology.max.replays", 1)};
  ASSERT_TRUE(eventually([&] { return cluster.waitFor(0s) || lives > 2; }));
  EXPECT_THAT(cluster.failure().value_or(""), HasSubstr("without progress"));
}

TEST(Checkpoints, WhatASpoutEmitsFromACommitComesBeforeTheNextBarrier) {
  struct Chained : Spout {
    explicit Chained(Watched::Log& emitted) : log(&emitted) {}
    void declareOutputFields(OutputDeclarer& out) override { out.declare({"n"}); }
    void nextTuple(SpoutCollector& out) override {
      kept = out;
      std::this_thread::sleep_for(20ms);  // so that the news of a commit and the next barrier come together
    }
    void commit(CheckpointId /*id*/) override {
      if (kept) kept->emit(++count);
    }
    void snapshot(const Checkpoint& checkpoint) override {
      const std::lock_guard lock{log->mutex};
      log->executedBy[checkpoint.id] = count;
    }
    Watched::Log* log;
    std::optional<SpoutCollector> kept;
    std::uint64_t count = 0;
  };
  const TempDir folder;
  Watched::Log emitted;
  Watched::Log executed;
  TopologyBuilder builder;
  builder.setSpout("chained", Chained{emitted});
  builder.setBolt("watched", Watched{executed}).shuffleGrouping("chained");
  LocalCluster cluster{builder, durable(folder)};
  ASSERT_TRUE(eventually([&] { return cluster.stats().checkpoints.committed >= 8; }));
  cluster.kill();
  cluster.wait();
  for (CheckpointId id = 1; id <= 8; ++id) EXPECT_EQ(executed.executedBy.at(id), emitted.executedBy.at(id));
}

TEST(Checkpoints, ARollbackDoesNotWaitForEverForATaskThatIsStuck) {
  const TempDir folder;
  Gate stuck;
  Gate entered;
  TopologyBuilder builder;
  builder.setSpout("lanes", Lanes{{1}});
  builder
      .setBolt("stuck", basicBolt([&](const Tuple&, BasicCollector&) {
                 entered.open();
                 stuck.pass();
               }))
      .shuffleGrouping("lanes");
  builder
      .setBolt("bad", basicBolt([&](const Tuple&, BasicCollector&) {
                 entered.pass();
                 throw FailedException{};
               }))
      .shuffleGrouping("lanes");
  const LocalCluster cluster{builder, exactlyOnce(folder).setMessageTimeoutSecs(0.02)};
  EXPECT_TRUE(eventually([&] { return cluster.failure().has_value(); }));
  EXPECT_THAT(cluster.failure().value_or(""), AllOf(HasSubstr("bolt 'bad'"), HasSubstr("stuck in a callback")));
  stuck.open();
}

TEST(Checkpoints, ASinkThatThrowsDelaysItsOutputAndLosesNone) {
  const TempDir folder;
  Database database;
  std::atomic<int> snapshots{0};
  std::atomic<int> commits{0};
  const DatabaseSink::Hooks hooks{.snapshot =
                                      [&](const Checkpoint&) {
                                        if (++snapshots == 1) throw Error{"full"};
                                      },
                                  .commit =
                                      [&](CheckpointId) {
                                        if (++commits == 2) throw Error{"away"};
                                      }};
  LocalCluster cluster{counting({INT64_MAX}, Count{true}, DatabaseSink{database, hooks}, 1), exactlyOnce(folder)};
  ASSERT_TRUE(eventually([&] { return commits > 2; }));
  cluster.suspend();
  const TopologyStats stats = cluster.wait();
  EXPECT_EQ(stats.checkpoints.failed, 1);
  EXPECT_EQ(stats.components.at("sink").errors, 1);
  EXPECT_EQ(stats.rollbacks, 0);
  EXPECT_EQ(database.size(), stats.spouts.emitted);
}

TEST(Checkpoints, ARunThatCannotTakeItsLastOneFails) {
  const TempDir folder;
  Database database;
  const DatabaseSink sink{database, {.snapshot = [](const Checkpoint&) { throw Error{"no room"}; }}};
  EXPECT_THAT(failureOf(counting({10}, Count{true}, sink), exactlyOnce(folder)),
              AllOf(HasSubstr("the run cannot end"), HasSubstr("bolt 'sink': no room")));
  EXPECT_EQ(database.size(), 0);
}

TEST(Checkpoints, WithoutThemASinkCommitsOnceAtTheEnd) {
  Database database;
  std::vector<std::string> calls;
  const DatabaseSink::Hooks hooks{
      .snapshot = [&](const Checkpoint& checkpoint) { calls.emplace_back(checkpoint.isLast ? "last" : "snapshot"); },
      .commit = [&](CheckpointId id) { calls.push_back("commit " + std::to_string(id)); }};
  run(counting({100}, Count{false}, DatabaseSink{database, hooks}, 1));
  EXPECT_THAT(calls, ElementsAre("commit 0", "last", "commit 1"));
  EXPECT_EQ(database.rows(), expectedCounts({100}, false));
}

TEST(Checkpoints, AFolderIsForOneRunAtATimeAndOneTopology) {
  const TempDir folder;
  Database database;
  const Config config = exactlyOnce(folder).set("topology.name", "first");
  {
    LocalCluster running{counting({INT64_MAX}, Count{false}, DatabaseSink{database}), config};
    EXPECT_THAT(failureOf(counting({1}, Count{false}, DatabaseSink{database}), config), HasSubstr("another run"));
    running.suspend();
    running.wait();
  }
  EXPECT_THAT(
      failureOf(counting({1}, Count{false}, DatabaseSink{database}), Config{config}.set("topology.name", "second")),
      HasSubstr("'first'"));

  TopologyBuilder smaller;
  smaller.setSpout("lanes", Lanes{{}});
  EXPECT_THAT(failureOf(smaller, config), HasSubstr("component 'count'"));
  EXPECT_EQ(failureOf(smaller, Config{config}.set("state.discard.unclaimed", true)), "(no error)");
}

TEST(Checkpoints, AnErrorNamesTheCheckpointHoweverLongItsPath) {
  const TempDir folder;
  Database database;
  const Config config = exactlyOnce(folder).set("state.dir", (folder.path() / std::string(250, 'x')).native());
  LocalCluster{counting({1}, Count{false}, DatabaseSink{database}), config}.wait();
  TopologyBuilder smaller;
  smaller.setSpout("lanes", Lanes{{}});
  EXPECT_THAT(failureOf(smaller, config), HasSubstr("xxx/checkpoint-"));
}

TEST(Checkpoints, TheWorkFoldersOfAKilledRunGoWithTheNext) {
  const TempDir folder;
  Database database;
  const std::filesystem::path work = folder.path() / "state" / "work";
  for (const char* left : {"task-70/db", "task-71.old/db", "task-tracker/db"}) create_directories(work / left);
  LocalCluster{counting({1}, Count{false}, DatabaseSink{database}), exactlyOnce(folder)}.wait();
  const std::vector<std::filesystem::path> kept(std::filesystem::directory_iterator{work}, {});
  EXPECT_THAT(kept, ElementsAre(work / "task-tracker"));
}

/// Sets a timer for each key: soon for key 0, and in the far future for the rest.
class Alarms : public BasicBolt {
 public:
  void declareOutputFields(OutputDeclarer& out) override { out.declare({"key"}); }
  void prepare(TaskContext& context) override { timers_ = context.state().timers("alarms"); }
  void execute(const Tuple& in, BasicCollector& /*out*/) override {
    const auto key = in.get<std::int64_t>("key");
    timers_.set(key,
                key == 0 ? Time{std::chrono::system_clock::now() + 5ms} : Time{std::chrono::years{200} - key * 1s});
  }
  void onTimer(const Timer& timer, BasicCollector& out) override {
    out.emit(timer.key.get<std::int64_t>());
    if (timer.key != Key{0}) timers_.set(timer.key, timer.time + 1ns);
  }
  void finish(BasicCollector& out) override { out.emit(-1); }

 private:
  Timers timers_;
};

TEST(Timers, WakeAnIdleBoltSurviveARestoreAndRunOutBeforeFinish) {
  const TempDir folder;
  const auto topology = [](const CaptureBolt& output, bool resumed) {
    const auto next = [left = resumed ? 0 : 4, resumed](SpoutCollector& out) mutable {
      if (left > 0) out.emit(--left);
      if (resumed) out.finish();
    };
    TopologyBuilder builder;
    builder.setSpout("keys", ScriptedSpout{{.fields = {"key"}, .next = next}});
    builder.setBolt("alarms", Alarms{}, resumed ? 1 : 3).fieldsGrouping("keys", {"key"});
    builder.setBolt("output", output).globalGrouping("alarms");
    return builder;
  };
  const CaptureBolt before;
  LocalCluster first{topology(before, false), durable(folder, kNoPeriodicCheckpoints)};
  ASSERT_TRUE(before.waitFor(1, kPatience));
  first.suspend();
  first.wait();
  EXPECT_EQ(before.rows(), (std::vector<Values>{{0}}));

  const CaptureBolt after;
  run(topology(after, true), durable(folder));
  EXPECT_EQ(after.rows(), (std::vector<Values>{{3}, {2}, {1}, {-1}}));
}

}  // namespace
}  // namespace bora::test
