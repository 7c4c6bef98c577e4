#include <cmath>

#include <bora/board.hpp>

#include "check.hpp"

namespace {

/// Keeps every tuple, and says that each stands for two.
class Doubler : public bora::BasicBolt, public bora::GatingSampler {
 public:
  void declareOutputFields(bora::OutputDeclarer& out) override {
    out.declare(out.inputFields());
    out.declareSampler();
  }
  void execute(const bora::Tuple& in, bora::BasicCollector& out) override {
    bora::Lineage lineage = in.lineage();
    CHECK(!lineage.replayed && !lineage.weightLost && lineage.stratum == bora::Stratum{});
    lineage.stratum = {.id = lineage.unit, .size = 1, .design = bora::Stratum::Design::FixedSize};
    out.weight(2).lineage(lineage).emitValues(in);
  }
  bora::SourceGateFactory gate(const std::string&) const override {
    struct Open : bora::SourceGate {
      double admit(std::uint64_t) override { return 1; }
    };
    return [](bora::TaskContext&) { return std::make_unique<Open>(); };
  }
};

/// The numbers from 0 to 999, in four groups.
Rows numbers() {
  Rows rows;
  for (int n = 0; n < 1000; ++n) rows.push_back({n, n % 4, n % 2 == 0});
  return rows;
}

template <class Bolt>
std::vector<bora::Tuple> through(Bolt bolt) {
  return bora::runBolt(bolt, {"n", "group", "even"}, numbers(), bora::Config{}.set("topology.seed", 1));
}

void checkSamplers() {
  const auto about = [](const std::vector<bora::Tuple>& kept, std::size_t wanted) {
    return kept.size() > wanted / 2 && kept.size() < wanted * 2;
  };
  CHECK(through(Doubler{}).at(0).weight() == 2 && about(through(bora::BernoulliSampler{0.1}.seed(7)), 100));
  CHECK(bora::BernoulliSampler{0.1}.gate("sample") != nullptr);
  CHECK(through(bora::SystematicSampler{10}.fixedStride()).size() == 100);
  CHECK(about(through(bora::KeyHashSampler{{"n"}, 0.1}.named("mine")), 100));
  CHECK(through(bora::ReservoirSampler{10}.window(bora::GlobalWindow{})).size() == 10);
  CHECK(about(through(bora::StratifiedSampler{{"group"}, bora::SampleSize::share(0.1)}.equal().atLeast(3)), 100));
  CHECK(about(through(bora::StratifiedSampler{{"group"}, 100}.neyman("n")), 100));
  CHECK(about(through(bora::CongressionalSampler{{"group", "even"}, 100}), 100));
  CHECK(about(through(bora::PrioritySampler{"n", 100}), 100) && through(bora::QuotaSampler{{"group"}, 2}).size() == 8);
  CHECK(bora::SampleSize{5}.tuples() == 5 && !bora::SampleSize{5}.rate() && bora::SampleSize::kMaxTuples > 5);
}

void checkEstimators() {
  const bora::Tuple row = through(bora::Estimator{}.groupBy({}).count().sum("n").mean("n").proportion("even")
      .variance("n").quantile("n", 0.5).min("n").max("n").distinct("group").confidence(0.9)).at(0);
  CHECK(row.get<double>("count") == 1000 && row.get<double>("count_low") == 1000 && row.get<double>("count_error") == 0);
  CHECK(row.get<double>("sum_n_high") == 499500 && std::abs(row.get<double>("mean_n") - 499.5) < 1e-6);
  CHECK(std::abs(row.get<double>("proportion_even") - 0.5) < 1e-6 && row.get<double>("variance_n") > 83000);
  CHECK(std::abs(row.get<double>("p50_n") - 500) < 20 && row.get<double>("max_n") - row.get<double>("min_n") == 999);
  CHECK(row.get<double>("distinct_group") == 4 && row.get<bool>("reliable") && row.get<int>("sample_size") == 1000);
  CHECK(row.get<double>("population_size") == 1000);

  bora::TopologyBuilder builder;
  builder.setSpout("in", bora::ListSpout{{"n", "group", "even"}, numbers()}).addConfiguration("sketch.fields", "group");
  builder.setBolt("mean", bora::Estimator{}.mean("n").within(0.02, 0.95).withLatency(1s).withCpu(4)).globalGrouping("in");
  bora::LocalCluster cluster{builder};
  using Kind = bora::Goal::Kind;
  bora::setGoal(cluster.board(), "mean", {.error = 0.1, .confidence = 0.9, .latency = 1s, .cpu = 2,
                                          .ranking = {Kind::Cpu, Kind::Latency, Kind::Error}});
  cluster.wait();
  if (const std::optional<bora::GoalStatus> status = bora::goalStatus(cluster.board(), "mean")) {
    CHECK(status->goal.error && status->rate <= 1 && status->rowsMissed <= status->rows && status->missed.size() <= 3);
    CHECK(status->error.value_or(0) >= 0 && status->cpu.value_or(0) >= 0 && !status->reason.empty());
    CHECK(status->latency.value_or(0s) >= 0s && status->backlog.value_or(0s) >= 0s);
  }
  const bora::FieldSummary field = bora::summariseFields(cluster.board(), "in").at(0);
  CHECK(field.field == "group" && field.tuples == 1000 && field.nulls == 0 && field.distinct.estimate == 4);
  CHECK(field.hotKeys.at(0).count.low == 250 && !field.hotKeys.at(0).key.isNull() && !field.isSampled && !field.isPartial);
  CHECK(field.quantiles.back().rank == 1 && field.quantiles.back().value.high == 3);
}

/// Merged with a copy of itself that has been through its `Codec`.
template <class Sketch>
Sketch doubled(Sketch sketch) {
  sketch.merge(bora::Value{sketch}.as<Sketch>());
  CHECK(sketch.error() < 0.2 && sketch.confidence() >= 0.9);
  return sketch;
}

void checkSketches() {
  bora::HyperLogLog distinct{0.02, 0.95, 1};
  bora::CountMin counts{0.01, 0.95, 1};
  bora::FrequentItems frequent{0.01};
  bora::KllQuantiles quantiles{0.01, 0.95, 1};
  bora::BloomFilter filter{100, 0.01, 0.95, 1};
  bora::ExponentialHistogram recent{1min, 0.1};
  distinct.add("a");
  counts.add({"a", 1}, 3);
  frequent.add(bora::Key{"a"}, 3);
  quantiles.reseed(2);
  quantiles.add(5);
  recent.add(bora::Time{1s}, 3);
  CHECK(doubled(distinct).distinct().estimate == 1 && doubled(counts).count({"a", 1}).high == 6 && counts.total() == 3);
  CHECK(doubled(frequent).top(1).at(0).count == bora::Bounded{6, 6, 6} && frequent.top().at(0).key == bora::Key{"a"});
  CHECK(frequent.count("a").low == 3 && frequent.total() == 3 && frequent.maxMissed() == 0);
  CHECK(doubled(quantiles).quantile(0.5)->estimate == 5 && quantiles.rank(5)->estimate == 1 && quantiles.total() == 1);
  CHECK(filter.add("a") && doubled(filter).mayContain("a") && recent.window() == 1min);
  CHECK(doubled(recent).count(bora::Time{2s}).high == 6 && recent.count(bora::Time{9s}, 1s).high == 0);

  const bora::Tuple row = through(bora::WindowAggregate{bora::GlobalWindow{}}
      .aggregate(bora::ApproxDistinct{"group", 0.02, 0.95}).aggregate(bora::ApproxQuantile{"n", 0.5, 0.01, 0.95})
      .aggregate(bora::ApproxTop{"group", 2, 0.01}).aggregate(bora::SketchOf{"n", bora::CountMin{}})).at(0);
  CHECK(row.get<int>("distinct_group_high") == 4 && row.get<double>("p50_n_low") <= 500);
  CHECK(row.get<bora::Values>("frequent_group").size() == 2 && row.get<int>("frequent_group_rest_high") == 250);
  const bora::Value sketch = row.get<bora::CountMin>("sketch_n");
  const auto merger = bora::WindowAggregate{bora::GlobalWindow{}}.aggregate(bora::MergedSketch{"s", bora::CountMin{}});
  CHECK(bora::runBolt(merger, {"s"}, {{sketch}, {sketch}}).at(0).get<bora::CountMin>("s").total() == 2000);
}

}  // namespace

void checkSampling() {
  checkSamplers();
  checkEstimators();
  checkSketches();
}
