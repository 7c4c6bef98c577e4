#include <cmath>

#include <bora/bernoulli_sampler.hpp>

#include "sampling-bolts/mix.hpp"
#include "sampling-bolts/samplers/support.hpp"
#include "topology-api/units.hpp"

namespace bora {
namespace {

/// It gives no weight: the sampler tosses the same coin again, and does.
class CoinGate final : public SourceGate {
 public:
  CoinGate(std::uint64_t salt, double rate)
      : salt_(salt), limit_(static_cast<std::uint64_t>(std::ceil(rate * 0x1p53))) {}

  double admit(std::uint64_t identity) override {
    // Exactly `uniformDraw(…) < rate`, without the floating point, which a skipped row would wait for.
    return internal::mixBits(internal::unitOfIdentity(identity) ^ salt_) >> 11U < limit_ ? 1 : 0;
  }

 private:
  std::uint64_t salt_;
  std::uint64_t limit_;
};

}  // namespace

BernoulliSampler::BernoulliSampler(double rate) : rate_(internal::requireRate(rate)) {}

BernoulliSampler& BernoulliSampler::seed(std::uint64_t value) {
  ownSalt_ = internal::samplerSalt(value, {});
  return *this;
}

void BernoulliSampler::declareOutputFields(OutputDeclarer& out) {
  internal::declareSampling(out);
}

void BernoulliSampler::prepare(TaskContext& context) {
  salt_ = ownSalt_.value_or(internal::saltOf(context));
}

void BernoulliSampler::execute(const Tuple& in, BasicCollector& out) {
  if (internal::uniformDraw(in.lineage().unit, salt_) < rate_) out.weight(in.weight() / rate_).emitValues(in);
}

SourceGateFactory BernoulliSampler::gate(const std::string& id) const {
  return [id, rate = rate_, ownSalt = ownSalt_](TaskContext& spout) {
    const auto seed = spout.config().get<std::uint64_t>("topology.seed");
    return std::make_unique<CoinGate>(ownSalt.value_or(internal::samplerSalt(seed, id)), rate);
  };
}

}  // namespace bora
