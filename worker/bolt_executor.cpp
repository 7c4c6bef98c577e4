#include "worker/bolt_executor.hpp"

#include <random>

#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

Duration shortestTimeoutAbove(const Host& host, const ComponentSpec& bolt) {
  Duration shortest = Duration::max();
  for (const ComponentSpec& spout : host.topology().components()) {
    if (!spout.isSpout || !host.topology().reaches(spout, bolt)) continue;
    shortest = std::min(shortest, fromSeconds(host.configOf(spout).get<double>("topology.message.timeout.secs")));
  }
  return shortest;
}

}  // namespace

BoltExecutor::BoltExecutor(Host& host, ExecutorId id)
    : Executor(host, id),
      firstTask_(component().tasksOf(id).front()),
      messageTimeout_(shortestTimeoutAbove(host, component())),
      windowSizer_(std::min(WindowSizer::kQueueTime, messageTimeout_ / 10), sendersOf(topology(), component()).size()),
      keepAliveAt_(Clock::now() + messageTimeout_ / 4),
      cycle_(cycleOf(topology(), component())) {
  for (const TaskId task : component().tasksOf(id)) tasks_.push_back(std::make_unique<BoltTask>(*this, task));
  for (const ExecutorId sender : sendersOf(topology(), component())) {
    if (!topology().shareCycle(component(), topology().componentOfExecutor(sender))) openInputs_.insert(sender);
  }
  hasOutsideInputs_ = !openInputs_.empty();
  for (const ComponentSpec& spout : topology().components()) {
    if (cycle_ && spout.isSpout && topology().reaches(spout, component())) {
      std::ranges::copy(spout.executors(), std::back_inserter(spoutsAbove_));
    }
  }
}

void BoltExecutor::addStats(ComponentStats& total) const {
  for (const auto& task : tasks_) task->stats().addTo(total);
}

void BoltExecutor::openTasks() {
  for (const auto& task : tasks_) task->prepare();
  if (cycle_ && id() == cycle_->members.front()) coordinator_.emplace(*cycle_, std::random_device{}());
}

void BoltExecutor::tickTasks() {
  if (finished_) return;
  for (const auto& task : tasks_) task->tick();
}

void BoltExecutor::closeTasks() noexcept {
  reader_.reset();
  queue_.clear();
  for (const auto& task : tasks_) failOnException([&] { task->cleanup(); });
}

void BoltExecutor::handle(Message& message) {
  switch (message.kind) {
    case MessageKind::Tuples:
    case MessageKind::End:
      queue_.push_back(std::move(message));
      break;
    case MessageKind::Draining:
      message.argument != 0 ? void(drainingSpouts_.insert(message.from)) : void(drainingSpouts_.erase(message.from));
      break;
    case MessageKind::Probe:
      probe_ = unpackProbe(message.argument);
      break;
    case MessageKind::Report:
      if (!cycle_ || !coordinator_) break;
      if (const auto next = coordinator_->receive(message.from, unpackReport(message.argument))) {
        sendTo(cycle_->members, MessageKind::Probe, pack(*next));
      }
      break;
    default:
      break;
  }
}

bool BoltExecutor::step() {
  for (; !queue_.empty() && queue_.front().kind == MessageKind::End; queue_.pop_front()) {
    if (openInputs_.erase(queue_.front().from) > 0 && queue_.front().argument != 0) markSuspended();
  }
  if (now() >= keepAliveAt_) {
    keepQueueAlive(now());
    if (!drainingSpouts_.empty()) flushTasks();  // other spouts may never let the queue run empty
  }
  const bool held = outbox().held(now());
  if (queue_.empty()) return settle();
  throttleSpouts();
  if (held) {
    windowSizer_.observe(sleep(keepAliveAt_, true), 0);
  } else {
    executeSlice();
  }
  return true;
}

void BoltExecutor::executeSlice() {
  if (!reader_) reader_.emplace(queue_.front(), topology());
  BatchReader& reader = *reader_;
  if (stride() > 1) outbox().watch();
  std::uint32_t executed = 0;
  bool malformed = false;
  try {
    do {
      const Tuple& tuple = reader.next();
      tasks_[static_cast<std::size_t>(reader.target() - firstTask_)]->execute(tuple);
    } while (++executed < stride() && !reader.atEnd() && !outbox().needsAttention());
  } catch (const MalformedMessage& error) {
    tasks_.front()->reportError(error.what());
    malformed = true;
  }
  executedSinceIdle_ = flushOwed_ = workedSinceReport_ = true;
  windowSizer_.observe(finishSlice(executed), executed);
  if (malformed || reader.atEnd()) popBatch();
}

void BoltExecutor::popBatch() {
  const Message& batch = queue_.front();
  const ExecutorId sender = batch.from;
  const Credit credit{batch.tuples, batch.charge, windowSizer_.window(), batch.senderLife};
  reader_.reset();
  queue_.pop_front();
  host().giveCredit(sender, id(), credit);
}

