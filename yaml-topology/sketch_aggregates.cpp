// The aggregates that a `WindowAggregate` keeps in sketches.
#include <bora/sketches.hpp>
#include <bora/window_aggregate.hpp>

#include "yaml-topology/kinds.hpp"

namespace bora::yaml {
namespace {

using Sketch = std::variant<HyperLogLog, KllQuantiles, CountMin, FrequentItems, BloomFilter, ExponentialHistogram>;

double confidenceOf(const Call& call) {
  return call.read("confidence", &Setting::share).value_or(0.95);
}

std::uint64_t seedOf(const Call& call) {
  const std::optional<Setting> seed = call.find("seed");
  return seed ? static_cast<std::uint64_t>(seed->integer(0)) : 0;
}

template <class Seeded>
Seeded seeded(const Call& given, double usualError) {
  const Call call = given.taking({"error", "confidence", "seed"});
  return Seeded{call.read("error", &Setting::share).value_or(usualError), confidenceOf(call), seedOf(call)};
}

Sketch readSketch(const Setting& value) {
  const Call given =
      value.oneOf({"HyperLogLog", "KllQuantiles", "CountMin", "FrequentItems", "BloomFilter", "ExponentialHistogram"});
  if (given.name() == "HyperLogLog") return seeded<HyperLogLog>(given, 0.02);
  if (given.name() == "KllQuantiles") return seeded<KllQuantiles>(given, 0.01);
  if (given.name() == "CountMin") return seeded<CountMin>(given, 0.001);
  if (given.name() == "FrequentItems") {
    const std::optional<double> error = given.taking({"error"}).read("error", &Setting::share);
    return error ? FrequentItems{*error} : FrequentItems{};
  }
  if (given.name() == "BloomFilter") {
    const Call call = given.taking({"capacity", "error", "confidence", "seed"});
    const auto capacity = static_cast<std::uint64_t>(call["capacity"].integer());
    return BloomFilter{capacity, call["error"].share(), confidenceOf(call), seedOf(call)};
  }
  const Call call = given.taking({"window", "error"});
  return ExponentialHistogram{call["window"].positiveDuration(), call["error"].share()};
}

template <template <class> class Aggregate>
void addWhole(WindowAggregate& target, const Call& given) {
  const Call call = given.taking({"field", "empty"});
  const std::string field = call["field"].text();
  std::visit([&]<class Empty>(const Empty& empty) { target.aggregate(Aggregate<Empty>{field, empty}); },
             readSketch(call["empty"]));
}

}  // namespace

Names sketchAggregateNames() {
  return {"ApproxDistinct", "ApproxQuantile", "ApproxTop", "SketchOf", "MergedSketch"};
}

void addSketchAggregate(WindowAggregate& target, const Call& given) {
  if (given.name() == "ApproxDistinct") {
    const Call call = given.taking({"field", "error", "confidence"});
    const double error = call.read("error", &Setting::share).value_or(0.02);
    target.aggregate(ApproxDistinct(call["field"].text(), error, confidenceOf(call)));
  } else if (given.name() == "ApproxQuantile") {
    const Call call = given.taking({"field", "rank", "error", "confidence"});
    const std::optional<double> error = call.read("error", &Setting::share);
    target.aggregate(ApproxQuantile(call["field"].text(), call["rank"].share(), error, confidenceOf(call)));
  } else if (given.name() == "ApproxTop") {
    const Call call = given.taking({"field", "k", "error"});
    target.aggregate(ApproxTop(call["field"].text(), call["k"].integer(), call.read("error", &Setting::share)));
  } else if (given.name() == "SketchOf") {
    addWhole<SketchOf>(target, given);
  } else {
    addWhole<MergedSketch>(target, given);
  }
}

}  // namespace bora::yaml
