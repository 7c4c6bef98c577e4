#include <cmath>

#include <fmt/core.h>

#include <bora/error.hpp>
#include <bora/sketch_aggregators.hpp>
#include <bora/state.hpp>

#include "sampling-bolts/percentile_name.hpp"
#include "sampling-bolts/sketches/sketch_kind.hpp"
#include "topology-api/text.hpp"

namespace bora {
namespace {

constexpr std::int64_t kMaxTop = 10'000;

std::int64_t whole(double count) {
  return count < 0x1p63 ? static_cast<std::int64_t>(count) : INT64_MAX;
}

double checkRank(double rank) {
  if (rank >= 0 && rank <= 1) return rank;
  throw TopologyError{fmt::format("ApproxQuantile takes a rank from 0 to 1, not {}", rank)};
}

double defaultRankError(double rank) {
  return std::clamp(std::min(rank, 1 - rank) / 2, 0.001, 0.01);
}

double errorForTop(std::int64_t k, std::optional<double> error) {
  if (k < 1 || k > kMaxTop) throw TopologyError{fmt::format("ApproxTop lists from 1 to {} values, not {}", kMaxTop, k)};
  if (error && *error * static_cast<double>(k) > 1) {
    throw TopologyError{
        fmt::format("ApproxTop needs an error of at most 1/{0} to list {0} values, not {1}", k, *error)};
  }
  return error.value_or(std::min(0.001, 1 / static_cast<double>(10 * k)));
}

}  // namespace

namespace detail {

void checkSketchInputs(const OutputDeclarer& out, const std::string& input, const std::string& output) {
  if (out.isBelowSampler()) {
    throw TopologyError{fmt::format(
        "{} comes from a sketch, whose bounds would be those of the sample and not of the stream; take its input from "
        "above the sampler",
        internal::quoted(output))};
  }
  for (const Subscription& subscription : out.inputs()) (void)subscription.stream.positionOf(input);
}

std::uint64_t prepareSketches(TaskContext& context, const std::string& output, const Value& empty) {
  // Or else the first merge of an old sketch with a new one would fail, long after the restore.
  const auto saved = context.state().broadcast<std::optional<std::uint64_t>>(
      fmt::format("sketch {:016x}", internal::sketchHash(output, 0)));
  const std::uint64_t fingerprint = internal::sketchHash(empty.encoded().bytes, 0);
  if (saved->value_or(fingerprint) != fingerprint) {
    throw StateError{fmt::format(
        "the state of {} has sketches for {} that were built differently; give the new bolt another component id",
        internal::quoted(context.componentId()), internal::quoted(output))};
  }
  *saved = fingerprint;
  const auto seed = context.config().get<std::uint64_t>("topology.seed");
  return internal::sketchHash(output, internal::mixBits(seed) + static_cast<std::uint64_t>(context.taskId()));
}

bool isNullOrNan(Encoded value) {
  const ValueType type = value.type();
  return type == ValueType::Null || (type == ValueType::Double && std::isnan(Decoder{value.bytes}.readDouble()));
}

}  // namespace detail

ApproxDistinct::ApproxDistinct(std::string field, double error, double confidence)
    : SketchAggregator("distinct_", std::move(field), HyperLogLog{error, confidence}) {}

Values ApproxDistinct::result(const Accumulator& sketch) const {
  const Bounded distinct = orEmpty(sketch).distinct();
  return {whole(std::round(distinct.estimate)), whole(std::floor(distinct.low)), whole(std::ceil(distinct.high))};
}

ApproxQuantile::ApproxQuantile(std::string field, double rank, std::optional<double> error, double confidence)
    : SketchAggregator(internal::percentileName(checkRank(rank)) + '_', std::move(field),
                       KllQuantiles{error.value_or(defaultRankError(checkRank(rank))), confidence}),
      rank_(rank) {}

Values ApproxQuantile::result(const Accumulator& sketch) const {
  const std::optional<Bounded> value = orEmpty(sketch).quantile(rank_);
  return value ? Values{value->estimate, value->low, value->high} : Values(3);
}

ApproxTop::ApproxTop(std::string field, std::int64_t k, std::optional<double> error)
    : SketchAggregator("frequent_", std::move(field), FrequentItems{errorForTop(k, error)}),
      k_(static_cast<std::size_t>(k)) {}

Values ApproxTop::result(const Accumulator& sketch) const {
  const std::vector<FrequentItems::Item> items = orEmpty(sketch).top();
  const std::size_t listed = std::min(k_, items.size());
  Encoder list;
  list.beginList(listed);
  for (const auto& [key, count] : std::span{items}.first(listed)) {
    list.beginMap(4);  // in the order of the names' encoded bytes, like any other map
    list.writeString("count");
    list.writeInt(whole(count.estimate));
    list.writeString("value");
    list.writeEncoded(key.get<Encoded>().bytes);
    list.writeString("count_low");
    list.writeInt(whole(count.low));
    list.writeString("count_high");
    list.writeInt(whole(count.high));
  }
  auto rest = static_cast<double>(orEmpty(sketch).maxMissed());
  for (const auto& item : std::span{items}.subspan(listed)) rest = std::max(rest, item.count.high);
  return {Encoded{list.bytes()}, whole(rest)};
}

}  // namespace bora
