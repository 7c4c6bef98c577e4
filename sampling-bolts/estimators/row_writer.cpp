#include "sampling-bolts/estimators/row_writer.hpp"

#include <cmath>

#include "sampling-bolts/estimators/estimates_poster.hpp"
#include "sampling-bolts/estimators/needed_rate.hpp"
#include "sampling-bolts/estimators/quantiles.hpp"
#include "sampling-bolts/manager/goal_link.hpp"

namespace bora::internal {
namespace {

using namespace std::chrono_literals;
using Function = detail::Query::Function;

/// A group that comes no more is forgotten after as long as twenty of its windows would take twice over.
std::chrono::milliseconds lifeOfHistory(const Windows& windows) {
  std::chrono::nanoseconds size = 24h;
  if (const auto* const shape = std::get_if<Tumbling>(&windows)) size = shape->size;
  if (const auto* const shape = std::get_if<Sliding>(&windows)) size = std::max(shape->size, shape->slide);
  return 2 * SkewHistory::kMostPooled *
         std::clamp<std::chrono::milliseconds>(std::chrono::ceil<std::chrono::milliseconds>(size), 90s, 24h * 30);
}

Estimate estimateDistinct(const DistinctValues& values, bool isPartial) {
  const auto counted = static_cast<double>(values.counted());
  if (isPartial) return {counted, counted, kInfinity, false};  // by weights from a bolt that declared no sampler
  return {counted, counted, counted + static_cast<double>(values.uncounted()), values.uncounted() == 0};
}

/// Whether the group was drawn in blocks, and often enough to tell what they gain.
bool showsBlocks(const Group& group) {
  return std::ranges::any_of(group.numbers, [](const Accumulator& values) {
    return 2 * static_cast<double>(values.error.tuplesInSeries()) >= kReliableUnits;
  });
}

void append(Values& row, const std::optional<Estimate>& result) {
  if (!result) return row.resize(row.size() + 4);
  for (const double number : {result->value, result->low, result->high, result->relativeError()})
    row.emplace_back(number);
}

}  // namespace

RowWriter::RowWriter(const detail::Query& query, const Columns& columns, GoalLink* link, EstimatesPoster& poster,
                     TaskContext& context)
    : query_(query),
      columns_(columns),
      link_(link),
      poster_(poster),
      confidence_(query.goal.confidence.value_or(Confidence::kDefaultLevel)),
      errorGoal_(query.goal.error) {
  if (query.windows && !std::holds_alternative<GlobalWindow>(*query.windows)) {
    histories_ = context.state().value<SkewHistory>("skews", {.expireAfter = lifeOfHistory(*query.windows)});
  }
}

const Quantiles& RowWriter::quantilesOf(const Accumulator& values) {
  if (std::exchange(quantilesOf_, &values) != &values) quantiles_ = std::make_shared<Quantiles>(values);
  return *quantiles_;
}

std::optional<Estimate> RowWriter::estimate(std::size_t position, const Group& group, const Setting& setting) {
  const detail::Query::Aggregate& aggregate = query_.aggregates[position];
  const std::size_t place = columns_.placeOf(position);
  if (aggregate.function == Function::Distinct)
    return estimateDistinct(group.distinct.at(place), setting.hiddenWeight > 1);
  const Accumulator& values = group.numbers.at(place);
  if (values.tuples < (aggregate.function == Function::Variance ? 2 : 1)) return std::nullopt;
  switch (aggregate.function) {
    case Function::Sum:
      return estimateSum(values, setting);
    case Function::Mean:
      return estimateMean(values, setting);
    case Function::Proportion:
      return estimateProportion(values, setting);
    case Function::Variance:
      return estimateVariance(values, setting);
    case Function::Quantile:
      return quantilesOf(values).estimate(aggregate.rank, setting);
    case Function::Min:
      return estimateMin(values, setting);
    case Function::Max:
      return estimateMax(values, setting);
    default:
      return estimateCount(values, setting);
  }
}

double RowWriter::neededRate(std::size_t position, const Group& group, const Aim& aim) {
  const detail::Query::Aggregate& aggregate = query_.aggregates[position];
  if (aggregate.function == Function::Distinct) return 1;
  const Accumulator& values = group.numbers.at(columns_.placeOf(position));
  if (values.tuples == 0) return 1;
  if (aggregate.function != Function::Quantile) return internal::neededRate(aggregate.function, values, aim);
  return std::max(rateForEnoughUnits(values), quantilesOf(values).neededRate(aggregate.rank, aim.error, confidence_));
}

Values RowWriter::resultsOf(const Group& group, const PaneName& pane, double othersWeight) {
  if (link_ != nullptr) {
    errorGoal_ = link_->error();
    if (link_->confidence() != confidence_.level()) confidence_ = Confidence{link_->confidence()};
  }
  quantilesOf_ = nullptr;
  const Setting setting{confidence_, std::max(group.maxWeight, othersWeight)};
  const bool isPooled = histories_ && group.maxWeight > 1 && static_cast<double>(group.tuples) >= kReliableUnits;
  const SkewHistory* const history = isPooled ? histories_->find(*pane.key) : nullptr;

  Values row;
  row.reserve(4 * query_.aggregates.size() + 4);
  std::vector<Skew> skews;
  Verdict verdict{.reliable = !group.isSuspect && !group.isChosen, .neededRate = errorGoal_ ? 0.0 : 1.0};
  for (std::size_t position = 0; position < query_.aggregates.size(); ++position) {
    std::optional<Estimate> result = estimate(position, group, setting);
    if (result && group.isChosen) result = Estimate::unbounded(result->value);
    append(row, result);

    const Skew skew = result ? result->skew : Skew{};
    const double unitsForSkew = history != nullptr && skew.units > 0 ? history->unitsNeeded(position, skew) : 0;
    if (isPooled) skews.push_back(std::isfinite(skew.cubes) ? skew : Skew{});
    // Where every sampled value was null, those that were dropped need not have been.
    const bool isBacked = result ? result->reliable : setting.hiddenWeight == 1;
    verdict.reliable = verdict.reliable && isBacked && unitsForSkew <= std::max(skew.units, kReliableUnits);
    if (result) verdict.error = std::max(verdict.error, result->relativeError());
    if (link_ != nullptr && errorGoal_) {
      Aim aim{*errorGoal_, confidence_, histories_ ? std::optional{unitsForSkew} : std::nullopt};
      verdict.neededRate = std::max(verdict.neededRate, neededRate(position, group, aim));
      aim.isInBlocks = showsBlocks(group);
      if (aim.isInBlocks) {
        verdict.neededRateInBlocks = std::max(verdict.neededRateInBlocks.value_or(0), neededRate(position, group, aim));
      }
    }
  }
  if (isPooled) (*histories_)[*pane.key].add(pane.window, std::move(skews));
  appendSummary(row, group, verdict);
  if (link_ != nullptr) tellManager(group, pane, verdict);
  poster_.sawRow(pane, row, group.weights.value(), verdict.error, verdict.reliable);
  return row;
}

Values RowWriter::emptyResults(bool isSampled) const {
  Values row;
  for (const detail::Query::Aggregate& aggregate : query_.aggregates) {
    const bool counts = aggregate.function == Function::Count || aggregate.function == Function::Distinct;
    // With no tuple to carry a weight, nothing tells how many a sampler dropped.
    append(row, counts ? std::optional{Estimate{.high = isSampled ? kInfinity : 0}} : std::nullopt);
  }
  appendSummary(row, {}, {.reliable = !isSampled});
  return row;
}

void RowWriter::appendSummary(Values& row, const Group& group, const Verdict& verdict) const {
  row.emplace_back(verdict.reliable);
  row.emplace_back(group.tuples);
  row.emplace_back(populationOf(group.weights));
  if (query_.goal.error) row.emplace_back(verdict.reliable && verdict.error <= errorGoal_.value_or(kInfinity));
}

void RowWriter::tellManager(const Group& group, const PaneName& pane, const Verdict& verdict) const {
  std::string name;
  for (const Encoded value : pane.group) name += value.bytes;
  Units units{static_cast<double>(group.tuples), group.weights.value()};
  const auto fullest = std::ranges::max_element(group.numbers, {}, &Accumulator::tuples);
  if (fullest != group.numbers.end() && fullest->population.tuples() > 0) units = unitsOf(*fullest);
  link_->sawRow({.group = name,
                 .window = histories_ ? std::optional{pane.window} : std::nullopt,
                 .populationUnits = units.population,
                 .sampleUnits = units.sample,
                 .relativeError = verdict.error,
                 .reliable = verdict.reliable,
                 .neededRate = verdict.neededRate,
                 .neededRateInBlocks = verdict.neededRateInBlocks});
}

}  // namespace bora::internal
