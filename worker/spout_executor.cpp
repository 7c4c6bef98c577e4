#include "worker/spout_executor.hpp"

namespace bora::internal {
namespace {

using namespace std::chrono_literals;

constexpr Duration kShortestPause = 50us;
/// Acks do not cut short a pause of this length or less.
constexpr Duration kLongestUnbrokenPause = 1ms;

/// However many spouts are idle, together they wake about 500 times a second.
Duration longestPause(const Host& host) {
  int spouts = 0;
  for (const ComponentSpec& component : host.topology().components()) {
    for (const ExecutorId executor : component.executors()) spouts += component.isSpout && host.runs(executor) ? 1 : 0;
  }
  return std::clamp<Duration>(spouts * 2ms, 10ms, 500ms);
}

}  // namespace

SpoutExecutor::SpoutExecutor(Host& host, ExecutorId id) : Executor(host, id), longestPause_(longestPause(host)) {
  for (const TaskId task : component().tasksOf(id)) tasks_.emplace_back(*this, task);
  for (const ComponentSpec& bolt : topology().components()) {
    if (topology().reaches(component(), bolt)) std::ranges::copy(bolt.executors(), std::back_inserter(boltsBelow_));
  }
  if (config().get<bool>("topology.enable.message.timeouts")) {
    sweepPeriod_ = fromSeconds(config().get<double>("topology.message.timeout.secs")) / Ledger::kSweepsPerTimeout;
  }
}

void SpoutExecutor::addStats(ComponentStats& total) const {
  for (const SpoutTask& task : tasks_) task.stats().addTo(total);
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
    case MessageKind::Drain:
      draining_ = true;
      [[fallthrough]];
    case MessageKind::Activate:
      active_ = !draining_ && message.argument != 0;
      started_ = started_ || active_;
      lastEmitAt_ = now();
      for (SpoutTask& task : tasks_) task.setActive(active_);
      break;
    default:
      break;
  }
}

void SpoutExecutor::applyAcks(std::string_view updates) {
  for (; updates.size() >= kAckUpdateBytes; updates.remove_prefix(kAckUpdateBytes)) {
    RootId root = 0;
    std::uint64_t edges = 0;
    std::memcpy(&root, &updates[1], sizeof root);
    std::memcpy(&edges, &updates[1 + sizeof root], sizeof edges);
    const auto position = static_cast<std::size_t>(spoutTaskOf(root) - tasks_.front().taskId());
    if (position < tasks_.size()) tasks_[position].apply(static_cast<AckUpdate>(updates[0]), root, edges);
  }
}

bool SpoutExecutor::step() {
  const bool held = outbox().held(now());
  const bool mayEmit = active_ && !held && throttlers_.empty();
  if (now() >= sweepAt_) sweep();
  const bool busy = mayEmit && pollTasks();

  const auto lives = [this](const SpoutTask& task) { return draining_ ? task.pending() > 0 : !task.ended(); };
  announceDraining(
      anyTask([&](const SpoutTask& task) { return lives(task) && started_ && (task.finished() || !active_); }));
  if (!anyTask(lives)) {
    for (SpoutTask& task : tasks_) task.closeAsyncCollector();
    return false;
  }
  // Spaced from the last sweep and not by a schedule, so that a late one never shortens a timeout.
  if (sweepAt_ == kNever && sweepPeriod_ > Duration::zero() && anyTask(&SpoutTask::pending)) {
    sweepAt_ = now() + sweepPeriod_;
  }
  if (!busy) rest(mayEmit, held);
  return true;
}

void SpoutExecutor::sweep() {
  for (SpoutTask& task : tasks_) task.sweep();
  sweepAt_ = kNever;
}

void SpoutExecutor::announceDraining(bool draining) {
  if (std::exchange(announcedDraining_, draining) == draining) return;
  outbox().flush(Urgency::Now);
  sendTo(boltsBelow_, MessageKind::Draining, draining ? 1 : 0);
}

bool SpoutExecutor::pollTasks() {
  std::uint32_t calls = 0;
  std::size_t quietTasks = 0;
  bool emitted = false;
  while (quietTasks < tasks_.size() && (!emitted || calls < stride()) && (calls == 0 || !outbox().needsAttention())) {
    SpoutTask& task = tasks_[nextTask_];
    if (++nextTask_ == tasks_.size()) nextTask_ = 0;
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
  return quietTasks < tasks_.size();
}

void SpoutExecutor::rest(bool mayEmit, bool held) {
  TimePoint nextCall = kNever;
  bool awaitsAcks = !mayEmit;
  if (mayEmit) {
    const Duration pause = std::clamp((now() - lastEmitAt_) / 8, kShortestPause, longestPause_);
    for (const SpoutTask& task : tasks_) {
      if (task.atPendingLimit()) {
        awaitsAcks = true;
      } else {
        nextCall = std::min({nextCall, task.wakeAt(), task.wantsCall(now()) ? now() + pause : kNever});
      }
    }
    nextCall = std::max(nextCall, now() + kShortestPause);
  }
  if (awaitsAcks) outbox().flush(Urgency::Now);
  const bool unbroken = !awaitsAcks && nextCall <= now() + kLongestUnbrokenPause;
  sleep(std::min(nextCall, sweepAt_), held, unbroken ? nextCall : TimePoint{});
}

}  // namespace bora::internal
