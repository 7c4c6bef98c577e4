#include "worker/bolt_clocks.hpp"

namespace bora::internal {
namespace {

using enum TimeDomain;

/// The machine's clock may be set while an executor sleeps.
constexpr Duration kLongestTimerSleep = std::chrono::seconds{1};
constexpr Duration kWarnOfNoWatermark = std::chrono::seconds{30};
constexpr std::uint32_t kTimersBetweenUpkeep = 256;

std::vector<ExecutorId> forwardSenders(const Topology& topology, const ComponentSpec& bolt) {
  std::vector<ExecutorId> senders = sendersOf(topology, bolt);
  std::erase_if(senders, [&](ExecutorId sender) { return isBackEdge(topology.componentOfExecutor(sender), bolt); });
  return senders;
}

/// The highest of all tasks', since any of them may have closed windows whose keys come here.
Time restoredWatermark(const Recovery& recovery, const ComponentSpec& bolt) {
  Time watermark = Time::min();
  if (!recovery.environment.restored) return watermark;
  for (const TaskPart* const part : recovery.environment.restored->partsOf(bolt.id)) {
    watermark = std::max(watermark, part->watermark);
  }
  return watermark;
}

}  // namespace

BoltClocks::BoltClocks(Executor& executor, const Tasks& tasks, Duration patience)
    : executor_(executor),
      tasks_(tasks),
      patience_(patience),
      input_(forwardSenders(executor.topology(), executor.component()),
             restoredWatermark(executor.host().recovery(), executor.component())) {
  follow();
}

void BoltClocks::begin() {
  for (const auto& task : tasks_) {
    ManagedState& state = task->managedState();
    state.follow(clock_);
    if (state.hasTimers(Event)) warnAt_ = Clock::now() + kWarnOfNoWatermark;
    hasOwnWatermarks_ = hasOwnWatermarks_ || task->givesWatermarks();
    inUse_ = inUse_ || hasOwnWatermarks_ || state.hasTimers(Processing) || state.hasTimers(Event);
  }
}

void BoltClocks::hear(const Message& watermark) {
  input_.hear(watermark.from, watermarkIn(watermark));
  follow();
}

void BoltClocks::senderFinished(ExecutorId sender) {
  input_.end(sender);
  follow();
}

void BoltClocks::follow() {
  inUse_ = inUse_ || input_.value() != Watermark{};
  if (input_.value().time <= watermark()) return;
  clock_.watermark.store(input_.value().time, std::memory_order_relaxed);
  clock_.hasDueTimers = true;
}

std::uint32_t BoltClocks::advanceInUse(TimePoint now, bool held, std::uint32_t limit) {
  std::uint32_t callbacks = 0;
  if (!held && isBehind()) callbacks += catchUp(limit);
  for (const auto& task : tasks_) {
    if (held || !task->managedState().hasTimers(Processing)) continue;
    callbacks += task->fireTimers(Processing, executor_.host().recovery().environment.clock(), limit);
  }
  if (input_.value().idle && !executor_.publishedWatermark().idle) {
    // Nobody will wait for this bolt, so what it has gathered must leave first.
    for (const auto& task : tasks_) task->idle();
  }
  if (!isBehind()) passOn(now, held);
  if (now >= warnAt_) {
    warnAt_ = watermark() == Time::min() ? now + kWarnOfNoWatermark : kNever;
    const auto waits = [](const auto& task) { return task->managedState().nextTimer(Event).has_value(); };
    if (watermark() == Time::min() && std::ranges::any_of(tasks_, waits)) {
      warnAt_ = kNever;
      tasks_.front()->log().warn(
          "it waits for event time, but some task above has given no watermark; unless input is going to end, give its "
          "spout a delay, and an idle timeout if a task may have no input");
    }
  }
  return callbacks;
}

std::uint32_t BoltClocks::catchUp(std::uint32_t limit) {
  std::uint32_t callbacks = 0;
  clock_.hasDueTimers = false;
  for (const auto& task : tasks_) {
    const std::uint32_t fired = task->fireTimers(Event, watermark(), limit);
    if (fired == limit) clock_.hasDueTimers = true;
    callbacks += fired;
  }
  if (isBehind() || std::exchange(announced_, watermark()) == watermark()) return callbacks;
  for (const auto& task : tasks_) task->onWatermark(announced_);
  return callbacks + 1;
}

void BoltClocks::passOn(TimePoint now, bool held) {
  Watermark mark{announced_, input_.value().idle};
  if (hasOwnWatermarks_) {
    ownWatermarkIsStale_ = now < ownWatermarkAt_ && !held;
    if (ownWatermarkIsStale_) return;
    ownWatermarkAt_ = now + kWatermarkPeriod;
    LowestWatermark lowest;
    for (const auto& task : tasks_) lowest.add(task->ownWatermark(now, held));
    mark = {lowest.result().time, mark.idle || lowest.result().idle};
  }
  if (mark == executor_.publishedWatermark() && giveUpAt_ == kNever) return;
  const Time time = behindHeldInputs(mark.time, now);
  executor_.publish({time, mark.idle && time == mark.time});
}

void BoltClocks::giveOwnWatermark(TimePoint now) {
  ownWatermarkAt_ = now;
  passOn(now, false);
}

Time BoltClocks::behindHeldInputs(Time time, TimePoint now) {
  Time earliest = Time::max();
  for (const auto& task : tasks_) earliest = std::min(earliest, task->earliestHeldTime());
  if (earliest >= time) {
    heldAt_ = Time::max();
    giveUpAt_ = kNever;
    return time;
  }
  if (std::exchange(heldAt_, earliest) != earliest) giveUpAt_ = now + patience_;
  if (now < giveUpAt_) return earliest;
  tasks_.front()->reportError(
      "it has held the watermark back for a whole message timeout, with a tuple that it has neither acked nor failed; "
      "what it emits for that tuple will be late");
  for (const auto& task : tasks_) task->forgetHeldTimesBefore(time);
  giveUpAt_ = kNever;
  return time;
}

TimePoint BoltClocks::nextEvent(bool held) const {
  if (!isInUse() || held) return kNever;
  if (isBehind()) return {};
  TimePoint next = std::min({giveUpAt_, warnAt_, ownWatermarkIsStale_ ? ownWatermarkAt_ : kNever});
  for (const auto& task : tasks_) {
    if (hasOwnWatermarks_) next = std::min(next, task->idleAt());
    const std::optional<Time> due = task->managedState().nextTimer(Processing);
    if (!due) continue;
    const Time time = executor_.host().recovery().environment.clock();
    next = std::min(next, Clock::now() + (std::clamp(*due, time, time + kLongestTimerSleep) - time));
  }
  return next;
}

void BoltClocks::runOut() {
  stop();
  for (const TimeDomain domain : {Processing, Event}) {
    if (domain == Event) clock_.watermark.store(Time::max(), std::memory_order_relaxed);
    for (const auto& task : tasks_) {
      task->managedState().closeTimers(domain);
      while (task->fireTimers(domain, Time::max(), kTimersBetweenUpkeep) > 0) task->managedState().maintain();
    }
  }
  if (std::exchange(announced_, Time::max()) == Time::max()) return;
  for (const auto& task : tasks_) task->onWatermark(announced_);
}

}  // namespace bora::internal
