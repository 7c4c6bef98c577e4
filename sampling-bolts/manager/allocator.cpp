#include "sampling-bolts/manager/allocator.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "sampling-bolts/estimators/spread.hpp"
#include "sampling-bolts/manager/marks.hpp"
#include "sampling-bolts/mix.hpp"

namespace bora::internal {
namespace {

/// The period of all input, and of tuples with no time.
constexpr std::int64_t kTimeless = INT64_MIN;

/// Needs are measured on samples, and the next window may need more.
constexpr double kPadding = 1.25;
/// A bare rate must also allow for a window that is smaller than the last.
constexpr double kRatePadding = 1.8;
/// Sketches know nothing of windows, nor of the bolts below the sampler.
constexpr double kPriorPadding = 2;
/// The share of the expected units that a window is taken to reach for sure.
constexpr double kTrustedShare = 0.5;
/// A group with fewer units in a window is kept whole, as is one that would lose hardly any.
constexpr double kRareUnits = 256;
constexpr double kLeastWeight = 1.2;
constexpr double kGreatestWeight = 1e7;
/// What stands in for the odds of a group that needed all of its units.
constexpr double kOddsOfWhole = 20;
/// The first units of a window say little about its pace, or about its spread.
constexpr double kUnitsOfDoubt = 4;
constexpr double kUnitsForSpread = 30;
constexpr int kTuplesPerRefresh = 8;
/// Several, as a filter may take some.
constexpr int kWarnings = kTuplesPerRefresh;
/// After a replay. Failures tend to come in runs.
constexpr int kPeriodsOfCoins = 3;

/// By value, a tuple's size is its magnitude plus this share of the mean one.
constexpr double kSizeFloor = 0.25;
/// Going by value pays if it divides the sample by this.
constexpr double kLeastGain = 2;

/// Overflow and 0 / 0 come from extreme values, and ask for all units.
double orInfinite(double need) {
  return std::isnan(need) ? HUGE_VAL : need;
}

double boundedOdds(double odds) {
  return std::isinf(odds) ? kOddsOfWhole : std::max(odds, 1 / kGreatestWeight);
}

/// The nanoseconds from `start` to `time`, and more than any window has if `time` is earlier.
std::uint64_t since(Time start, Time time) {
  return static_cast<std::uint64_t>(time.time_since_epoch().count()) -
         static_cast<std::uint64_t>(start.time_since_epoch().count());
}

/// The offset, from 0 up to the size.
std::int64_t phaseOf(const Tumbling& periods) {
  const std::int64_t rest = periods.offset.count() % periods.size.count();
  return rest < 0 ? rest + periods.size.count() : rest;
}

}  // namespace

void Allocator::Cell::warnOf(double dropWeight) {
  warningsOwed = kWarnings;
  warnedWeight = dropWeight;
}

Fate Allocator::decide(const Arrival& arrival, double shedWeight) {
  Cell* const cell = count(arrival);
  if (design_.mayDrawInBlocks && (std::exchange(lastUnit_, arrival.unit) == arrival.unit || arrival.isReplayed)) {
    periodsOfCoins_ = kPeriodsOfCoins;
    if (const std::optional<double> weight = keptUnits_.weightOf(arrival.unit)) return {.weight = *weight};
    const Fate fate = tossFor(arrival, cell, shedWeight);
    // A block of another task may have kept it. If every such replay were dropped, nothing would mark the loss.
    if (fate.isKept || !arrival.isReplayed || cell == nullptr || cell->replaysPassed == kWarnings) return fate;
    ++cell->replaysPassed;
    return {.weight = arrival.weight};
  }
  if (cell == nullptr || arrival.weight != 1) return tossFor(arrival, cell, shedWeight);

  Blocks& blocks = cell->blocks;
  if (!blocks.isInBlock()) {
    if (cell->warningsOwed > 0 && shedWeight == 1) {
      --cell->warningsOwed;
      return {.stratum = warningOf(cell->warnedWeight)};
    }
    if (!cell->isForBlocks) return tossFor(arrival, cell, shedWeight);
    // With the draw, as another sampler of the same stream gets the same unit.
    blocks.begin(cell->weight, shedWeight, mixBits(arrival.unit ^ std::bit_cast<std::uint64_t>(arrival.draw)));
  }
  const Fate fate = blocks.next(arrival.draw);
  if (fate.isKept) keptUnits_.add(arrival.unit, fate.weight);
  return fate;
}

Fate Allocator::tossFor(const Arrival& arrival, const Cell* cell, double shedWeight) const {
  double weight = cell != nullptr ? cell->weight : 1;
  if (cell != nullptr && cell->typicalValue > 0) {
    const double size = std::abs(arrival.value.value_or(0)) / cell->typicalValue + kSizeFloor;
    weight = 1 + (weight - 1) * (1 + kSizeFloor) / size;
  }
  if (design_.isBelowSampler) weight = std::max(weight, arrival.weight);
  Fate fate = toss(arrival, weight * shedWeight);
  if (design_.seesGroups && weight > 1 && shedWeight == 1 && arrival.weight == 1) fate.stratum = kOwnCoin;
  return fate;
}

Allocator::Cell* Allocator::count(const Arrival& arrival) {
  const std::optional<Time> time = design_.span == Design::Span::Periods ? arrival.time : std::nullopt;
  const auto length = static_cast<std::uint64_t>(design_.periods.size.count());
  const bool isInCurrent = time ? currentStart_ && since(*currentStart_, *time) < length : !currentStart_;
  if (current_ == nullptr || !isInCurrent) enterPeriodOf(time);

  auto entry = current_->cells.find(arrival.group);
  if (entry == current_->cells.end()) {
    const std::size_t cells = current_->cells.size();
    if (cells >= kMaxGroupsPerPeriod && (cells >= kMaxCells / 2 || !targets_.contains(arrival.group))) return nullptr;
    // Input that goes back to old periods opens no new one, and so has none forgotten.
    if (cellCount_ >= 2 * kMaxCells) return nullptr;
    entry = current_->cells.try_emplace(arrival.group).first;
    entry->second.untilRefresh = kTuplesPerRefresh;  // the first are kept, as they cannot show the window's pace
    ++cellCount_;
    const Cell* const before = time && design_.windowsCrossPeriods ? find(currentIndex_ - 1, arrival.group) : nullptr;
    if (before != nullptr && (before->weight > 1 || before->warningsOwed > 0)) {
      entry->second.warnOf(std::max(before->weight, before->warnedWeight));
    }
  }
  Cell& cell = entry->second;
  cell.seen += arrival.weight;
  if (arrival.value) {
    const double value = *arrival.value;
    cell.values.count += arrival.weight;
    cell.values.sum += arrival.weight * value;
    cell.values.magnitude += arrival.weight * std::abs(value);
    cell.values.squares += arrival.weight * value * value;
  }
  if (--cell.untilRefresh < 0) {
    cell.untilRefresh = kTuplesPerRefresh - 1;
    const double progress = time ? static_cast<double>(since(*currentStart_, *time)) / static_cast<double>(length) : 0;
    const double earlier = cell.weight;
    schedule(arrival.group, cell, time ? find(current_->before, arrival.group) : nullptr, progress);
    if ((earlier > 1) != (cell.weight > 1)) cell.warnOf(std::max(earlier, cell.weight));
  }
  cell.slack += arrival.weight * (cell.weight - 1);
  return &cell;
}

void Allocator::schedule(std::uint64_t group, Cell& cell, const Cell* before, double progress) const {
  cell.weight = 1;
  cell.typicalValue = 0;
  cell.isForBlocks = false;
  const std::optional<Target> target = targetOf(group);
  if (!target) return;

  double weight = 1;
  if (target->size == 0) {
    weight = 1 + 1 / (design_.margin * kRatePadding * target->odds);
  } else {
    double expected = before != nullptr ? before->seen : 0;
    if (progress > 0) expected = std::min(expected, (cell.seen + kUnitsOfDoubt) / progress);
    if (std::max(expected, cell.seen) < kRareUnits) return;

    const Moments& values = cell.values.count < kUnitsForSpread && before != nullptr ? before->values : cell.values;
    const bool byValue = design_.mayGoByValue && kLeastGain * target->sizeByValue < target->size &&
                         values.magnitude > 0 && std::isfinite(values.magnitude);
    if (byValue) cell.typicalValue = values.magnitude / values.count;
    cell.isForBlocks = design_.mayDrawInBlocks && periodsOfCoins_ == 0 && !byValue;
    // Blocks start with the size of coins, which is enough behind any filter.
    double size = byValue ? target->sizeByValue : target->size;
    if (cell.isForBlocks && target->sizeInBlocks > 0) size = target->sizeInBlocks;
    size = std::max(size, target->share * sizeForSpread(values, cell));
    weight = 1 + std::max(kTrustedShare * expected, 2 * cell.seen) / (design_.margin * kPadding * size);
  }
  if (weight >= kLeastWeight) cell.weight = std::min(weight, kGreatestWeight);
  if (cell.weight == 1) cell.isForBlocks = false;
}

/// The textbook's size for the values of the moment. It guards against a window that is wilder than those before it.
double Allocator::sizeForSpread(const Moments& values, const Cell& cell) const {
  if (values.count < kUnitsForSpread) return 0;
  if (cell.typicalValue > 0) return orInfinite(precision_ * (1 + kSizeFloor) * square(values.magnitude / values.sum));
  const double ofSum = values.count * values.squares / square(values.sum);
  return orInfinite(precision_ * (design_.value == Design::Value::Mean || cell.isForBlocks ? ofSum - 1 : ofSum));
}

std::optional<Allocator::Target> Allocator::targetOf(std::uint64_t group) const {
  if (prior_) {
    if (prior_->groups && !std::ranges::binary_search(*prior_->groups, group)) return std::nullopt;
    const double size = kPriorPadding * std::max(precision_ * prior_->spread, kRareUnits) / tasks_;
    return Target{.size = size, .sizeByValue = size, .share = 1 / tasks_};
  }
  const auto target = targets_.find(group);
  if (target == targets_.end() || !target->second.canBeSampled) return std::nullopt;
  return target->second;
}

void Allocator::assume(Prior prior) {
  // With no count of a window's units, a size is of no use.
  if (hasLearnt_ || (design_.span != Design::Span::WholeInput && !currentStart_)) return;
  if (prior.groups) std::ranges::sort(*prior.groups);
  prior_ = std::move(prior);
}

void Allocator::learn(std::span<const Needs> notes) {
  // A task whose groups have stopped coming still has their rounds.
  Time oldestThatCounts = Time::min();
  for (const Needs& note : notes) {
    if (note.rounds.size() < Needs::kMaxRounds || !note.rounds.front().window) continue;
    oldestThatCounts = std::max(oldestThatCounts, note.rounds.front().window->start);
  }

  targets_.clear();
  for (const Needs& note : notes) {
    for (const Round& round : note.rounds) {
      if (round.window && round.window->end <= oldestThatCounts) continue;
      std::optional<std::int64_t> period;
      if (design_.span == Design::Span::WholeInput) period = kTimeless;
      if (design_.span == Design::Span::Periods && round.window) period = indexOf(round.window->start);
      for (const Need& need : design_.seesGroups ? std::span{round.groups} : std::span{&round.worst, 1}) {
        learn(need, period ? find(*period, need.group) : nullptr);
      }
      hasLearnt_ = true;
      prior_.reset();
    }
  }
}

void Allocator::learn(const Need& need, const Cell* cell) {
  Target& target = targets_[need.group];
  target.canBeSampled = target.canBeSampled || !std::isinf(need.odds);
  const double odds = boundedOdds(need.odds);
  if (cell == nullptr) {
    target.odds = std::max(target.odds, odds);
    return;
  }
  // After a restart, this task has counted only a part of what the estimator has.
  const double units = std::max(cell->seen, need.population / tasks_);
  const double size = units * odds;
  target.size = std::max(target.size, size);
  if (need.oddsInBlocks) {
    target.sizeInBlocks = std::max(target.sizeInBlocks, units * boundedOdds(*need.oddsInBlocks));
  }
  target.share = std::max(target.share, std::min(units / need.population, kGreatestWeight));

  // The estimator's need is for coins. What going by value needs shows in the error that it gave, or else in the
  // values.
  const Moments& values = cell->values;
  const double byValue = cell->typicalValue > 0 && cell->slack > 0
                             ? square(units) / cell->slack * need.excess
                             : size * (1 + kSizeFloor) * square(values.magnitude) / (values.count * values.squares);
  target.sizeByValue = std::max({target.sizeByValue, std::min(orInfinite(byValue), size), target.share * kRareUnits});
}

double Allocator::highestRate() const {
  if (current_ == nullptr) return 1;
  // The current period has not yet had all its groups, nor all their units.
  const auto complete = periods_.find(current_->before);
  const bool hasComplete = currentStart_ && complete != periods_.end();
  double least = kGreatestWeight;
  for (const auto& [group, cell] : (hasComplete ? complete->second : *current_).cells) {
    Cell atStart = hasComplete ? Cell{} : cell;
    schedule(group, atStart, hasComplete ? &cell : nullptr, 0);
    least = std::min(least, atStart.typicalValue > 0 ? 1 : atStart.weight);
    if (least == 1) break;
  }
  return 1 / least;
}

std::int64_t Allocator::indexOf(Time time) const {
  const std::int64_t length = design_.periods.size.count();
  const std::int64_t phase = phaseOf(design_.periods);
  const std::int64_t shifted = std::max(time.time_since_epoch().count(), kTimeless + 1 + phase) - phase;
  return shifted / length - (shifted % length < 0 ? 1 : 0);
}

void Allocator::enterPeriodOf(std::optional<Time> time) {
  const std::int64_t index = time ? indexOf(*time) : kTimeless;
  if (!periods_.contains(index)) {
    while (periods_.size() >= kMaxPeriods || cellCount_ > kMaxCells) {
      cellCount_ -= periods_.extract(periodsByAge_.front()).mapped().cells.size();
      periodsByAge_.pop_front();
    }
    // After a gap, the period to go by is the last that had input. The first has none.
    const bool followsOne = time && (periods_.contains(index - 1) || !currentStart_);
    periods_[index].before = followsOne ? index - 1 : currentIndex_;
    periodsByAge_.push_back(index);
    if (periodsOfCoins_ > 0) --periodsOfCoins_;
  }
  current_ = &periods_.at(index);
  currentIndex_ = index;
  currentStart_.reset();
  if (!time) return;
  // Unsigned, as the period of the earliest time starts before it.
  const auto start = static_cast<std::uint64_t>(index) * static_cast<std::uint64_t>(design_.periods.size.count()) +
                     static_cast<std::uint64_t>(phaseOf(design_.periods));
  currentStart_ = Time{std::chrono::nanoseconds{static_cast<std::int64_t>(start)}};
}

const Allocator::Cell* Allocator::find(std::int64_t period, std::uint64_t group) const {
  const auto cells = periods_.find(period);
  if (cells == periods_.end()) return nullptr;
  const auto cell = cells->second.cells.find(group);
  return cell == cells->second.cells.end() ? nullptr : &cell->second;
}

}  // namespace bora::internal
