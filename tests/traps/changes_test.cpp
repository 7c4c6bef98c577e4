// Traps in what changes while a stream runs: replays, rates, and the data itself.
#include <set>

#include "tests/support/temp_dir.hpp"
#include "tests/traps/support.hpp"

namespace bora::test {
namespace {

using namespace std::chrono_literals;

enum class Failing : std::uint8_t { Never, BeforeEmitting, AfterEmitting };

/// Sums a sample of 4,000 rows, below a bolt that fails each of the first `failures` rows once.
Tuple sumDespite(Failing failing, std::size_t failures, const Config& config) {
  const auto failed = std::make_shared<std::set<int>>();  // outlasts a rollback
  const auto flaky = [=](const Tuple& in, Collector& out) {
    const bool fails = failed->size() < failures && failed->insert(in.get<int>("id")).second;
    if (!fails || failing == Failing::AfterEmitting) out.anchored(in).emitValues(in);
    fails ? out.fail(in) : out.ack(in);
  };
  TopologyBuilder builder = sampled(rowsOf(draws(4000, std::uniform_int_distribution{1, 100})), BernoulliSampler{0.2});
  builder.setBolt("flaky", ScriptedBolt{{.fields = {"id", "key", "x"}, .execute = flaky}}).globalGrouping("sample");
  const std::vector<Tuple> rows = estimate(builder, "flaky", Estimator{}.sum("x"), config);
  EXPECT_EQ(failed->size(), failures);
  return rows.at(0);
}

TEST(Trap, AReplayTossesTheCoinAgainOrIsCountedTwice) {
  const Tuple undisturbed = sumDespite(Failing::Never, 0, seeded(1));
  ASSERT_TRUE(undisturbed.get<bool>("reliable"));
  const auto sum = undisturbed.get<double>("sum_x");

  // A new coin would lose four in five of the replays.
  EXPECT_DOUBLE_EQ(sumDespite(Failing::BeforeEmitting, 200, seeded(1)).get<double>("sum_x"), sum);

  // At-least-once may count twice, and must then say so.
  const Tuple twice = sumDespite(Failing::AfterEmitting, 200, seeded(1));
  EXPECT_GT(twice.get<double>("sum_x"), 1.1 * sum);
  EXPECT_FALSE(twice.get<bool>("reliable"));

  const TempDir folder;
  Config exactlyOnce = seeded(1);
  exactlyOnce.set("topology.guarantee", "exactly-once").set("state.dir", folder.path().native());
  EXPECT_EQ(sumDespite(Failing::AfterEmitting, 3, exactlyOnce).values(), undisturbed.values());
}

TEST(Trap, RateChangesInsideAWindow) {
  // With no windows, the manager starts with every tuple and keeps ever fewer. The values rise meanwhile.
  constexpr int kWeightsToSee = 5;  // each about twice the last, or more
  std::atomic<int> weightsSeen = 0;
  double count = 0;
  double sum = 0;
  const auto rising = [&](SpoutCollector& out) {
    if (weightsSeen >= kWeightsToSee && count >= 1e6) return out.finish();
    sum += ++count;
    out.emitReliable(static_cast<MessageId>(count), count);
  };
  Mean unweighted;
  const auto watch = [&, greatest = 0.0](const Tuple& in, BasicCollector& out) mutable {
    if (in.weight() > std::exchange(greatest, std::max(greatest, in.weight()))) ++weightsSeen;
    unweighted.add(in.get<double>(0));
    out.emitValues(in);
  };
  TopologyBuilder builder;
  builder.setSpout("values", ScriptedSpout{{.next = rising}});
  builder.setBolt("watch", basicBolt(watch)).globalGrouping("values");
  // Timing changes the sample, so the intervals must all but never miss.
  builder.setBolt("estimate", Estimator{}.count().mean("n").within(0.1, 0.999999)).globalGrouping("watch");
  const CaptureBolt rows = tap(builder, "estimate");
  ASSERT_TRUE(LocalCluster(builder, seeded(1)).waitFor(kPatience));

  const Tuple row = rows.tuples().at(0);
  EXPECT_TRUE(holds(row, "count", count)) << row.toJson();
  EXPECT_TRUE(holds(row, "mean_n", sum / count)) << row.toJson();
  EXPECT_LT(row.get<double>("mean_n_error"), 0.1);
  EXPECT_LT(unweighted.value(), 0.85 * sum / count);
}

/// Emits each list of values as a window of one second, once the one before it has its row.
ScriptedSpout inStep(const std::vector<std::vector<double>>& windows, const CaptureBolt& rows) {
  return ScriptedSpout{{.next = [&, window = std::size_t{0}](SpoutCollector& out) mutable {
    if (window == windows.size()) return out.finish();
    if (!rows.waitFor(window, 0s)) return;
    const Time start{std::chrono::seconds{window}};
    const std::vector<double>& values = windows[window++];
    for (std::int64_t row = 0; const double value : values) {
      out.at(start + 1'000'000us * row++ / std::ssize(values)).emit(value);
    }
    out.watermark(start + 1s);
  }}};
}

TEST(Trap, SizingFromTheLastWindow) {
  constexpr double kGoal = 0.1;
  constexpr std::size_t kWindows = 300;
  constexpr std::size_t kRows = 10'000;
  // Every third window is wild, and needs nine times the sample of a calm one.
  const auto spreadOf = [](std::size_t window) { return window % 3 == 0 ? 1.5 : 0.5; };
  std::mt19937_64 random{1};
  std::vector<std::vector<double>> windows(kWindows);
  for (std::size_t window = 0; window < kWindows; ++window) {
    std::normal_distribution value{1.0, spreadOf(window)};
    std::generate_n(std::back_inserter(windows[window]), kRows, [&] { return value(random); });
  }

  const CaptureBolt rows;
  TopologyBuilder builder;
  builder.setSpout("values", inStep(windows, rows));
  builder.setBolt("estimate", Estimator{}.window(Tumbling{1s}).mean("n").within(kGoal, 0.95)).globalGrouping("values");
  builder.setBolt("rows", rows).globalGrouping("estimate");
  run(builder, seeded(1));

  Mean within;
  Mean withinByLastWindow;
  Mean kept;
  const std::vector<Tuple> results = rows.tuples();
  ASSERT_EQ(results.size(), kWindows);
  for (std::size_t window = 1; window < kWindows; ++window) {
    const Tuple& row = results[window];
    const double truth = total(windows[window]) / kRows;
    within.add(std::abs(row.get<double>("mean_n") / truth - 1) <= kGoal);
    kept.add(row.get<double>("sample_size") / kRows);
    EXPECT_EQ(row.get<bool>("goal_met"), row.get<bool>("reliable") && row.get<double>("mean_n_error") <= kGoal);

    const double size = std::ceil(std::pow(kZ95 * spreadOf(window - 1) / kGoal, 2));
    const double mean = total({windows[window].begin(), windows[window].begin() + std::lround(size)}) / size;
    withinByLastWindow.add(std::abs(mean / truth - 1) <= kGoal);
  }
  EXPECT_GE(within.value(), 0.95);
  EXPECT_LT(kept.value(), 0.5);
  EXPECT_LT(withinByLastWindow.value(), 0.88);
}

}  // namespace
}  // namespace bora::test
