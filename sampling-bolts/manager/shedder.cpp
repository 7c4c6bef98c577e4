#include "sampling-bolts/manager/shedder.hpp"

#include <algorithm>
#include <cmath>

namespace bora::internal {
namespace {

using namespace std::chrono_literals;

constexpr Seconds kTurn = 200ms;
/// For a new share to reach a sampler in another worker, and for the loads there to come back.
constexpr Seconds kRoundTrip = 150ms;
constexpr Seconds kLongestSettling = 1s;
constexpr Seconds kMemory = 1400ms;
/// An overload is over once all input has been affordable for this long.
constexpr Seconds kCalm = 500ms;
/// Overloads that are further apart are not bursts. Between those that are, the memory spans this many lulls.
constexpr Seconds kLongestLull = 5s;
constexpr double kLullsRemembered = 2;
constexpr Seconds kShortestDrain = 500ms;

/// Shedding aims at this share of the busiest executor's time, and ends when all input would take under `kSaturated`.
constexpr double kTargetBusy = 0.8;
constexpr double kSaturated = 0.9;
/// In bursts, a wait beyond this part of the goal lowers the share although the bolts keep up.
constexpr double kTooLong = 0.7;
constexpr double kTargetCpu = 0.9;
/// Shedding for the cpu ends where the bolts that it relieves use less than this share of all.
constexpr double kLeastWorthShedding = 0.05;

/// Speeds are seconds of input done in a second.
constexpr double kLeastSpeed = 0.05;
constexpr double kCatchingUp = 1.2;
/// Without live times, nothing shows by how much a saturated bolt is too slow.
constexpr double kGuessedSpeed = 0.4;

/// The share may rise by more only if the busiest moment leaves room for that.
constexpr double kCautiousRise = 2;
constexpr double kSmallestChange = 0.08;
constexpr double kTiny = 1e-6;

}  // namespace

void Shedder::step(Seconds now, const Goal& goal, const Pressure& pressure) {
  if (goal != goal_) {
    goal_ = goal;
    recent_.clear();
    if (!mayShedFor(goal, cause_)) share_ = 1;
  }
  const bool isSettling = now < settledAt_;
  // Waits just after a cut are those of the old share. After a rise, no burst may go unseen.
  if (!isSettling || !wasCut_) {
    peaks_ = {std::max(peaks_.latency, pressure.latency()), std::max(peaks_.queueDelay, pressure.queueDelay),
              std::max(peaks_.busy, pressure.busy)};
  }
  if (isSettling) return;
  if (!turn_) {
    turn_ = Turn{.start = now, .firstLag = pressure.lag};
    return;
  }
  turn_->steps += 1;
  turn_->busy += pressure.busy;
  turn_->cores += pressure.cores;
  turn_->relievedCores += pressure.relievedCores;
  if (now - turn_->start >= kTurn) decide(now, goal, pressure);
}

void Shedder::decide(Seconds now, const Goal& goal, const Pressure& pressure) {
  const LatencyShares forLatency =
      mayShedFor(goal, Goal::Kind::Latency) ? sharesForLatency(now, *goal.latency, pressure) : LatencyShares{};
  watchForBursts(now, forLatency);

  const bool isOver = !isInBursts() && now - pressedAt_ >= kCalm;
  std::erase_if(recent_, [&](const Affordable& earlier) {
    return earlier.until <= now || (isOver && earlier.cause == Goal::Kind::Latency);
  });
  const Seconds forgottenAt = now + std::max(kMemory, kCalm + kLullsRemembered * lull_);
  const double rise = std::max(kCautiousRise, kTargetBusy / std::max(peaks_.busy, kTiny));
  recent_.push_back({share_ * rise, cause_, forgottenAt});
  recent_.push_back({forLatency.lasting, Goal::Kind::Latency, forgottenAt});
  recent_.push_back({forLatency.draining, Goal::Kind::Latency, now});
  if (mayShedFor(goal, Goal::Kind::Cpu)) recent_.push_back({shareForCpu(*goal.cpu), Goal::Kind::Cpu, forgottenAt});
  const Affordable least = std::ranges::min(recent_, {}, &Affordable::share);

  if (least.share < 1) cause_ = least.cause;
  peaks_ = {};
  const double next = std::clamp(least.share, floor_, 1.0);
  const bool reachesEnd = next != share_ && (next == 1 || next == floor_);
  if (reachesEnd || std::abs(next / share_ - 1) >= kSmallestChange) {
    wasCut_ = next < share_;
    share_ = next;
    settledAt_ = now + std::min(kRoundTrip + pressure.queueDelay, kLongestSettling);
    turn_.reset();
  } else {
    turn_ = Turn{.start = now, .firstLag = pressure.lag};
  }
}

void Shedder::watchForBursts(Seconds now, const LatencyShares& shares) {
  // Bursts are over once calm or overload has lasted.
  if (now - std::min(calmAt_, pressedAt_) > kLongestLull) lull_ = {};
  if (shares.lasting >= 1 && !shares.isOverloaded) {
    calmAt_ = now;
    return;
  }
  const bool endsLull = calmAt_ > pressedAt_ && now - pressedAt_ <= kLongestLull;
  if (endsLull && (shares.isOverloaded || isInBursts())) lull_ = std::max(lull_, now - pressedAt_);
  pressedAt_ = now;
}

Shedder::LatencyShares Shedder::sharesForLatency(Seconds now, Seconds goal, const Pressure& pressure) const {
  const bool isShedding = share_ < 1 && cause_ == Goal::Kind::Latency;
  if (!isShedding && peaks_.latency < goal / 2) return {};

  const double busy = std::max(turn_->busy / turn_->steps, kTiny);
  const bool isSaturated = busy > kSaturated;
  double speed = isSaturated && pressure.latency() > goal / 2 ? kGuessedSpeed : 1;
  if (pressure.lag && turn_->firstLag) speed = 1 - (*pressure.lag - *turn_->firstLag) / (now - turn_->start);
  // If lag grows while the bolts have time to spare, the cause is elsewhere and shedding is no cure.
  if (!isSaturated) speed = std::max(speed, 1.0);
  // While a burst is worked off, lag grows as if the bolts stood still.
  speed = std::max(speed, isInBursts() ? kGuessedSpeed : kLeastSpeed);

  const double allInputWouldTake = busy / (share_ * speed);
  double lasting = allInputWouldTake <= kSaturated ? 1 : kTargetBusy / allInputWouldTake;
  // Bursts wait in the queues although the bolts have time on average, and the wait grows with the share.
  const Seconds waited = std::min(peaks_.latency, 4 * peaks_.queueDelay);
  const bool wasTooLong = isShedding && waited > kTooLong * goal;
  const double leastFactor = wasTooLong && isInBursts() ? 0.5 : 1;
  if (waited > Seconds{}) lasting = std::min(lasting, share_ * std::max(goal / 2 / waited, leastFactor));

  // A lag that stays as it is has its cause elsewhere too.
  const bool hasBacklog = (isSaturated || speed > kCatchingUp) && pressure.latency() > goal / 2;
  if (!hasBacklog) return {lasting, lasting, wasTooLong};
  return {lasting, kTargetBusy / allInputWouldTake / (1 + pressure.latency() / std::max(goal, kShortestDrain)),
          isSaturated || wasTooLong};
}

double Shedder::shareForCpu(double goal) const {
  const double cores = std::max(turn_->cores / turn_->steps, kTiny);
  const double relieved = std::max(turn_->relievedCores / turn_->steps, kTiny);
  if (cores <= goal * share_) return 1;
  // As if all cost were in proportion to the share. Some is not, so this takes several turns, but never overshoots.
  return share_ * std::max(kTargetCpu * goal / cores, kLeastWorthShedding * cores / relieved);
}

}  // namespace bora::internal
