#include "worker/spout_executor.hpp"

namespace bora::internal {
namespace {

using namespace std::chrono_literals;

constexpr Duration kSavePeriod = 500ms;
/// Finding the earliest pending tree takes about a hundredth of this for each.
constexpr Duration kWatermarkPeriodPerTree = 200ns;
constexpr Duration kShortestPause = 50us;
/// Acks do not cut short a pause of this length or less.
constexpr Duration kLongestUnbrokenPause = 1ms;
/// A spout that waits for acks lets them gather for this share of its `Turnover`, so the bolts still have most of
/// their work when it wakes.
constexpr int kNapsPerTurnover = 8;
/// A tree has left the processor's cache by the time of its acks, so it is fetched this far ahead.
constexpr std::size_t kAckLookaheadBytes = 24 * kAckUpdateBytes;

/// However many spouts are idle, together they are asked a few hundred times a second.
Duration longestPause(const Host& host) {
  int spouts = 0;
  for (const ComponentSpec& component : host.topology().components()) {
    for (const ExecutorId executor : component.executors()) spouts += component.isSpout && host.runs(executor) ? 1 : 0;
  }
  return std::clamp<Duration>(spouts * 4ms, 20ms, 600ms);
}

TimePoint endOfPause(TimePoint now, Duration pause) {
  if (pause <= kLongestUnbrokenPause) return now + pause;
  return onGrid(now, kBeat * std::bit_floor(static_cast<std::uint64_t>(pause / kBeat)));
}

std::uint64_t numberAt(std::string_view bytes, std::size_t offset) {
  std::uint64_t number = 0;
  std::memcpy(&number, &bytes[offset], sizeof number);
  return number;
}

}  // namespace

SpoutExecutor::SpoutExecutor(Host& host, ExecutorId id) : Executor(host, id), longestPause_(longestPause(host)) {
  for (const TaskId task : component().tasksOf(id)) byPosition_.push_back(&tasks_.emplace_back(*this, task));
  for (const ComponentSpec& bolt : topology().components()) {
    if (topology().reaches(component(), bolt)) std::ranges::copy(bolt.executors(), std::back_inserter(boltsBelow_));
  }
  if (host.keepsProgress()) saves_ = Periodic{kSavePeriod, Clock::now()};
  if (config().get<bool>("topology.enable.message.timeouts")) {
    sweepPeriod_ = fromSeconds(config().get<double>("topology.message.timeout.secs")) / Ledger::kSweepsPerTimeout;
  }
}

bool SpoutExecutor::isQuiet() const {
  return !anyTask([](const SpoutTask& task) { return task.stats().emitted() > 0; });
}

void SpoutExecutor::openTasks() {
  for (SpoutTask& task : tasks_) task.open();
}

void SpoutExecutor::tickTasks() {
  for (SpoutTask& task : tasks_) task.tick();
}

void SpoutExecutor::closeTasks() noexcept {
  for (SpoutTask& task : tasks_) failOnException([&] { task.close(); });
}

void SpoutExecutor::handle(Message& message) {
  switch (message.kind) {
    case MessageKind::Acks:
      applyAcks(message.body.bytes());
      break;
    case MessageKind::Throttle:
      message.argument != 0 ? void(throttlers_.insert(message.from)) : void(throttlers_.erase(message.from));
      break;
    case MessageKind::Barrier:
      passBarrier(Marker::unpack(message.argument), false, Time::min());
      break;
    case MessageKind::FailPending:
      for (SpoutTask& task : tasks_) task.failAll();
      break;
    case MessageKind::Activate:
      if (!ended()) setActive(!draining_ && message.argument != 0);
      host().commandObeyed(id());
      break;
    case MessageKind::Drain:
    case MessageKind::Suspend:
      if (!std::exchange(draining_, true)) suspending_ = message.kind == MessageKind::Suspend;
      setActive(false);
      break;
    default:
      break;
  }
}

void SpoutExecutor::setActive(bool active) {
  active_ = active;
  started_ = started_ || active;
  lastEmitAt_ = now();
  for (SpoutTask& task : tasks_) task.setActive(active);
}

SpoutTask* SpoutExecutor::taskOf(RootId root) {
  const auto position = static_cast<std::size_t>(spoutTaskOf(root) - firstTask());
  return position < byPosition_.size() ? byPosition_[position] : nullptr;
}

std::size_t SpoutExecutor::pendingTrees() const {
  std::size_t pending = 0;
  for (const SpoutTask& task : tasks_) pending += task.pending();
  return pending;
}

void SpoutExecutor::applyAcks(std::string_view updates) {
  const std::size_t pendingBefore = pendingTrees();
  for (; updates.size() >= kAckUpdateBytes; updates.remove_prefix(kAckUpdateBytes)) {
    if (updates.size() >= kAckLookaheadBytes + kAckUpdateBytes) {
      __builtin_prefetch(&updates[std::min(2 * kAckLookaheadBytes, updates.size() - 1)]);
      const RootId later = numberAt(updates, kAckLookaheadBytes + 1);
      if (const SpoutTask* const task = taskOf(later)) task->prefetch(later);
    }
    const RootId root = numberAt(updates, 1);
    const std::uint64_t edges = numberAt(updates, 1 + sizeof root);
    if (SpoutTask* const task = taskOf(root)) task->apply(static_cast<AckUpdate>(updates[0]), root, edges);
  }
  turnover_.observe(now(), pendingBefore, pendingTrees());
}

bool SpoutExecutor::step() {
  const bool held = outbox().held(now());
  const bool mayEmit = active_ && !held && throttlers_.empty();
  if (now() >= sweepAt_) sweep();
  const bool busy = mayEmit && pollTasks();
  std::size_t pending = 0;
  for (SpoutTask& task : tasks_) {
    task.ackCompleteAtBirth();
    pending += task.pending();
  }
  showPending(pending);
  if (saves_.due(now())) saveProgress();

  const auto lives = [this](const SpoutTask& task) { return draining_ ? task.pending() > 0 : !task.ended(); };
  announceDraining(
      anyTask([&](const SpoutTask& task) { return lives(task) && started_ && (task.finished() || !active_); }));
  if (!anyTask(lives)) {
    if (suspending_ && anyTask(std::not_fn(&SpoutTask::ended))) markSuspended();
    if (host().keepsProgress()) saveProgress();
    for (SpoutTask& task : tasks_) task.closeAsyncCollector();
    return false;
  }
  // Spaced from the last sweep and not by a schedule, so that a late one never shortens a timeout.
  if (sweepAt_ == kNever && sweepPeriod_ > Duration::zero() && anyTask(&SpoutTask::pending)) {
    sweepAt_ = now() + sweepPeriod_;
  }
  if (started_ && anyTask(&SpoutTask::givesWatermarks)) keepEventTime(mayEmit);
  if (!busy) rest(mayEmit, held);
  return true;
}

void SpoutExecutor::sweep() {
  for (SpoutTask& task : tasks_) task.sweep();
  sweepAt_ = kNever;
}

void SpoutExecutor::saveProgress() {
  if (takesCheckpoints()) {
    saves_ = {};
    return;
  }
  for (SpoutTask& task : tasks_) task.saveProgress();
  saves_.advance(now());
}

void SpoutExecutor::keepEventTime(bool mayEmit) {
  // A task must hear of being held back before it sleeps, or the sleep would count towards idleness.
  const bool mustObserve = !mayEmit || anyTask(&SpoutTask::atPendingLimit);
  if (now() >= watermarkDueAt_) return giveWatermark(mayEmit);
  for (SpoutTask& task : tasks_) {
    if (mustObserve) task.ownWatermark(now(), !mayEmit || task.atPendingLimit());
  }
  watermarkWakeAt_ = watermarkDueAt_;
}

void SpoutExecutor::giveWatermark(bool mayEmit) {
  LowestWatermark lowest;
  std::size_t pending = 0;
  watermarkWakeAt_ = kNever;
  for (SpoutTask& task : tasks_) {
    if (task.ended()) continue;
    lowest.add(task.heldWatermark(now(), !mayEmit || task.atPendingLimit()));
    pending += task.pending();
    watermarkWakeAt_ = std::min(watermarkWakeAt_, task.watermarkChangesAt());
  }
  publish(lowest.result());
  watermarkDueAt_ = now() + std::max(kWatermarkPeriod, static_cast<std::int64_t>(pending) * kWatermarkPeriodPerTree);
}

void SpoutExecutor::beforeLateTuple() {
  // With trees pending, lateness depends on timing anyway.
  if (started_ && !ended() && !anyTask(&SpoutTask::pending)) giveWatermark(true);
}

void SpoutExecutor::announceDraining(bool draining) {
  if (std::exchange(announcedDraining_, draining) == draining) return;
  outbox().flush(Urgency::Now);
  sendTo(boltsBelow_, MessageKind::Draining, draining ? 1 : 0);
}

bool SpoutExecutor::pollTasks() {
  if (tasks_.front().usesIngestionTime()) {
    const Time time = host().recovery().environment.clock();
    for (SpoutTask& task : tasks_) task.setIngestionTime(time);
  }
  const std::size_t taskCount = byPosition_.size();
  std::uint32_t calls = 0;
  std::size_t quietTasks = 0;
  bool emitted = false;
  while (quietTasks < taskCount && (!emitted || calls < stride()) && (calls == 0 || !outbox().needsAttention())) {
    SpoutTask& task = *byPosition_[nextTask_];
    if (++nextTask_ == taskCount) nextTask_ = 0;
    ++quietTasks;
    if (!task.wantsCall(now())) continue;
    ++calls;
    if (task.nextTuple(now())) {
      quietTasks = 0;
      emitted = true;
    }
  }
  finishSlice(calls);
  if (emitted) lastEmitAt_ = now();
  return quietTasks < taskCount;
}

void SpoutExecutor::rest(bool mayEmit, bool held) {
  TimePoint nextCall = kNever;
  bool awaitsAcks = !mayEmit;
  if (mayEmit) {
    const Duration pause = std::clamp((now() - lastEmitAt_) / 4, kShortestPause, longestPause_);
    for (const SpoutTask& task : tasks_) {
      if (task.atPendingLimit()) {
        awaitsAcks = true;
      } else {
        nextCall = std::min({nextCall, task.wakeAt(), task.wantsCall(now()) ? endOfPause(now(), pause) : kNever});
      }
    }
    if (nextCall != kNever) nextCall = onGrid(std::max(nextCall, now() + kShortestPause), kBeat);
  }
  if (awaitsAcks) outbox().flush(Urgency::Now);
  TimePoint napEnd = nextCall <= now() + kLongestUnbrokenPause ? nextCall : TimePoint{};
  if (awaitsAcks) napEnd = now() + std::min(turnover_.time() / kNapsPerTurnover, kLongestUnbrokenPause);
  sleep(active_ && awaitsAcks ? Activity::Blocked : Activity::Idle,
        std::min({nextCall, sweepAt_, saves_.next(), watermarkWakeAt_}), held, napEnd);
}

}  // namespace bora::internal
