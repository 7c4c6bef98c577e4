#include "worker/load_meter.hpp"

#include <pthread.h>

#include <utility>

#include "metrics/process_usage.hpp"

namespace bora::internal {

void LoadMeter::attach() {
  turnTo(Activity::Working);
  const std::lock_guard lock{mutex_};
  if (clockid_t clock{}; pthread_getcpuclockid(pthread_self(), &clock) == 0) cpuClock_ = clock;
}

void LoadMeter::detach() {
  turnTo(Activity::Idle);
  const std::lock_guard lock{mutex_};
  if (cpuClock_) atTurn_.cpu = cpuTime(*cpuClock_);
  cpuClock_.reset();
}

TimePoint LoadMeter::turnTo(Activity activity) {
  const std::lock_guard lock{mutex_};
  const TimePoint now = addTimeSinceTurn(atTurn_);
  activity_ = activity;
  return now;
}

LoadMeter::Reading LoadMeter::read() const {
  const std::lock_guard lock{mutex_};
  Reading reading = atTurn_;
  if (cpuClock_) reading.cpu = cpuTime(*cpuClock_);
  reading.elapsed = addTimeSinceTurn(reading) - startedAt_;
  return reading;
}

TimePoint LoadMeter::addTimeSinceTurn(Reading& totals) const {
  // Under the lock, so that no reader has already counted this time as something else.
  const TimePoint now = Clock::now();
  const Duration spent = now - std::exchange(totals.at, now);
  if (activity_ == Activity::Idle) totals.idle += spent;
  if (activity_ == Activity::Blocked) totals.blocked += spent;
  return now;
}

}  // namespace bora::internal
