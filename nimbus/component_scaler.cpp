#include "nimbus/component_scaler.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

namespace bora::internal {
namespace {

constexpr double kOverloaded = 0.9;
/// The shedder aims at 80%, and lets go only well below a full load.
constexpr double kOverloadedWhileShed = 0.8;
constexpr double kUnderused = 0.45;
/// Of an executor: a demand that is only this much above a whole number gets no further one.
constexpr double kRounding = 0.05;
/// No single measurement is trusted further.
constexpr int kGreatestGrowth = 8;
/// Without a lag, a backlog that is being worked off looks like too few executors. After a fourfold rise it is gone in
/// twice the time in which it arose.
constexpr int kOwnCatchUpSettlings = 3;

/// For this long, views still show some of a load that has gone.
constexpr std::chrono::seconds kViewSpan{5};
constexpr int kMostPatience = 32;
/// A growth takes back a shrink if it comes within this many of the shrink's waits.
constexpr int kRegretWaits = 4;

/// The gain of a smaller growth would be lost in the noise.
constexpr double kLeastGrowthJudged = 1.25;
constexpr double kLeastGain = 1.12;
/// Of a growth that did not help, a component keeps this much, so that it shows when the cause has gone. The rest is
/// worth a rebalance only if it is as much again.
constexpr int kKeptGrowth = 2;
/// A stalled component whose capacity has changed by this factor has another problem now.
constexpr double kNewSituation = 1.5;
/// The busiest executor over the mean.
constexpr double kSkewed = 1.5;
constexpr double kComputes = 0.5;  // cores

int executorsFor(double demand) {
  return static_cast<int>(std::clamp<double>(std::ceil(demand / kTargetBusy - kRounding), 1, kMaxTasks));
}

std::string figures(const ComponentLoad& load, const Demand& demand, double need) {
  return fmt::format("{:.0f}% busy at {:.0f} tuples a second{}{}{}; the demand is the work of {:.1f} executors",
                     100 * load.busy, load.rate, load.isJammed ? ", with its queues full in turn" : "",
                     demand.cause.empty() ? "" : ", and ", demand.cause, need);
}

std::string likelyLimit(const ComponentLoad& load) {
  if (load.busy > kSkewed * load.meanBusy) {
    return fmt::format("one executor is {:.0f}% busy and the mean is {:.0f}%, as with a hot key", 100 * load.busy,
                       100 * load.meanBusy);
  }
  if (load.cores > kComputes) {
    return fmt::format("its executors get {:.1f} cores in all, as when the machines have no more", load.cores);
  }
  if (load.isJammed) return "its executors have time, as with short queues or a low topology.max.spout.pending";
  return "its executors seem to wait for something that they share, or for a core";
}

}  // namespace

ComponentScaler::ComponentScaler(const GraphComponent& component)
    : bounds_(component.autoscale.value()), executors_(component.executors) {}

int ComponentScaler::ceiling() const {
  if (isFrozen_) return executors_;
  return stall_ ? stall_->executors : bounds_.most;
}

void ComponentScaler::interrupt() {
  watchedSince_ = overloadedSince_ = underusedSince_ = kNever;
  if (trial_) trial_ = Trial{trial_->before};
  peak_.reset();
  wish_.reset();
}

void ComponentScaler::granted(TimePoint now, int executors) {
  const int before = std::exchange(executors_, executors);
  trial_.reset();
  mayBeCatchingUp_ = true;
  if (executors < before) {
    shrunkAt_ = now;
    return;
  }
  if (executors >= kLeastGrowthJudged * before) trial_ = Trial{{before, capacity_.value()}};
  if (const std::optional<TimePoint> shrunkAt = std::exchange(shrunkAt_, std::nullopt)) {
    const bool isRegretted = now - *shrunkAt < kRegretWaits * shrinkWait();
    patience_ = std::clamp(isRegretted ? 2 * patience_ : patience_ / 2, 1, kMostPatience);
  }
}

Duration ComponentScaler::peakSpan() const {
  return patience_ * bounds_.settling;
}

Duration ComponentScaler::shrinkWait() const {
  return std::max<Duration>(peakSpan(), kViewSpan) + peakSpan();
}

double ComponentScaler::reach() const {
  const auto notFewer = jams_.lower_bound(executors_);
  return notFewer == jams_.begin() ? 1 : std::prev(notFewer)->second;
}

bool ComponentScaler::hasLasted(TimePoint since, TimePoint now) const {
  return since != kNever && now - since >= bounds_.settling;
}

std::optional<std::string> ComponentScaler::observe(const ComponentLoad& load, const Demand& demand, TimePoint from,
                                                    TimePoint to) {
  // With time to spare it has all that it needs, and fixed costs make its capacity seem less than it is.
  if (std::max(load.used(), demand.wanted / executors_) < kTargetBusy) {
    trial_.reset();
  } else {
    reviewStall(load);
  }
  std::optional<std::string> news = judgeGrowth(load, from, to);
  followDemand(load, demand, from, to);
  wish_ = wishFor(load, demand, to);

  const bool isAtBound = executors_ == bounds_.most && !stall_ && demand.wanted > executors_;
  if (isAtBound && hasLasted(overloadedSince_, to) && !std::exchange(hasToldOfBound_, true)) {
    news = figures(load, demand, demand.wanted) + ", but it may have no more (topology.autoscale.max.executors)";
  }
  return news;
}

std::optional<std::string> ComponentScaler::judgeGrowth(const ComponentLoad& load, TimePoint from, TimePoint to) {
  if (!trial_) return std::nullopt;
  trial_->since = std::min(trial_->since, from);
  trial_->after.add(load.capacity());
  if (!hasLasted(trial_->since, to)) return std::nullopt;
  const Capacity before = trial_->before;
  const double after = trial_->after.value();
  trial_.reset();
  if (after >= kLeastGain * before.rate) return std::nullopt;
  const int kept = std::max(kKeptGrowth * before.executors, bounds_.least);
  stall_ = {executors_ >= 2 * kept ? kept : executors_, after};
  return fmt::format("it gets no more executors, as {} can take {:.0f} tuples a second and {} could take {:.0f}: {}",
                     executors_, after, before.executors, before.rate, likelyLimit(load));
}

void ComponentScaler::reviewStall(const ComponentLoad& load) {
  if (!stall_ || stall_->executors != executors_) return;
  if (load.capacity() > kNewSituation * stall_->rate || kNewSituation * load.capacity() < stall_->rate) stall_.reset();
}

void ComponentScaler::followDemand(const ComponentLoad& load, const Demand& demand, TimePoint from, TimePoint to) {
  watchedSince_ = std::min(watchedSince_, from);
  const bool isOverloaded = demand.usable > (demand.isShed ? kOverloadedWhileShed : kOverloaded) * executors_;
  if (overloadedSince_ == kNever) capacity_ = {};
  if (isOverloaded) capacity_.add(load.capacity());
  overloadedSince_ = isOverloaded ? std::min(overloadedSince_, from) : kNever;
  mayBeCatchingUp_ = mayBeCatchingUp_ && isOverloaded;

  if (load.isJammed) jams_[executors_] = load.busy;
  const double need = std::max(demand.wanted, load.busy * executors_ / reach());
  // Input that is held back or shed may come at any moment.
  const bool isUnderused =
      !demand.isHeldBack && !demand.isShed && need < kUnderused * executors_ && executorsFor(need) < executors_;
  underusedSince_ = isUnderused ? std::min(underusedSince_, from) : kNever;
  const bool isNearEnd = isUnderused && to - underusedSince_ > shrinkWait() - peakSpan();
  peak_ = isNearEnd ? std::optional{std::max(peak_.value_or(0), need)} : std::nullopt;
  if (need < kTargetBusy * executors_) hasToldOfBound_ = false;
}

std::optional<ComponentScaler::Wish> ComponentScaler::wishFor(const ComponentLoad& load, const Demand& demand,
                                                              TimePoint now) const {
  if (isFrozen_) return std::nullopt;
  Wish wish{executors_};
  if (stall_ && stall_->executors < executors_) {
    wish = {stall_->executors, true, "its last growth did not help"};
  } else if (overloadedSince_ != kNever && !trial_) {
    const int settlings = mayBeCatchingUp_ && demand.isGuessed ? kOwnCatchUpSettlings : 1;
    const int most = std::min(ceiling(), kGreatestGrowth * executors_);
    wish = {std::min(executorsFor(demand.usable), most), now - overloadedSince_ >= settlings * bounds_.settling,
            figures(load, demand, demand.wanted)};
  } else if (peak_) {
    wish = {executorsFor(*peak_), now - underusedSince_ >= shrinkWait(), figures(load, demand, *peak_)};
  }
  wish.executors = std::clamp(wish.executors, bounds_.least, bounds_.most);
  if (wish.executors == executors_) return std::nullopt;
  if (!wish.isDue && (executors_ < bounds_.least || executors_ > bounds_.most)) {
    wish.isDue = hasLasted(watchedSince_, now);
    wish.reason = fmt::format("its bounds are {} and {}", bounds_.least, bounds_.most);
  }
  return wish;
}

}  // namespace bora::internal
