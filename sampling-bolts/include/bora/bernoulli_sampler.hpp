// Samples a stream by tossing a coin for each tuple. See docs/samplers.md.
// Set it up on the thread that builds the topology. Each task runs its own copy.
#pragma once

#include <bora/source_gate.hpp>

namespace bora {

/// Passes on each input with probability `rate`, unchanged but for its weight, which is divided by
/// `rate`. The coin is a hash of the tuple's unit, the component's id and `topology.seed`, so
/// neither a replay nor the number of tasks changes the sample.
class BernoulliSampler : public BasicBolt, public GatingSampler {
 public:
  /// Throws `TopologyError` unless `rate` is above 0 and at most 1.
  explicit BernoulliSampler(double rate);

  /// Takes the place of the id and of `topology.seed`, so that any topology draws the same sample.
  BernoulliSampler& seed(std::uint64_t value);

  void declareOutputFields(OutputDeclarer& out) override;
  void prepare(TaskContext& context) override;
  void execute(const Tuple& in, BasicCollector& out) override;
  [[nodiscard]] SourceGateFactory gate(const std::string& id) const override;

 private:
  double rate_;
  std::optional<std::uint64_t> ownSalt_;
  std::uint64_t salt_ = 0;
};

}  // namespace bora
