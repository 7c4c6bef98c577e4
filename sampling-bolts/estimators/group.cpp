#include "sampling-bolts/estimators/group.hpp"

#include <cmath>

#include <fmt/core.h>

#include "sampling-bolts/manager/marks.hpp"

namespace bora::internal {
namespace {

using Function = detail::Query::Function;

constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

double numberIn(const Tuple& tuple, const std::string& field) {
  return tuple.get<std::optional<double>>(field).value_or(kMissing);
}

double flagIn(const Tuple& tuple, const std::string& field) {
  Decoder in{tuple.get<Encoded>(field).bytes, &field};
  if (in.readNull()) return kMissing;
  if (in.nextType() == ValueType::Bool) return in.readBool() ? 1 : 0;
  const double number = in.readDouble();
  if (number != 0 && number != 1 && !std::isnan(number)) {
    in.reject(fmt::format("holds {}, and a proportion takes only true, false, 0 and 1", number));
  }
  return number;
}

std::string_view labelIn(const Tuple& tuple, const std::string& field) {
  const auto value = tuple.get<Encoded>(field);
  const ValueType type = value.type();
  const bool isMissing = type == ValueType::Null || (type == ValueType::Double && std::isnan(numberIn(tuple, field)));
  return isMissing ? std::string_view{} : value.bytes;
}

template <class Part>
void mergeEach(std::vector<Part>& into, const std::vector<Part>& from) {
  into.resize(std::max(into.size(), from.size()));
  for (std::size_t i = 0; i < from.size(); ++i) into[i].merge(from[i]);
}

}  // namespace

void DistinctValues::add(std::string_view encoded) {
  const auto place = values_.lower_bound(encoded);
  if (place != values_.end() && *place == encoded) return;
  if (values_.size() >= kMaxValues || bytes_ + encoded.size() > kMaxBytes) {
    ++uncounted_;
    return;
  }
  values_.emplace_hint(place, encoded);
  bytes_ += encoded.size();
}

void DistinctValues::merge(const DistinctValues& other) {
  for (const std::string& value : other.values_) add(value);
  uncounted_ += other.uncounted_;
}

void Group::merge(const Group& other) {
  if (other.tuples == 0) return;
  isSuspect = isSuspect || other.isSuspect || (tuples > 0 && repeats != other.repeats);
  isChosen = isChosen || other.isChosen;
  repeats = other.repeats;
  tuples += other.tuples;
  weights.merge(other.weights);
  maxWeight = std::max(maxWeight, other.maxWeight);
  mergeEach(numbers, other.numbers);
  mergeEach(distinct, other.distinct);
}

Columns::Columns(const detail::Query& query, bool hasGoal) {
  for (const detail::Query::Aggregate& aggregate : query.aggregates) {
    const Function function = aggregate.function;
    if (function == Function::Distinct) {
      places_.push_back(labels_.size());
      labels_.push_back({aggregate.field});
      continue;
    }
    Reading reading = Reading::Number;
    if (function == Function::Count) reading = Reading::One;
    if (function == Function::Proportion) reading = Reading::Flag;
    auto column = std::ranges::find_if(
        numbers_, [&](const Number& number) { return number.reading == reading && number.field == aggregate.field; });
    if (column == numbers_.end()) column = numbers_.insert(column, {reading, aggregate.field});
    column->keeping.populationUnits = hasGoal;
    if (function == Function::Variance) column->keeping.population = true;
    if (function == Function::Quantile) column->keeping.values = true;
    places_.push_back(static_cast<std::size_t>(column - numbers_.begin()));
  }
}

void Columns::read(const Tuple& tuple) {
  weight_ = tuple.weight();
  if (weight_ < 1) {
    throw ValueError{fmt::format("a sampling weight is one over a probability, so it cannot be {}", weight_)};
  }
  lineage_ = tuple.lineage();
  for (Number& column : numbers_) {
    if (column.reading == Reading::Number) column.value = numberIn(tuple, column.field);
    if (column.reading == Reading::Flag) column.value = flagIn(tuple, column.field);
  }
  for (Label& column : labels_) column.encoded = labelIn(tuple, column.field);
}

void Columns::add(Group& group, std::uint32_t repeats) const {
  group.numbers.resize(numbers_.size());
  group.distinct.resize(labels_.size());
  const bool spansRestore = std::exchange(group.repeats, repeats) != repeats && group.tuples > 0;
  if (spansRestore || lineage_.replayed || lineage_.weightLost) group.isSuspect = true;
  if (lineage_.stratum.design == Stratum::Design::NotRandom) group.isChosen = true;
  ++group.tuples;
  group.weights.add(weight_);
  group.maxWeight = std::max({group.maxWeight, weight_, weightWarnedOf(lineage_.stratum)});

  const Draw draw{weight_, lineage_.unit, lineage_.stratum};
  for (std::size_t i = 0; i < numbers_.size(); ++i) {
    if (!std::isnan(numbers_[i].value)) group.numbers[i].add(draw, numbers_[i].value, numbers_[i].keeping);
  }
  for (std::size_t i = 0; i < labels_.size(); ++i) {
    if (!labels_[i].encoded.empty()) group.distinct[i].add(labels_[i].encoded);
  }
}

}  // namespace bora::internal

namespace bora {

void Codec<internal::Group>::encode(Encoder& out, const internal::Group& group) {
  internal::encodeRecord(out, group.tuples, group.weights, group.maxWeight, group.isSuspect, group.isChosen,
                         group.repeats, group.numbers, group.distinct);
}

internal::Group Codec<internal::Group>::decode(Decoder& in) {
  internal::Group group;
  internal::decodeRecord(in, group.tuples, group.weights, group.maxWeight, group.isSuspect, group.isChosen,
                         group.repeats, group.numbers, group.distinct);
  if (!internal::isCount(group.tuples)) in.reject("is not the state of an Estimator");
  return group;
}

}  // namespace bora
