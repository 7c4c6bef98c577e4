#include <thread>

#include "check.hpp"

namespace {

/// Emits 0 to 2, and replays what fails.
class Numbers : public bora::Spout, public bora::GatedSource {
 public:
  void declareOutputFields(bora::OutputDeclarer& out) override {
    out.declare({"n"});
    out.declareStream(bora::kDeadLetterStream, {"n"});
    out.declareRewindable();
  }
  void setGate(bora::SourceGateFactory) override {}
  void open(bora::TaskContext& context) override {
    replays_ = bora::Replays{context.config()};
    CHECK(context.savedProgress().empty() && !context.hasSubscribers(bora::kDeadLetterStream));
  }
  void nextTuple(bora::SpoutCollector& out) override {
    if (const std::optional<bora::Replays::Due> due = replays_.takeDue()) {
      CHECK(due->failures == 1 && !due->exhausted);
      out.emitReliableValues(due->id, {due->id});
    }
    if (replays_.waiting()) out.wakeAfter(replays_.untilNext());
    if (next_ == 3) {
      out.markIdle();
      return out.finish();
    }
    out.watermark(bora::Time{});
    out.at(bora::Time{1s}).unit(next_).emitReliable(next_, next_);
    ++next_;
  }
  void ack(bora::MessageId id) override { replays_.settled(id); }
  void fail(bora::MessageId id) override { replays_.failed(id); }
  void saveProgress(bora::SplitProgress& changes) override { changes["next"] = std::to_string(next_); }
  bool acksAwaitCheckpoint() const override { return false; }
  void tick() override {}
  void activate() override {}
  void deactivate() override {}
  void close() override {}

 private:
  std::uint64_t next_ = 0;
  bora::Replays replays_;
};

/// Fails its first input, and passes the others on in every way.
class Relay : public bora::Bolt {
 public:
  void declareOutputFields(bora::OutputDeclarer& out) override {
    const bora::Subscription& input = out.inputs().at(0);
    CHECK(input.stream.component == "numbers" && input.stream.name == bora::kDefaultStream && !input.stream.direct);
    CHECK(input.stream.positionOf("n") == 0 && input.groupedBy == input.stream.fields && input.partitionedBy);
    CHECK(!input.isBroadcast && !out.isBelowSampler());
    out.declare(out.inputFields());
    out.declareStream("side", {"n"});
    out.declareDirectStream("aimed", {"n"});
  }
  void prepare(bora::TaskContext& context) override {
    context_ = &context;
    CHECK(context.componentId() == "relay" && context.taskIndex() == 0 && context.taskCount() == 1);
    CHECK(context.tasksOf("relay") == std::vector<bora::TaskId>{context.taskId()} && context.inputs().size() == 1);
    CHECK(context.config().get<int>("my.key") == 7 && !context.isBelowSampler());
    const bora::Wiring wiring = context.wiring();
    CHECK(wiring.components.size() == 3 && std::ranges::any_of(wiring.edges, [](const bora::Wiring::Edge& edge) {
            return edge.subscriber == "relay" && edge.grouping == bora::Grouping::Fields && edge.keys == edge.stream.fields;
          }));
    context.log().debug("debug");
    context.log().info("info");
    context.log().warn("warn");
    context.log().error("error");
    context.metrics().gauge("level").set(2);
    context.metrics().histogram("sizes").record(3);
    context.board().post("topic", "note");
  }
  void execute(const bora::Tuple& in, bora::Collector& out) override {
    bora::Counter& seen = context_->metrics().counter("seen");
    seen.add();
    if (seen.value() == 1) {
      context_->reportError("the first fails");
      context_->reportLate(in);
      return out.fail(in);
    }
    CHECK(in.size() == 1 && in.fields().at(0) == "n" && in.positionOf("n") == 0 && !in.isNull(0) && !in.isNull("n"));
    CHECK(in.sourceComponent() == "numbers" && in.sourceStream() == "default" && in.weight() == 1);
    CHECK(in.sourceTask() == context_->tasksOf("numbers").at(0) && in.toJson().starts_with("{\"n\":"));
    CHECK(in.hasEventTime() == (in.eventTime() == bora::Time{1s}) && context_->watermark() <= bora::Time{1s});
    std::vector<bora::TaskId> receivers;
    const std::vector<bora::Tuple> kept{in};
    out.resetTimeout(in);
    out.anchored(in).emit(in.get<int>("n"));
    out.anchored(kept).stream("side").emitValues(in.values());
    out.stream("aimed").direct(context_->tasksOf("capture").at(0)).notingReceivers(receivers).emitValues(in);
    CHECK(receivers.size() == 1);
    std::thread{[&, async = bora::AsyncCollector{context_->asyncCollector()}] { async.ack(kept[0]); }}.join();
  }
  void tick(bora::Collector&) override {}
  void idle(bora::Collector&) override {}
  void onWatermark(bora::Time, bora::Collector&) override {}
  void flush(bora::Collector&) override {}
  void snapshot(const bora::Checkpoint& checkpoint) override { CHECK(checkpoint.isLast && checkpoint.id < 100); }
  void commit(bora::CheckpointId) override {}
  void finish(bora::Collector& out) override { out.emit(9); }
  void cleanup() override {}

