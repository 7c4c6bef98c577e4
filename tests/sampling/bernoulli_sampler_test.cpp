#include <set>

#include <gmock/gmock.h>

#include <bora/bernoulli_sampler.hpp>

#include "tests/sampling/support.hpp"

namespace bora::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr int kIds = 10'000;

std::multiset<int> idsIn(const std::vector<Tuple>& tuples) {
  std::multiset<int> found;
  for (const Tuple& tuple : tuples) found.insert(tuple.get<int>("id"));
  return found;
}

std::multiset<int> sample(int seed, int spouts, int samplers) {
  TopologyBuilder builder;
  builder.setSpout("ids", ids(kIds), spouts);
  builder.setBolt("sample", BernoulliSampler{0.1}, samplers).shuffleGrouping("ids");
  return idsIn(outputOf(builder, "sample", seed));
}

TEST(BernoulliSampler, RefusesARateThatIsNoProbability) {
  for (const double rate : {0.0, -0.5, 1.001, std::nan(""), std::numeric_limits<double>::infinity()}) {
    EXPECT_THAT([&] { return BernoulliSampler{rate}; }, ThrowsMessage<TopologyError>(HasSubstr("at most 1, not ")));
  }
}

TEST(BernoulliSampler, AtRateOnePassesEverythingUnchanged) {
  const std::vector<Tuple> output = runBolt(BernoulliSampler{1}, {"a", "b"}, {{"x", 1}, {nullptr, 2.5}});
  ASSERT_EQ(output.size(), 2U);
  EXPECT_EQ(output[1].fields(), (Fields{"a", "b"}));
  EXPECT_EQ(output[1].values(), (Values{nullptr, 2.5}));
  EXPECT_EQ(output[1].weight(), 1);
}

TEST(BernoulliSampler, KeepsItsShare) {
  EXPECT_NEAR(static_cast<double>(sample(1, 1, 2).size()), 1000, 120);
}

TEST(BernoulliSampler, TheSeedAloneDecides) {
  EXPECT_EQ(sample(1, 1, 1), sample(1, 1, 4));
  EXPECT_EQ(sample(1, 1, 1), sample(1, 3, 2));
  EXPECT_NE(sample(1, 1, 1), sample(2, 1, 1));
}

TEST(BernoulliSampler, ChainedSamplersAreIndependentAndMultiplyWeights) {
  TopologyBuilder builder;
  builder.setSpout("ids", ids(kIds));
  builder.setBolt("first", BernoulliSampler{0.5}).shuffleGrouping("ids");
  builder.setBolt("second", BernoulliSampler{0.25}).shuffleGrouping("first");
  const std::vector<Tuple> output = outputOf(builder, "second");
  EXPECT_NEAR(static_cast<double>(output.size()), 1250, 130);
  for (const Tuple& tuple : output) ASSERT_EQ(tuple.weight(), 8);
}

TEST(BernoulliSampler, DecidesForEachTupleOfAFanOutAboveIt) {
  const FunctionBolt copies{{"id"}, [](const Tuple& in, BasicCollector& out) {
                              for (int copy = 0; copy < kIds; ++copy) out.emitValues(in);
                            }};
  TopologyBuilder builder;
  builder.setSpout("ids", ids(1));
  builder.setBolt("copies", copies).shuffleGrouping("ids");
  builder.setBolt("sample", BernoulliSampler{0.1}).shuffleGrouping("copies");
  EXPECT_NEAR(static_cast<double>(outputOf(builder, "sample").size()), 1000, 120);
}

TEST(BernoulliSampler, SamplesAReplayAsBefore) {
  // Were the coin tossed again, nine in ten of the failed tuples would never come back.
  const FunctionBolt failOnce{{"id"}, [seen = std::set<int>{}](const Tuple& in, BasicCollector& out) mutable {
                                if (seen.insert(in.get<int>("id")).second) throw FailedException{};
                                out.emitValues(in);
                              }};
  TopologyBuilder builder;
  builder.setSpout("ids", ids(kIds));
  builder.setBolt("sample", BernoulliSampler{0.1}, 2).shuffleGrouping("ids");
  builder.setBolt("fail", failOnce).shuffleGrouping("sample");
  EXPECT_EQ(idsIn(outputOf(builder, "fail")), sample(1, 1, 2));
}

}  // namespace
}  // namespace bora::test
