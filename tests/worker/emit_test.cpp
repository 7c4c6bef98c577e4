// Streams, envelopes, mistakes in `emit`, and emitting from other threads.
#include <future>
#include <random>
#include <set>

#include "tests/support/scripted.hpp"

namespace bora::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

std::string failureOfBolt(Callback<const Tuple&, Collector&> execute, const Config& config = {}) {
  return errorOf([&] { runBolt(manualBolt(std::move(execute)), {"n"}, {{1}}, config); });
}

TEST(Emit, NamedStreamsReachTheirOwnSubscribers) {
  const CaptureBolt even;
  const CaptureBolt odd;
  const auto declare = [](OutputDeclarer& out) {
    out.declareStream("odd", {"n", "half"});
    out.declare({"n"});
  };
  const auto split = [](const Tuple& in, BasicCollector& out) {
    const int n = in.get<int>(0);
    n % 2 == 0 ? out.emit(n) : out.stream("odd").emitValues({n, n / 2.0});
  };
  TopologyBuilder builder;
  builder.setSpout("spout", numbers(4));
  builder.setBolt("split", ScriptedBasicBolt{{.declare = declare, .execute = split}}).shuffleGrouping("spout");
  builder.setBolt("even", even).shuffleGrouping("split");
  builder.setBolt("odd", odd).shuffleGrouping("split", "odd");
  run(builder);
  EXPECT_THAT(even.rows(), ElementsAre(Values{0}, Values{2}));
  EXPECT_THAT(odd.rows(), ElementsAre(Values{1, 0.5}, Values{3, 1.5}));
  EXPECT_EQ(odd.tuples().at(0).sourceStream(), "odd");
}

TEST(Emit, ATaskCanSeeTheWiringAndWhoGetsATuple) {
  Wiring wiring;
  std::vector<TaskId> expected;
  std::vector<TaskId> receivers;
  const auto prepare = [&](TaskContext& context) {
    wiring = context.wiring();
    expected = context.tasksOf("all");
    expected.push_back(context.tasksOf("keyed").at(0));
  };
  const auto declare = [](OutputDeclarer& out) { out.declare({"n"}); };
  const auto execute = [&](const Tuple& in, BasicCollector& out) { out.notingReceivers(receivers).emitValues(in); };
  TopologyBuilder builder;
  builder.setSpout("spout", numbers(1));
  builder.setBolt("relay", ScriptedBasicBolt{{.declare = declare, .prepare = prepare, .execute = execute}})
      .shuffleGrouping("spout");
  builder.setBolt("all", CaptureBolt{}, 3).allGrouping("relay");
  builder.setBolt("keyed", CaptureBolt{}).fieldsGrouping("relay", {"n"});
  run(builder);

  EXPECT_THAT(receivers, testing::UnorderedElementsAreArray(expected));
  EXPECT_THAT(wiring.components, ElementsAre("all", "keyed", "relay", "spout"));
  ASSERT_EQ(wiring.edges.size(), 3U);
  const Wiring::Edge& edge = wiring.edges[1];
  EXPECT_EQ(edge.stream.component + ">" + edge.subscriber, "relay>keyed");
  EXPECT_EQ(edge.grouping, Grouping::Fields);
  EXPECT_THAT(edge.keys, ElementsAre("n"));
}

/// What came of 3,000 inputs, of which every 97th fails halfway through its random words.
struct SplitOutcome {
  std::multiset<std::pair<TaskId, std::string>> arrivals;
  std::set<MessageId> acked;
  std::set<MessageId> failed;
};