TimePoint BoltExecutor::whileBlocked() {
  if (const TimePoint time = Clock::now(); time >= keepAliveAt_) {
    receive();  // safe inside a callback, since a bolt's `handle` calls no user code
    keepQueueAlive(time);
  }
  return keepAliveAt_;
}

void BoltExecutor::keepQueueAlive(TimePoint time) {
  keepAliveAt_ = time + messageTimeout_ / 4;
  if (!tracksTuples()) return;
  const BiasedLock::Guard guard{outbox().lock()};
  std::uint32_t started = reader_ ? reader_->tuplesRead() : 0;
  RootId previous = 0;
  for (const Message& message : queue_) {
    try {
      for (BatchReader reader{message, topology()}; !reader.atEnd();) {
        const std::span<const RootId> roots = rootsOf(reader.next());
        if (reader.tuplesRead() <= started) continue;
        for (const RootId root : roots) {
          if (root != std::exchange(previous, root)) outbox().writeAck(AckUpdate::ResetTimeout, root);
        }
      }
    } catch (const MalformedMessage&) {  // NOLINT(bugprone-empty-catch): reported when its turn comes
    }
    started = 0;
  }
  outbox().flushLocked(Urgency::Soon);
}

void BoltExecutor::throttleSpouts() {
  if (!cycle_ || outbox().backEdgeOverflows() == throttling_) return;
  throttling_ = !throttling_;
  sendTo(spoutsAbove_, MessageKind::Throttle, throttling_ ? 1 : 0);
}

bool BoltExecutor::settle() {
  if (std::exchange(executedSinceIdle_, false)) {
    for (const auto& task : tasks_) task->idle();
  }
  // A member of a cycle may have no outside input, and hears of the end only by being probed.
  if (!drainingSpouts_.empty() || (openInputs_.empty() && (hasOutsideInputs_ || probe_))) flushTasks();
  if (cycle_) {
    outbox().flush(Urgency::Soon);
    throttleSpouts();
  }
  if (openInputs_.empty() && !awaitsAsyncWork()) {
    if (!cycle_) finishTasks();
    if (!cycle_ || !answerProbe()) {
      for (const auto& task : tasks_) task->closeAsyncCollector();
      if (throttling_) sendTo(spoutsAbove_, MessageKind::Throttle, 0);
      return false;
    }
  }
  // A callback that waited inside `emit` may have queued more.
  if (!queue_.empty()) return true;
  sleep(asyncDeadline_ > now() ? asyncDeadline_ : kNever, throttling_ || probe_.has_value());
  return true;
}

bool BoltExecutor::awaitsAsyncWork() {
  if (std::ranges::none_of(tasks_, &BoltTask::hasAsyncWork)) return false;
  // A bolt that never acks is given up on after a message timeout without a sign of life.
  ComponentStats stats;
  addStats(stats);
  const std::uint64_t progress = stats.executed + stats.emitted + stats.acked + stats.failed;
  if (std::exchange(asyncProgress_, progress) != progress) asyncDeadline_ = now() + messageTimeout_;
  if (now() < asyncDeadline_) return true;
  if (!std::exchange(gaveUpOnAsyncWork_, true)) {
    tasks_.front()->reportError(
        "its input has ended, and it has neither acked nor failed some tuples in a whole "
        "message timeout; whatever its threads emit from now on is dropped");
  }
  return false;
}

void BoltExecutor::flushTasks() {
  if (!std::exchange(flushOwed_, false)) return;
  for (const auto& task : tasks_) task->flush();
}

void BoltExecutor::finishTasks() {
  finished_ = workedSinceReport_ = true;
  if (suspended()) return;
  host().executorFinishing(id());
  try {
    for (const auto& task : tasks_) task->finish();
  } catch (...) {
    // Not a mere crash: a restarted bolt would finish with nothing, and all would seem well.
    host().fail(component(), currentExceptionText());
  }
}

/// Returns false once the cycle has ended.
bool BoltExecutor::answerProbe() {
  const Cycle& cycle = cycle_.value();
  if (coordinator_ && !std::exchange(probing_, true))
    sendTo(cycle.members, MessageKind::Probe, pack(coordinator_->start()));
  if (!probe_) return true;
  const Probe probe = *probe_;
  if (probe.suspended) markSuspended();
  const bool ended = probe.stage >= cycle.endStage;
  if (probe.stage >= cycle.finishStage && !finished_ && !ended) finishTasks();
  outbox().flush(Urgency::Now);
  if (ended || (queue_.empty() && outbox().cycleSettled())) {
    const Report report{probe.wave, std::exchange(workedSinceReport_, false), suspended(), ended};
    sendTo({cycle.members.front()}, MessageKind::Report, pack(report));
    probe_.reset();
  }
  return !ended;
}

}  // namespace bora::internal
