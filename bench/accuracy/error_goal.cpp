// The spout works out each window's true moments as it makes the values, and from them the sample that hindsight needs.
#include <numbers>
#include <random>

#include <bora/testing.hpp>

#include "bench/accuracy/score.hpp"
#include "bench/accuracy/trials.hpp"
#include "bench/topologies/support.hpp"

namespace bora::bench {
namespace {

using namespace std::chrono_literals;

constexpr double kGoal = 0.02;
constexpr int kWindows = 100;
/// The manager learns while the stream runs, so this keeps to the clock, as a live one would.
constexpr auto kWindow = 50ms;

/// One window's values are lognormal, or else normal, and `spread` is their standard deviation over their mean.
struct Weather {
  double rows = 0;
  double mean = 0;
  double spread = 0;
  bool isSkewed = false;
};

/// From 0 to 1 and back in `period` windows.
double wave(double window, double period) {
  return (1 - std::cos(2 * std::numbers::pi * window / period)) / 2;
}

/// Each seed starts at another point of the cycles.
Weather weatherOf(std::string_view drift, std::int64_t window) {
  const auto at = static_cast<double>(window);
  const double rows = 20'000 + 20'000 * wave(at, 31);
  const double mean = 100 + 200 * wave(at, 73);
  if (drift == "waves" || drift == "sum") return {rows, mean, 0.2 + 0.3 * wave(at, 47)};
  if (drift == "skew") return {rows, mean, 0.3 + 0.5 * wave(at, 47), true};
  if (drift == "steps") return {window / 17 % 2 == 0 ? 40'000.0 : 20'000.0, mean, window / 23 % 2 == 0 ? 0.2 : 0.4};
  throw Error{"there is no drift '" + std::string{drift} + "'"};
}

struct Moments {
  /// Of a simple random sample whose mean or sum is within the goal 95 times in 100.
  [[nodiscard]] double sizeNeeded() const {
    const double variance = (squares - sum * sum / count) / (count - 1);
    const double endless = variance * std::pow(kZ95 / (kGoal * sum / count), 2);
    return endless / (1 + endless / count);
  }

  double count = 0;
  double sum = 0;
  double squares = 0;
};

class Drifting : public Spout {
 public:
  Drifting(std::string drift, std::int64_t seed, std::vector<Moments>& truths)
      : drift_(std::move(drift)), first_(seed * 7), random_(static_cast<std::uint64_t>(seed)), truths_(&truths) {}

  void declareOutputFields(OutputDeclarer& out) override { out.declare({"value"}); }

  void nextTuple(SpoutCollector& out) override {
    if (left_ == 0) {
      if (truths_->size() == kWindows) return out.finish();
      if (!pacer_.takeTurn(out)) return;
      weather_ = weatherOf(drift_, first_ + std::ssize(*truths_));
      left_ = std::lround(weather_.rows);
      truths_->emplace_back();
    }
    const double value = draw();
    Moments& truth = truths_->back();
    truth = {truth.count + 1, truth.sum + value, truth.squares + value * value};
    const auto beforeEnd = std::chrono::nanoseconds{kWindow} * left_-- / std::lround(weather_.rows);
    out.at(Time{kWindow * std::ssize(*truths_) - beforeEnd}).emit(value);
  }

 private:
  double draw() {
    if (!weather_.isSkewed) return weather_.mean * (1 + weather_.spread * normal_(random_));
    const double variance = std::log1p(weather_.spread * weather_.spread);
    return weather_.mean * std::exp(std::sqrt(variance) * normal_(random_) - variance / 2);
  }

  std::string drift_;
  std::int64_t first_;
  std::mt19937_64 random_;
  std::vector<Moments>* truths_;
  std::normal_distribution<> normal_;
  Pacer pacer_{1s / kWindow};
  Weather weather_;
  std::int64_t left_ = 0;
};

}  // namespace

void measureErrorGoal(const std::string& drift, std::int64_t seed) {
  const bool isSum = drift == "sum";
  Estimator estimator = isSum ? Estimator{}.sum("value") : Estimator{}.mean("value");
  std::vector<Moments> truths;
  const CaptureBolt results;
  TopologyBuilder builder;
  builder.setSpout("values", Drifting{drift, seed, truths}).setWatermarkDelay(0ms);
  builder.setBolt("estimate", estimator.window(Tumbling{kWindow}).within(kGoal, 0.95)).globalGrouping("values");
  builder.setBolt("results", results).globalGrouping("estimate");
  LocalCluster{builder, Config{}.set("topology.seed", seed)}.wait();

  const std::vector<Tuple> rows = results.tuples();
  if (rows.size() != kWindows) throw Error{fmt::format("{} of {} windows have a row", rows.size(), kWindows)};
  for (const Tuple& row : rows) {
    const Moments& all =
        truths.at(static_cast<std::size_t>(row.get<Time>("window_start").time_since_epoch() / kWindow));
    const double truth = isSum ? all.sum : all.sum / all.count;
    const double error = std::abs(row.get<double>(isSum ? "sum_value" : "mean_value") / truth - 1);
    fmt::print("{{\"within\":{},\"goal_met\":{},\"sample\":{},\"hindsight\":{},\"rows\":{}}}\n", error <= kGoal,
               row.get<bool>("goal_met"), row.get<std::int64_t>("sample_size"), all.sizeNeeded(), all.count);
  }
}

}  // namespace bora::bench
