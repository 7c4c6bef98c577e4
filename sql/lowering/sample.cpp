#include <bora/bernoulli_sampler.hpp>

#include "sql/lowering/bare_spout.hpp"

namespace bora::sql {

Flow lowerSample(Lowering& lowering, const Relation& relation) {
  const Sample& sample = std::get<Sample>(relation.operation);
  BernoulliSampler sampler{sample.fraction};
  if (sample.seed) sampler.seed(static_cast<std::uint64_t>(*sample.seed));

  // The planner pushes a sampler into its spout only if nothing is fused into either.
  return belowBareSpout(lowering, relation.inputs.front(), [&](const std::string& spout) {
    std::string id = lowering.newId("sample");
    lowering.builder().setBolt(id, sampler, lowering.parallelism()).localOrShuffleGrouping(spout);
    return id;
  });
}

}  // namespace bora::sql
