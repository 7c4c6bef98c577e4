#include <gmock/gmock.h>

#include <bora/bernoulli_sampler.hpp>
#include <bora/estimator.hpp>

#include "tests/sampling/support.hpp"

namespace bora::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

std::vector<Values> rowsOf(const std::vector<Tuple>& tuples) {
  std::vector<Values> rows;
  rows.reserve(tuples.size());
  for (const Tuple& tuple : tuples) rows.push_back(tuple.values());
  return rows;
}

/// Estimates from what `bolt` makes of half of 1,000 ids, and returns the only row.
template <class UserBolt>
Tuple estimateBelow(UserBolt bolt, const Estimator& estimator) {
  TopologyBuilder builder;
  builder.setSpout("ids", ids(1000));
  builder.setBolt("sample", BernoulliSampler{0.5}).shuffleGrouping("ids");
  builder.setBolt("user", std::move(bolt)).shuffleGrouping("sample");
  builder.setBolt("estimate", estimator).globalGrouping("user");
  const std::vector<Tuple> rows = outputOf(builder, "estimate");
  EXPECT_EQ(rows.size(), 1U);
  return rows.at(0);
}

TEST(Estimator, AFullSampleIsExact) {
  const std::vector<Tuple> rows =
      runBolt(Estimator{}.groupBy({"key"}).mean("x").count().sum("x"), {"x", "key"}, {{1, "a"}, {-7, "b"}, {2.5, "a"}});
  EXPECT_THAT(rows.at(0).fields(),
              ElementsAre("key", "mean_x", "mean_x_low", "mean_x_high", "count", "count_low", "count_high", "sum_x",
                          "sum_x_low", "sum_x_high", "reliable", "sample_size"));
  EXPECT_THAT(rowsOf(rows), ElementsAre(Values{"a", 1.75, 1.75, 1.75, 2.0, 2.0, 2.0, 3.5, 3.5, 3.5, true, 2},
                                        Values{"b", -7.0, -7.0, -7.0, 1.0, 1.0, 1.0, -7.0, -7.0, -7.0, true, 1}));
}

TEST(Estimator, ASumLosesNothingToRounding) {
  EXPECT_EQ(runBolt(Estimator{}.sum("x"), {"x"}, {{1e20}, {1}, {-1e20}}).at(0).get<double>("sum_x"), 1);
}

TEST(Estimator, KeysKeepTheirTypesAndBoundaries) {
  const std::vector<Tuple> rows = runBolt(Estimator{}.groupBy({"a", "b"}).count(), {"a", "b"},
                                          {{"ab", "c"}, {"a", "bc"}, {nullptr, 1}, {nullptr, "1"}, {nullptr, 1}});
  EXPECT_THAT(rowsOf(rows), testing::UnorderedElementsAre(Values{"ab", "c", 1.0, 1.0, 1.0, true, 1},
                                                          Values{"a", "bc", 1.0, 1.0, 1.0, true, 1},
                                                          Values{nullptr, 1, 2.0, 2.0, 2.0, true, 2},
                                                          Values{nullptr, "1", 1.0, 1.0, 1.0, true, 1}));
}

TEST(Estimator, NullsAndNaNsAreCountedButNotSummed) {
  const std::vector<Tuple> rows =
      runBolt(Estimator{}.groupBy({"key"}).count().mean("x"), {"key", "x"},
              {{"a", 4}, {"a", nullptr}, {"a", std::nan("")}, {"b", nullptr}, {"c", kInfinity}, {"c", 1}});
  EXPECT_THAT(rowsOf(rows), ElementsAre(Values{"a", 3.0, 3.0, 3.0, 4.0, 4.0, 4.0, true, 3},
                                        Values{"b", 1.0, 1.0, 1.0, nullptr, nullptr, nullptr, true, 1},
                                        Values{"c", 2.0, 2.0, 2.0, kInfinity, kInfinity, kInfinity, true, 2}));
}

TEST(Estimator, ASampleOfNullsIsUnreliable) {
  const FunctionBolt nulls{{"x"}, [](const Tuple& /*in*/, BasicCollector& out) { out.emit(nullptr); }};
  const Tuple row = estimateBelow(nulls, Estimator{}.sum("x"));
  EXPECT_TRUE(row.isNull("sum_x"));
  EXPECT_FALSE(row.get<bool>("reliable"));
}

TEST(Estimator, AnEmptyInputGivesOneRowWithoutKeysAndNoneWithThem) {
  TopologyBuilder builder;
  builder.setSpout("ids", ids(0));
  builder.setBolt("estimate", Estimator{}.count().sum("id"), 3).globalGrouping("ids");
  EXPECT_THAT(rowsOf(outputOf(builder, "estimate")),
              ElementsAre(Values{0.0, 0.0, 0.0, nullptr, nullptr, nullptr, true, 0}));
  EXPECT_TRUE(runBolt(Estimator{}.groupBy({"id"}).count(), {"id"}, {}).empty());
}