 private:
  bora::TaskContext* context_ = nullptr;
};

void checkARun() {
  const bora::CaptureBolt capture;
  bora::TopologyBuilder builder;
  builder.setSpout("numbers", Numbers{}).setNumTasks(1).setTickInterval(1s).setIdleTimeout(1min);
  builder.setBolt("relay", [] { return std::make_unique<Relay>(); })
      .fieldsGrouping("numbers", {"n"})
      .addConfiguration("my.key", 7);
  builder.setBolt("capture", capture).shuffleGrouping("relay").allGrouping("relay", "side").directGrouping("relay", "aimed");

  bora::LocalCluster cluster{builder, bora::Config{}};
  const bora::TopologyStats stats = cluster.wait();
  CHECK(same(capture.rows(), {{0}, {0}, {0}, {1}, {1}, {1}, {2}, {2}, {2}, {9}}) && capture.waitFor(10, 0s));
  CHECK(stats.spouts.emitted == 4 && stats.spouts.acked == 3 && stats.spouts.failed == 1 && stats.spouts.timedOut == 0);
  const bora::ComponentStats& relay = stats.components.at("relay");
  CHECK(relay.executed == 4 && relay.errors == 1 && relay.late == 1 && relay.metrics.at("sizes.sum") == 3);
  bora::Counts twice = stats.spouts;
  CHECK((twice += stats.spouts).acked == 6 && stats.rollbacks == 0 && stats.elapsed > 0s && !cluster.failure());
  const bora::CheckpointStats saved = cluster.stats().checkpoints;
  CHECK(saved.committed + saved.failed + saved.lastId + saved.lastBytes == 0 && saved.lastTime == saved.longestTime);
  const bora::Note note = cluster.board().read("topic").at(0);
  CHECK(note.bytes == "note" && note.author != bora::Note::kOperator && note.age >= 0s);
  for (const bora::Load& load : cluster.board().loads()) {
    CHECK(!load.component.empty() && load.task > 0 && load.tuples <= 10);
    CHECK(load.elapsed + load.cpu + load.idle + load.blocked + load.queueDelay + load.age >= 0s);
  }
}

class ToTheFirst : public bora::CustomGrouping {
  void chooseTasks(const bora::Tuple&, const std::vector<bora::TaskId>& targets,
                   std::vector<bora::TaskId>& chosen) override {
    chosen.push_back(targets.front());
  }
};

void checkGroupings() {
  const bora::CaptureBolt capture;
  const auto last = [](const bora::Tuple&, const std::vector<bora::TaskId>& targets) { return targets.back(); };
  bora::TopologyBuilder builder;
  builder.setSpout("in", bora::ListSpout{{"n"}, {{1}}}).useIngestionTime();
  int bolts = 0;
  const auto bolt = [&] { return builder.setBolt("bolt" + std::to_string(++bolts), capture, 2); };
  bolt().shuffleGrouping("in", "default").setWatermarkDelay(1s);
  bolt().localOrShuffleGrouping("in");
  bolt().noneGrouping("in");
  bolt().globalGrouping("in", "default");
  bolt().fieldsGrouping("in", "default", {"n"});
  bolt().partialKeyGrouping("in", {"n"});
  bolt().partialKeyGrouping("in", "default", {"n"});
  bolt().customGrouping("in", ToTheFirst{});
  bolt().customGrouping("in", "default", last);
  bora::LocalCluster{builder}.wait();
  bora::Tuple kept;
  bora::AsyncCollector{}.ack(kept);
  kept = capture.tuples().at(0);
  CHECK(capture.tuples().size() == 9 && kept.hasEventTime());
}

void checkControl() {
  using Cluster = bora::LocalCluster;
  class Silent : public bora::Spout {
    void nextTuple(bora::SpoutCollector&) override {}
  };
  for (const auto end : {&Cluster::drain, &Cluster::suspend, &Cluster::kill}) {
    bora::TopologyBuilder builder;
    builder.setSpout("silent", Silent{});
    builder.setSpout("metrics", bora::MetricsSpout{100ms});
    Cluster cluster{builder};
    cluster.deactivate();
    cluster.activate();
    CHECK(!cluster.waitFor(1ms));
    (cluster.*end)();
    CHECK(cluster.waitFor(1min));
  }

  class Stubborn : public bora::BasicBolt {
    void declareOutputFields(bora::OutputDeclarer& out) override { out.declare({"n"}); }
    void prepare(bora::TaskContext& context) override { context.escalate("no"); }
    void execute(const bora::Tuple&, bora::BasicCollector&) override { throw bora::FailedException{}; }
  };
  CHECK(throws<bora::Error>([] { bora::runBolt(Stubborn{}, {"n"}, {{1}}, bora::Config{}); }));
}

class Keeper : public bora::BasicBolt {
 public:
  void declareOutputFields(bora::OutputDeclarer& out) override { out.declare({"key", "sum"}); }
  void prepare(bora::TaskContext& context) override {
    bora::State& state = context.state();
    CHECK(!state.isDurable() && state.runId().size() == 32 && state.keyFields().empty());
    values_ = state.value<int>("values", bora::StateOptions{.expireAfter = 1h});
    lists_ = state.list<int>("lists");
    maps_ = state.map<std::string, int>("maps");
    timers_ = state.timers("timers", bora::TimeDomain::Event);
    items_ = state.byTask<int>("items");
    rule_ = state.broadcast<int>("rule");
  }
  void execute(const bora::Tuple& in, bora::BasicCollector&) override {
    const auto key = in.get<std::string_view>(0);
    ++values_[key];
    lists_.add(key, 10);
    maps_.put(key, "name", 100);
    items_->push_back(*rule_ = 1000);
    timers_.set(key, bora::Time{1s});
    timers_.set({key, 2}, bora::Time{2s});
    timers_.cancel({key, 2}, bora::Time{2s});
  }
  void onTimer(const bora::Timer& timer, bora::BasicCollector& out) override {
    CHECK(timer.name == "timers" && timer.time == bora::Time{1s} && lists_.get(timer.key).size() == 2);
    int sum = *values_.find(timer.key) + maps_.get(timer.key, "name").value() + items_->back();
    lists_.forEach(timer.key, [&](int item) { sum += item; });
    maps_.forEach(timer.key, [&](std::string, int item) { sum += item; });
    out.emit(timer.key.get<std::string>(), sum);
    maps_.erase(timer.key, "name");
    maps_.forEachKey([&](const bora::Key& key) { maps_.clear(key); });
    lists_.forEachKey([&](const bora::Key& key) { lists_.clear(key); });
    values_.forEach([&](const bora::Key& key, int) { values_.erase(key); });
  }

 private:
  bora::ValueState<int> values_;
  bora::ListState<int> lists_;
  bora::MapState<std::string, int> maps_;
  bora::Timers timers_;
  bora::TaskState<std::vector<int>> items_;
  bora::TaskState<int> rule_;
};

}  // namespace

void checkComponents() {
  checkARun();
  checkGroupings();
  checkControl();
  CHECK(bora::runBolt(Keeper{}, {"key"}, {{"a"}, {"a"}}).at(0).values() == bora::Values{"a", 1222});
}