SplitOutcome splitIntoWords(const Config& config, bool takesLongPath) {
  SplitOutcome outcome;
  std::mutex mutex;
  const auto split = [&](const Tuple& in, BasicCollector& out) {
    std::minstd_rand random{1 + in.get<unsigned>(0)};
    for (auto left = random() % 6; left > 0; --left) {
      std::string word(random() % 50 == 0 ? 300 : random() % 20, ' ');
      for (char& letter : word) letter = static_cast<char>('a' + random() % 26);
      std::vector<TaskId> receivers;
      takesLongPath ? out.notingReceivers(receivers).emit(word) : out.emit(word);
    }
    if (in.get<int>(0) % 97 == 0) throw std::runtime_error{"unlucky"};
  };
  static thread_local TaskId receiver = 0;
  const auto note = [&](const Tuple& in, BasicCollector& /*out*/) {
    const std::lock_guard lock{mutex};
    outcome.arrivals.emplace(receiver, in.get<std::string>(0));
  };
  TopologyBuilder builder;
  builder.setSpout("spout", ScriptedSpout{{.next = countTo(3'000),
                                           .ack = [&](MessageId id) { outcome.acked.insert(id); },
                                           .fail = [&](MessageId id) { outcome.failed.insert(id); }}});
  builder.setBolt("split", basicBolt(split)).shuffleGrouping("spout");
  const auto prepare = [](TaskContext& context) { receiver = context.taskId(); };
  builder.setBolt("note", ScriptedBasicBolt{{.prepare = prepare, .execute = note}}, 3).fieldsGrouping("split", {"n"});
  const TopologyStats stats = run(builder, config);
  EXPECT_EQ(stats.components.at("split").executed, 3'000U);
  EXPECT_EQ(stats.components.at("split").failed, 31U);
  EXPECT_EQ(stats.components.at("split").emitted, outcome.arrivals.size());
  EXPECT_EQ(stats.components.at("note").acked, outcome.arrivals.size());
  return outcome;
}

TEST(Emit, TheShortPathGivesWhatTheLongOneDoes) {
  for (const bool tracks : {true, false}) {
    const Config config = tracks ? Config{} : Config{}.setNumAckers(0);
    const SplitOutcome plain = splitIntoWords(config, false);
    const SplitOutcome noted = splitIntoWords(config, true);
    EXPECT_TRUE(plain.arrivals == noted.arrivals);
    EXPECT_TRUE(plain.acked == noted.acked);
    EXPECT_EQ(plain.failed, noted.failed);
    EXPECT_EQ(plain.failed.size(), tracks ? 31U : 0U);
    EXPECT_EQ(plain.acked.size() + plain.failed.size(), 3'000U);
  }
}

TEST(Emit, TheShortPathRefusesWhatTheLongOneDoes) {
  const auto failure = [](Callback<const Tuple&, BasicCollector&> execute) {
    const Config config = Config{}.set("topology.max.tuple.bytes", 1'024);
    return errorOf([&] { runBolt(basicBolt(std::move(execute)), {"n"}, {{1}}, config); });
  };
  EXPECT_THAT(failure([](auto&, auto& out) { out.emit(1, 2); }), HasSubstr("emitted 2 values"));
  EXPECT_THAT(failure([](auto&, auto& out) { out.emit(std::string(1'024, 'x')); }), HasSubstr("over the size limit"));
  EXPECT_THAT(failure([](auto&, auto& out) { std::jthread{[&] { out.emit(1); }}; }), HasSubstr("from another thread"));
}

TEST(Emit, MistakesStopTheRunWithOneSentence) {
  for (const Config& config : {Config{}, Config{}.setNumAckers(0)}) {
    EXPECT_EQ(failureOfBolt([](auto&, auto& out) { out.emit(1, 2); }, config),
              "bolt 'bolt': emitted 2 values on stream 'default', which has 1 field (n)");
    EXPECT_EQ(failureOfBolt([](auto&, auto& out) { out.stream("defaults").emit(1); }, config),
              "bolt 'bolt': 'bolt' declares no stream 'defaults'; did you mean 'default'?");
    EXPECT_THAT(failureOfBolt([](auto&, auto& out) { out.direct(1).emit(1); }, config), HasSubstr("is not direct"));
    EXPECT_THAT(failureOfBolt([](auto&, auto& out) { out.weight(0).emit(1); }, config),
                HasSubstr("finite and positive"));
  }
}

TEST(Emit, ATupleMayHaveSixteenMebibytes) {
  constexpr std::size_t kLargestText = (std::size_t{16} << 20U) - 5;
  const std::string text(kLargestText, 'x');
  EXPECT_TRUE(runBolt(relay(), {"n"}, {{text}}).at(0).get<std::string_view>(0) == text);
  EXPECT_THAT(failureOfBolt([&](auto&, auto& out) { out.emit(text + 'x'); }),
              HasSubstr("a tuple of 16777217 bytes, over the size limit of 16777216"));
}

TEST(Emit, DebuggingLetsThroughWhatItCannotPrint) {
  Value deep;
  for (int depth = 0; depth <= kMaxValueDepth; ++depth) deep = Value{std::array{deep}};
  const std::vector<Tuple> relayed = runBolt(relay(), {"n"}, {Values(1, deep)}, Config{}.setDebug(true));
  EXPECT_TRUE(relayed.at(0).get<Value>(0) == deep);
}

TEST(Emit, ACaptureCanBeWaitedForWithoutLimit) {
  const CaptureBolt capture;
  TopologyBuilder builder;
  builder.setSpout("spout", numbers(10'000));
  builder.setBolt("capture", capture).shuffleGrouping("spout");
  const LocalCluster cluster{builder};
  EXPECT_TRUE(capture.waitFor(10'000, std::chrono::nanoseconds::max()));
}

TEST(Emit, TimeAndWeightAreInheritedAnchoredOrNot) {
  const CaptureBolt capture;
  const auto source = [](SpoutCollector& out) {
    out.at(Time{5s}).weight(4).emitReliable(0, 0);
    out.finish();
  };
  const auto execute = [](const Tuple& in, Collector& out) {
    out.emit(0);
    out.anchored(in).at(Time{6s}).emit(1);
    out.weight(8).anchored(in).emit(2);
    out.ack(in);
  };
  TopologyBuilder builder;
  builder.setSpout("spout", ScriptedSpout{{.next = source}});
  builder.setBolt("bolt", ScriptedBolt{{.execute = execute, .finish = [](Collector& out) { out.emit(3); }}})
      .shuffleGrouping("spout");
  builder.setBolt("capture", capture).shuffleGrouping("bolt");
  run(builder);
  std::vector<std::tuple<bool, Time, double>> seen;
  for (const Tuple& tuple : capture.tuples())
    seen.emplace_back(tuple.hasEventTime(), tuple.eventTime(), tuple.weight());
  EXPECT_TRUE(seen ==
              (decltype(seen){{true, Time{5s}, 4}, {true, Time{6s}, 4}, {true, Time{5s}, 8}, {false, Time{}, 1}}));
}

TEST(Emit, AReplayHasTheUnitsOfItsFirstAttempt) {
  std::vector<Lineage> seen;
  const auto twins = [](const Tuple& in, BasicCollector& out) {
    out.emitValues(in);
    out.emitValues(in);
  };
  const auto failSecond = [&](const Tuple& in, BasicCollector&) {
    seen.push_back(in.lineage());
    if (seen.size() == 2) throw FailedException{};
  };
  TopologyBuilder builder;
  builder.setSpout("spout", ListSpout{{"n"}, {{1}}});
  builder.setBolt("twins", basicBolt(twins), 2).shuffleGrouping("spout");
  builder.setBolt("sampler", ScriptedBasicBolt{{.declare = &OutputDeclarer::declareSampler, .execute = failSecond}})
      .globalGrouping("twins");
  run(builder);
  ASSERT_EQ(seen.size(), 4U);
  EXPECT_NE(seen[0].unit, seen[1].unit);
  EXPECT_EQ(seen[0].unit, seen[2].unit);
  EXPECT_EQ(seen[1].unit, seen[3].unit);
  EXPECT_FALSE(seen[1].replayed);
  EXPECT_TRUE(seen[2].replayed);
}

TEST(Emit, WeightedTuplesGetUnitsOfTheirOwnWithNoSamplerDeclared) {
  const auto weigh = [](const Tuple& in, BasicCollector& out) { out.weight(2).emitValues(in); };
  const std::vector<Tuple> weighted = runBolt(basicBolt(weigh), {"n"}, {{1}, {1}});
  EXPECT_NE(weighted.at(0).lineage().unit, weighted.at(1).lineage().unit);
}

/// Hands each input to a thread, which emits it many times and acks it.
class Offloading : public Bolt {
 public:
  static constexpr int kCopies = 500;

  void declareOutputFields(OutputDeclarer& out) override { out.declare({"n", "text"}); }
  void prepare(TaskContext& context) override { async_ = context.asyncCollector(); }
  void execute(const Tuple& in, Collector& out) override {
    out.anchored(in).emit(-1, "-1");
    threads_.emplace_back([in, async = async_] {
      for (int copy = 0; copy < kCopies; ++copy) {
        const int n = in.get<int>(0) * kCopies + copy;
        async.anchored(in).emit(n, std::to_string(n));
      }
      async.ack(in);
    });
  }

 private:
  AsyncCollector async_;
  std::vector<std::jthread> threads_;
};

TEST(Emit, TheAsyncCollectorIsSafeFromManyThreadsAndIsWaitedFor) {
  for (const int ackers : {0, 1}) {
    std::set<int> intact;
    const auto check = [&](const Tuple& in, BasicCollector&) {
      if (in.get<std::string>("text") == std::to_string(in.get<int>("n"))) intact.insert(in.get<int>("n"));
    };
    TopologyBuilder builder;
    builder.setSpout("spout", numbers(16));
    builder.setBolt("offload", [] { return std::make_unique<Offloading>(); }, 2).shuffleGrouping("spout");
    builder.setBolt("check", basicBolt(check)).globalGrouping("offload");
    EXPECT_EQ(run(builder, Config{}.setNumAckers(ackers)).spouts.acked, 16U);
    EXPECT_EQ(intact.size(), 16U * Offloading::kCopies + 1);
  }
}

TEST(Emit, TheAsyncCollectorReportsMistakesAndOutlivesItsTask) {
  AsyncCollector async;
  const auto execute = [&](const Tuple&, Collector&) { std::async(std::launch::async, [&] { async.emit(); }).get(); };
  const ScriptedBolt bolt{{.prepare = [&](TaskContext& task) { async = task.asyncCollector(); }, .execute = execute}};
  EXPECT_THAT(errorOf([&] { runBolt(bolt, {"n"}, {{1}}); }), HasSubstr("emitted 0 values"));
  EXPECT_NO_THROW(async.stream("gone").emit(1));
}

TEST(Emit, ThePlainCollectorRefusesOtherThreads) {
  const auto misuse = [](const Tuple&, Collector& out) { std::async(std::launch::async, [&] { out.emit(1); }).get(); };
  EXPECT_EQ(failureOfBolt(misuse),
            "bolt 'bolt': its collector was used from another thread; use context.asyncCollector() there");
}

}  // namespace
}  // namespace bora::test