TEST(Estimator, AnEmptySampleDoesNotClaimAnEmptyInput) {
  const FunctionBolt nothing{{"x"}, [](const Tuple& /*in*/, BasicCollector& /*out*/) {}};
  EXPECT_EQ(estimateBelow(nothing, Estimator{}.count()).values(), (Values{0.0, 0.0, kInfinity, false, 0}));
}

TEST(Estimator, TextToSumFailsTheRunAndNamesTheField) {
  const auto run = [] {
    runBolt(Estimator{}.sum("price"), {"price"}, {{"cheap"}}, Config{}.set("topology.max.replays", 1));
  };
  EXPECT_THAT(run, ThrowsMessage<Error>(AllOf(HasSubstr("field 'price'"), HasSubstr("string"))));
}

TEST(Estimator, ARefusedTupleLeavesNoTrace) {
  const CaptureBolt refused;
  const CaptureBolt output;
  TopologyBuilder builder;
  builder.setSpout("rows", ListSpout{{"key", "x", "y"}, {{"a", 1, 2}, {"a", 10, "text"}, {"b", 10, "text"}}});
  builder.setBolt("estimate", Estimator{}.groupBy({"key"}).sum("x").sum("y")).globalGrouping("rows");
  builder.setBolt("output", output).globalGrouping("estimate");
  builder.setBolt("refused", refused).globalGrouping("rows", kDeadLetterStream);
  LocalCluster{builder, Config{}.set("topology.max.replays", 1)}.wait();
  EXPECT_EQ(refused.rows().size(), 2U);
  EXPECT_THAT(output.rows(), ElementsAre(Values{"a", 1.0, 1.0, 1.0, 2.0, 2.0, 2.0, true, 1}));
}

TEST(Estimator, AReplayMarksOnlyItsOwnGroupUnreliable) {
  const FunctionBolt failOnce{{"odd"}, [failed = false](const Tuple& in, BasicCollector& out) mutable {
                                const bool odd = in.get<int>("id") % 2 == 1;
                                out.emit(odd);
                                if (odd && !std::exchange(failed, true)) throw FailedException{};
                              }};
  TopologyBuilder builder;
  builder.setSpout("ids", ids(1000));
  builder.setBolt("sample", BernoulliSampler{0.5}).shuffleGrouping("ids");
  builder.setBolt("fail", failOnce).shuffleGrouping("sample");
  builder.setBolt("estimate", Estimator{}.groupBy({"odd"}).count()).globalGrouping("fail");
  const std::vector<Tuple> rows = outputOf(builder, "estimate");
  ASSERT_EQ(rows.size(), 2U);
  for (const Tuple& row : rows) EXPECT_NE(row.get<bool>("reliable"), row.get<bool>("odd"));
}

/// Forwards its input, and adds a tuple at the end that has none to take a weight from.
class AddsAtFinish : public BasicBolt {
 public:
  void declareOutputFields(OutputDeclarer& out) override { out.declare({"id"}); }
  void execute(const Tuple& in, BasicCollector& out) override { out.emitValues(in); }
  void finish(BasicCollector& out) override { out.emit(-1); }
};

TEST(Estimator, ALostWeightMarksItUnreliable) {
  const FunctionBolt forward{{"id"}, [](const Tuple& in, BasicCollector& out) { out.emitValues(in); }};
  EXPECT_TRUE(estimateBelow(forward, Estimator{}.count()).get<bool>("reliable"));
  EXPECT_FALSE(estimateBelow(AddsAtFinish{}, Estimator{}.count()).get<bool>("reliable"));
}

/// A user's own sampler, which claims that each input stands for `weight`.
class Weigh : public BasicBolt {
 public:
  explicit Weigh(double weight) : weight_(weight) {}

  void declareOutputFields(OutputDeclarer& out) override {
    out.declareSampler();
    out.declare(out.inputFields());
  }
  void execute(const Tuple& in, BasicCollector& out) override { out.weight(weight_).emitValues(in); }

 private:
  double weight_;
};

Tuple countWithWeight(double weight) {
  const CaptureBolt output;
  TopologyBuilder builder;
  builder.setSpout("ids", ids(200));
  builder.setBolt("weigh", Weigh{weight}).shuffleGrouping("ids");
  builder.setBolt("estimate", Estimator{}.count()).globalGrouping("weigh");
  builder.setBolt("output", output).globalGrouping("estimate");
  LocalCluster{builder, Config{}.set("topology.max.replays", 0)}.wait();
  return output.tuples().at(0);
}

TEST(Estimator, TakesTheWeightsOfAUsersSampler) {
  const Tuple row = countWithWeight(10);
  EXPECT_EQ(row.get<double>("count"), 2000);
  EXPECT_NEAR(row.get<double>("count_high"), 2280, 20);
  EXPECT_TRUE(row.get<bool>("reliable"));
}

TEST(Estimator, RefusesAWeightUnderOne) {
  EXPECT_THAT([] { countWithWeight(0.5); }, ThrowsMessage<Error>(HasSubstr("cannot be 0.5")));
}

}  // namespace
}  // namespace bora::test
