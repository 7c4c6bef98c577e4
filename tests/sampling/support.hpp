// Seeded input for the sampling tests.
#pragma once

#include <cmath>
#include <numbers>

#include <bora/testing.hpp>

#include "sampling-bolts/mix.hpp"

namespace bora::test {

/// Random numbers that, unlike those of <random>, are the same with every standard library.
class Draws {
 public:
  explicit Draws(std::uint64_t seed) : state_(internal::mixBits(seed)) {}

  std::uint64_t bits() { return internal::mixBits(state_++); }
  /// On (0, 1].
  double uniform() { return 1 - internal::uniformDraw(bits(), 0); }
  double normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }
  double lognormal(double sigma) { return std::exp(sigma * normal()); }
  double pareto(double shape) { return std::pow(uniform(), -1 / shape); }

 private:
  std::uint64_t state_;
};

/// The field "id", from 0 to `count - 1`.
inline ListSpout ids(int count) {
  std::vector<Values> rows;
  rows.reserve(static_cast<std::size_t>(count));
  for (int id = 0; id < count; ++id) rows.push_back({id});
  return ListSpout{{"id"}, std::move(rows)};
}

/// A user's bolt that knows nothing of sampling.
class FunctionBolt : public BasicBolt {
 public:
  using Body = std::function<void(const Tuple&, BasicCollector&)>;

  FunctionBolt(Fields fields, Body body) : fields_(std::move(fields)), body_(std::move(body)) {}

  void declareOutputFields(OutputDeclarer& out) override { out.declare(fields_); }
  void execute(const Tuple& in, BasicCollector& out) override { body_(in, out); }

 private:
  Fields fields_;
  Body body_;
};

/// Runs the topology to its end, and returns what `component` emitted.
inline std::vector<Tuple> outputOf(TopologyBuilder& builder, std::string_view component, int seed = 1) {
  const CaptureBolt output;
  builder.setBolt("output", output).globalGrouping(component);
  LocalCluster{builder, Config{}.set("topology.seed", seed)}.wait();
  return output.tuples();
}

}  // namespace bora::test
