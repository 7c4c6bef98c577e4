// Samples from runs that were stopped and resumed.
#include "sampling-bolts/samplers/allocation.hpp"
#include "tests/samplers/support.hpp"
#include "tests/support/temp_dir.hpp"

namespace bora::test {
namespace {

class SamplerRestore : public testing::Test {
 protected:
  SamplerRestore() {
    config.set("topology.guarantee", "exactly-once");
    config.set("topology.state.checkpoint.interval.ms", 5);
    config.set("state.dir", folder.path().native());
  }

  [[nodiscard]] TopologyBuilder topology(const AnySampler& sampler, int tasks, std::int64_t stallAt) const {
    Input stalling = input;
    stalling.stallAt = stallAt;
    TopologyBuilder builder = sampler.below(stalling, tasks);
    builder.setBolt("output", output).globalGrouping("sample");
    return builder;
  }

  /// Stops after a checkpoint that has the rows before `end`: with a crash, or else in good order.
  void runUpTo(std::int64_t end, const AnySampler& sampler, int tasks, bool crash = true) {
    LocalCluster cluster{topology(sampler, tasks, end), config};
    const std::int64_t rows = end - std::exchange(reached, end);
    ASSERT_TRUE(eventually([&] { return std::cmp_equal(cluster.stats().spouts.emitted, rows); }));
    const std::uint64_t before = cluster.stats().checkpoints.committed;
    ASSERT_TRUE(eventually([&] { return cluster.stats().checkpoints.committed >= before + 2; }));
    crash ? cluster.kill() : cluster.suspend();
    ASSERT_TRUE(cluster.waitFor(kPatience));
  }

  /// Returns what all the runs have emitted.
  Sample finish(const AnySampler& sampler, int tasks) {
    run(topology(sampler, tasks, INT64_MAX), config);
    return output.tuples();
  }

  void expectUndisturbed(const AnySampler& sampler) {
    runUpTo(1'510, sampler, 2);
    runUpTo(4'490, sampler, 2);
    const Sample sample = finish(sampler, 2);
    ASSERT_FALSE(sample.empty());
    EXPECT_EQ(weightsById(sample), weightsById(sampleOf(sampler, input, 2)));
    for (const Tuple& tuple : sample) ASSERT_FALSE(tuple.lineage().replayed);
  }

  TempDir folder;
  Config config = seeded();
  Input input{.count = 6'000, .key = [](std::int64_t place) { return place * place % 7; }, .perSecond = 3'000};
  CaptureBolt output;
  std::int64_t reached = 0;
};

TEST_F(SamplerRestore, Reservoir) {
  expectUndisturbed(ReservoirSampler{SampleSize::share(0.02)});
}

TEST_F(SamplerRestore, Stratified) {
  expectUndisturbed(StratifiedSampler{{"key"}, 60}.neyman("x").window(Tumbling{1s}));
}

TEST_F(SamplerRestore, Priority) {
  expectUndisturbed(PrioritySampler{"x", 60});
}

TEST_F(SamplerRestore, Quota) {
  expectUndisturbed(QuotaSampler{{"key"}, 6}.window(Tumbling{1s}));
}

TEST_F(SamplerRestore, Systematic) {
  expectUndisturbed(SystematicSampler{7});
}

// Draws that shared a number would make a filtered series look whole.
TEST_F(SamplerRestore, SystematicDrawsKeepNumbersOfTheirOwnThroughRescaling) {
  runUpTo(1'000, SystematicSampler{7}, 2);
  runUpTo(2'000, SystematicSampler{7}, 1);
  const Sample sample = finish(SystematicSampler{7}, 2);
  std::set<std::uint64_t> ids;
  for (const Tuple& tuple : sample) ids.insert(tuple.lineage().stratum.id);
  EXPECT_EQ(ids.size(), sample.size());
  // One task went on throughout, and the other began anew.
  EXPECT_EQ(std::ranges::count_if(ids, [&](std::uint64_t id) { return !ids.contains(id - 1); }), 3);
}

TEST_F(SamplerRestore, RescalingCountsEachTupleOnce) {
  const AnySampler sampler = CongressionalSampler{{"key"}, 120}.window(Tumbling{1s});
  runUpTo(1'000, sampler, 2);
  runUpTo(4'000, sampler, 3);
  const Sample sample = finish(sampler, 1);
  std::array<double, 2> totals{};
  std::map<std::uint64_t, std::uint32_t> sizes;
  for (const Tuple& tuple : sample) {
    totals.at(static_cast<std::size_t>(idOf(tuple) / input.perSecond)) += tuple.weight();
    ++sizes[tuple.lineage().stratum.id];
  }
  EXPECT_THAT(totals, testing::Each(testing::DoubleNear(3'000, 1e-6)));
  EXPECT_EQ(sample.size(), 240U);
  for (const Tuple& tuple : sample) EXPECT_EQ(tuple.lineage().stratum.size, sizes[tuple.lineage().stratum.id]);
}

TEST_F(SamplerRestore, UnderAtLeastOnceOnlyAWindowThatSpansACrashIsMarked) {
  config.set("topology.guarantee", "at-least-once");
  input.perSecond = 2'000;
  const AnySampler sampler = ReservoirSampler{5}.window(Tumbling{1s});
  runUpTo(1'000, sampler, 1, false);
  runUpTo(3'000, sampler, 1);
  const Sample sample = finish(sampler, 1);
  ASSERT_EQ(sample.size(), 15U);
  for (const Tuple& tuple : sample) EXPECT_EQ(tuple.lineage().replayed, idOf(tuple) / 2'000 == 1);
}

TEST_F(SamplerRestore, TheSizeMayChangeButNotTheMethod) {
  runUpTo(1'000, ReservoirSampler{50}, 1);
  EXPECT_THAT(failureOf(topology(PrioritySampler{"x", 50}, 1, INT64_MAX), config),
              testing::HasSubstr("was saved for a reservoir sample of (id, key, x)"));
  EXPECT_EQ(weightsById(finish(ReservoirSampler{20}, 1)), weightsById(sampleOf(ReservoirSampler{20}, input)));
}

TEST_F(SamplerRestore, ALowerQuotaShrinksAnOpenWindow) {
  runUpTo(1'000, QuotaSampler{{"key"}, 10}, 1);
  const AnySampler lower = QuotaSampler{{"key"}, 3};
  EXPECT_EQ(weightsById(finish(lower, 1)), weightsById(sampleOf(lower, input)));
}

TEST(DamagedSamplerState, AnInfiniteVarianceFallsBackToProportions) {
  internal::Pane pane;
  for (int i = 0; i < 400; ++i) pane.count(i < 100 ? "a" : "b");
  pane.pools.front().moments.squares = std::numeric_limits<double>::infinity();
  EXPECT_THAT(internal::allocate(pane, {detail::SampleSpec::Kind::Neyman, 40}, 40), testing::ElementsAre(10, 30));
}

}  // namespace
}  // namespace bora::test
