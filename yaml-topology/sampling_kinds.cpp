// The samplers, and the estimator.
#include <bora/estimator.hpp>
#include <bora/samplers.hpp>

#include "yaml-topology/kinds.hpp"

namespace bora::yaml {
namespace {

/// A number of tuples, or `share: 5%`.
SampleSize readSize(const Setting& value) {
  if (value.isMap()) return SampleSize::share(value.arguments().taking({"share"})["share"].share());
  if (value.node().text.ends_with('%')) return SampleSize::share(value.share());
  if (value.node().text.starts_with("0.")) value.reject("a number of tuples, or a share written as 5% is");
  return value.integer(1, SampleSize::kMaxTuples);
}

template <class Sampler>
Method<Sampler> windowMethod() {
  return {"window", with<&Sampler::window, readWindows>};
}

BernoulliSampler bernoulli(const Call& given) {
  return construct<BernoulliSampler>(given, {"rate"},
                                     [](const Call& call) { return BernoulliSampler{call["rate"].share()}; });
}

SystematicSampler systematic(const Call& given) {
  return construct<SystematicSampler>(given, {"period"},
                                      [](const Call& call) { return SystematicSampler{call["period"].integer()}; },
                                      {{"fixedStride", ifTrue<&SystematicSampler::fixedStride>}});
}

KeyHashSampler keyHash(const Call& given) {
  return construct<KeyHashSampler>(given, {"keys", "rate"},
                                   [](const Call& call) {
                                     const double rate = call["rate"].share();
                                     return KeyHashSampler{call["keys"].texts(), rate};
                                   },
                                   {{"named", with<&KeyHashSampler::named, &Setting::text>}});
}

ReservoirSampler reservoir(const Call& given) {
  return construct<ReservoirSampler>(given, {"size"},
                                     [](const Call& call) { return ReservoirSampler{readSize(call["size"])}; },
                                     {windowMethod<ReservoirSampler>()});
}

template <class Sampler>
Sampler byKeysAndSize(const Call& call) {
  return Sampler(call["keys"].texts(), readSize(call["size"]));
}

StratifiedSampler stratified(const Call& given) {
  given.allowOneOf({"equal", "neyman"});
  return construct<StratifiedSampler>(
      given, {"keys", "size"}, byKeysAndSize,
      {{"equal", ifTrue<&StratifiedSampler::equal>},
       {"neyman", with<&StratifiedSampler::neyman, &Setting::text>},
       {"atLeast", [](StratifiedSampler& sampler, const Setting& value) { sampler.atLeast(value.integer()); }},
       windowMethod<StratifiedSampler>()});
}

CongressionalSampler congressional(const Call& given) {
  return construct<CongressionalSampler>(given, {"keys", "size"}, byKeysAndSize,
                                         {windowMethod<CongressionalSampler>()});
}

PrioritySampler priority(const Call& given) {
  return construct<PrioritySampler>(
      given, {"field", "size"},
      [](const Call& call) { return PrioritySampler(call["field"].text(), readSize(call["size"])); },
      {windowMethod<PrioritySampler>()});
}

QuotaSampler quota(const Call& given) {
  return construct<QuotaSampler>(
      given, {"keys", "quota"},
      [](const Call& call) { return QuotaSampler(call["keys"].texts(), call["quota"].integer()); },
      {windowMethod<QuotaSampler>()});
}

void addEstimates(Estimator& estimator, const Setting& value) {
  static const std::map<std::string, Estimator& (Estimator::*)(std::string)> kOfField{
      {"sum", &Estimator::sum},           {"mean", &Estimator::mean}, {"proportion", &Estimator::proportion},
      {"variance", &Estimator::variance}, {"min", &Estimator::min},   {"max", &Estimator::max},
      {"distinct", &Estimator::distinct}};
  Names names{"count", "quantile"};
  for (const auto& [name, method] : kOfField) names.push_back(name);

  for (const Setting& item : value.items()) {
    const Call call = item.oneOf(names);
    if (call.name() == "count") {
      static_cast<void>(call.taking({}));
      estimator.count();
    } else if (call.name() == "quantile") {
      const Call quantile = call.taking({"field", "rank"});
      estimator.quantile(quantile["field"].text(), quantile["rank"].share());
    } else {
      (estimator.*kOfField.at(call.name()))(call.taking({"field"})["field"].text());
    }
  }
}

void setErrorGoal(Estimator& estimator, const Setting& value) {
  const Call goal = value.arguments().taking({"error", "level"});
  estimator.within(goal["error"].share(), goal.read("level", &Setting::share));
}

Estimator estimator(const Call& given) {
  return construct<Estimator>(given, {}, byDefault,
                              {{"groupBy", with<&Estimator::groupBy, &Setting::texts>},
                               {"window", with<&Estimator::window, readWindows>},
                               {"aggregates", addEstimates},
                               {"confidence", with<&Estimator::confidence, &Setting::share>},
                               {"within", setErrorGoal},
                               {"withLatency", with<&Estimator::withLatency, &Setting::positiveDuration>},
                               {"withCpu", with<&Estimator::withCpu, &Setting::cores>}});
}

}  // namespace

std::vector<Kind> samplingKinds() {
  return {kind<bernoulli>("BernoulliSampler"),   kind<systematic>("SystematicSampler"),
          kind<keyHash>("KeyHashSampler"),       kind<reservoir>("ReservoirSampler"),
          kind<stratified>("StratifiedSampler"), kind<congressional>("CongressionalSampler"),
          kind<priority>("PrioritySampler"),     kind<quota>("QuotaSampler"),
          kind<estimator>("Estimator")};
}

}  // namespace bora::yaml
