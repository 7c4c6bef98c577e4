// The real bolts in whole topologies. Each group is one trial, as no two groups share a unit.

#include <gtest/gtest.h>

#include <bora/bernoulli_sampler.hpp>
#include <bora/estimator.hpp>

#include "tests/sampling/support.hpp"

namespace bora::test {
namespace {

constexpr int kGroups = 300;
constexpr int kIds = kGroups * 500;

/// Three standard errors under 95%, for so few trials. A wrong variance gives 40% to 80%.
constexpr double kLeastCoverage = 0.91;

/// The values that a user's bolt makes of one id.
using Expansion = std::vector<double> (*)(Draws&);

std::vector<double> expand(Expansion expansion, int id) {
  Draws draws{static_cast<std::uint64_t>(id)};
  return expansion(draws);
}

struct Pipeline {
  Expansion expansion = nullptr;
  double rateAbove = 0.3;
  double rateBelow = 1;
  int tasks = 2;
  int idCount = kIds;

  [[nodiscard]] std::vector<Tuple> run() const {
    const FunctionBolt user{{"group", "x"}, [expansion = expansion](const Tuple& in, BasicCollector& out) {
                              const int id = in.get<int>("id");
                              for (const double x : expand(expansion, id)) out.emit(id % kGroups, x);
                            }};
    TopologyBuilder builder;
    builder.setSpout("ids", ids(idCount));
    builder.setBolt("above", BernoulliSampler{rateAbove}, tasks).shuffleGrouping("ids");
    builder.setBolt("user", user, tasks).shuffleGrouping("above");
    // Scatters the descendants of a unit, so that they reach the estimator among those of others.
    builder.setBolt("below", BernoulliSampler{rateBelow}, tasks).fieldsGrouping("user", {"x"});
    builder.setBolt("estimate", Estimator{}.groupBy({"group"}).count().sum("x").mean("x"), tasks)
        .fieldsGrouping("below", {"group"});
    std::vector<Tuple> rows = outputOf(builder, "estimate");
    std::ranges::sort(rows, {}, [](const Tuple& row) { return row.get<int>("group"); });
    return rows;
  }
};

void expectCoverage(const std::vector<Tuple>& rows, const std::string& field, const std::vector<double>& truths) {
  ASSERT_EQ(rows.size(), truths.size());
  double held = 0;
  double bias = 0;
  double width = 0;
  for (std::size_t group = 0; group < rows.size(); ++group) {
    const auto low = rows[group].get<double>(field + "_low");
    const auto high = rows[group].get<double>(field + "_high");
    held += low <= truths[group] && truths[group] <= high ? 1 : 0;
    bias += rows[group].get<double>(field) - truths[group];
    width += high - low;
  }
  EXPECT_GE(held / kGroups, kLeastCoverage) << field;
  EXPECT_TRUE(std::isfinite(width)) << field;
  EXPECT_LT(std::abs(bias), 0.06 * width) << field;
}

void expectCoverage(const Pipeline& pipeline) {
  std::vector<double> counts(kGroups);
  std::vector<double> sums(kGroups);
  std::vector<double> means(kGroups);
  for (int id = 0; id < pipeline.idCount; ++id) {
    const auto group = static_cast<std::size_t>(id % kGroups);
    for (const double x : expand(pipeline.expansion, id)) {
      sums[group] += x;
      means[group] = sums[group] / ++counts[group];
    }
  }
  const std::vector<Tuple> rows = pipeline.run();
  expectCoverage(rows, "count", counts);
  expectCoverage(rows, "sum_x", sums);
  expectCoverage(rows, "mean_x", means);
}

/// Values that are alike within a unit, so that a variance by tuple would be far too small.
std::vector<double> fanOut(Draws& draws) {
  const double level = 100 + 15 * draws.normal();
  std::vector<double> values(1 + draws.bits() % 8);
  for (double& value : values) value = level + draws.normal();
  return values;
}

TEST(Coverage, BehindAFilter) {
  expectCoverage({.expansion = [](Draws& draws) {
    return draws.uniform() < 0.1 ? std::vector{10 + draws.normal()} : std::vector<double>{};
  }});
}

TEST(Coverage, BehindAFanOut) {
  expectCoverage({.expansion = fanOut});
}

TEST(Coverage, BehindAFanOutWithMoreUnitsThanBuckets) {
  expectCoverage({.expansion = fanOut, .rateAbove = 0.7});
}

TEST(Coverage, BehindTwoSamplers) {
  expectCoverage({.expansion = fanOut, .rateAbove = 0.5, .rateBelow = 0.5});
}

TEST(Coverage, OfSkewedValues) {
  expectCoverage({.expansion = [](Draws& draws) { return std::vector{draws.lognormal(2)}; }});
}

TEST(Estimates, DoNotDependOnParallelism) {
  // The first leaves each group a few units, and the second more than it has buckets.
  for (const double rate : {0.1, 0.7}) {
    const std::vector<Tuple> serial = Pipeline{.expansion = fanOut, .rateAbove = rate, .tasks = 1}.run();
    const std::vector<Tuple> parallel = Pipeline{.expansion = fanOut, .rateAbove = rate, .tasks = 3}.run();
    ASSERT_EQ(serial.size(), std::size_t{kGroups});
    ASSERT_EQ(parallel.size(), serial.size());
    for (std::size_t group = 0; group < serial.size(); ++group) {
      for (const std::string& field : serial[group].fields()) {
        if (field == "reliable") continue;
        const auto expected = serial[group].get<double>(field);
        ASSERT_NEAR(parallel[group].get<double>(field), expected, 1e-9 * std::abs(expected)) << field;
      }
    }
  }
}

}  // namespace
}  // namespace bora::test
