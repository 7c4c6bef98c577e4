// Streams, envelopes, mistakes in `emit`, and emitting from other threads.
#include <future>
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
