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

bool hadFinished(const Recovery& recovery, const ComponentSpec& bolt) {
  if (!recovery.environment.restored) return false;
  const std::vector<const TaskPart*> parts = recovery.environment.restored->partsOf(bolt.id);
  return !parts.empty() && parts.front()->finished;
}

}  // namespace

BoltExecutor::BoltExecutor(Host& host, ExecutorId id)
    : Executor(host, id),
      queue_(sendersOf(topology(), component()).size()),
      messageTimeout_(shortestTimeoutAbove(host, component())),
      windowSizer_(std::min(WindowSizer::kQueueTime, messageTimeout_ / 10), sendersOf(topology(), component()).size()),
      keepAliveAt_(Clock::now() + messageTimeout_ / 4),
      clocks_(*this, tasks_, messageTimeout_),
      quiet_(hadFinished(host.recovery(), component())),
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

void BoltExecutor::openTasks() {
  for (const auto& task : tasks_) task->prepare();
  clocks_.begin();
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
    case MessageKind::Barrier:
    case MessageKind::Watermark:
      queue_.push(std::move(message));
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

void BoltExecutor::takeMarkers() {
  for (; !queue_.empty() && queue_.front().kind != MessageKind::Tuples; queue_.pop()) {
    const Message& message = queue_.front();
    if (message.kind == MessageKind::Watermark) {
      clocks_.hear(message);
      continue;
    }
    const Marker marker = Marker::unpack(message.argument);
    quiet_ = quiet_ && marker.has(Marker::kQuiet);
    if (message.kind == MessageKind::Barrier) {
      flushOwed_ = true;
    } else if (openInputs_.erase(message.from) > 0) {
      marker.has(Marker::kSuspended) ? markSuspended() : clocks_.senderFinished(message.from);
    }
  }
}

bool BoltExecutor::step() {
  takeMarkers();
  if (now() >= keepAliveAt_) {
    keepQueueAlive(now());
    if (!drainingSpouts_.empty()) flushTasks();  // other spouts may never let the queue run empty
  }
  const bool held = outbox().held(now());
  if (const std::uint32_t callbacks = clocks_.advance(now(), held, stride()); callbacks > 0) {
    executedSinceIdle_ = flushOwed_ = workedSinceReport_ = true;
    finishSlice(clocks_.isBehind() ? callbacks : 0);
  }
  if (queue_.empty()) return settle(held);
  throttleSpouts();
  if (held) {
    windowSizer_.observe(sleep(Activity::Blocked, keepAliveAt_, true), 0);
  } else if (!clocks_.isBehind()) {
    executeSlice();
  }
  return true;
}

void BoltExecutor::stepAfterEnd() {
  for (takeMarkers(); !queue_.empty() || queue_.alignedBarrier(); takeMarkers()) {
    if (queue_.empty()) {
      passAlignedBarrier();
    } else {
      tasks_.front()->reportError("tuples came from a task that had ended, and are dropped");
      popBatch();
    }
  }
}

void BoltExecutor::passAlignedBarrier() {
  passBarrier(queue_.alignedBarrier().value(), quiet_ || (finished_ && !suspended()), clocks_.watermarkToSave());
  queue_.resume();
}

void BoltExecutor::executeSlice() {
  if (!reader_) {
    reader_.emplace(queue_.front(), topology());
    prefetcher_.begin(queue_.front());
  }
  BatchReader& reader = *reader_;
  // While a slow bolt has the last tuple of a batch, nothing of that batch waits.
  if (reader.tuplesRead() + 1 == queue_.front().tuples) inbox().setOldestTaken(queue_.oldestBatch(1));
  if (stride() > 1) outbox().watch();
  const std::uint32_t before = reader.tuplesRead();
  const auto executed = [&] { return reader.tuplesRead() - before; };
  const auto isInterrupted = [this] { return outbox().needsAttention() || clocks_.isBehind(); };
  bool malformed = false;
  try {
    do {
      const std::uint32_t prefetched = prefetcher_.reach(reader.tuplesRead());
      reader.next();
      BoltTask& task = *tasks_[static_cast<std::size_t>(reader.target() - firstTask())];
      task.executeRun(reader, std::min(prefetched, stride() - executed()), isInterrupted);
    } while (executed() < stride() && !reader.atEnd() && !isInterrupted());
  } catch (const MalformedMessage& error) {
    tasks_.front()->reportError(error.what());
    if (takesCheckpoints()) host().rollBack(component(), error.what());
    malformed = true;
  }
  executedSinceIdle_ = flushOwed_ = workedSinceReport_ = true;
  windowSizer_.observe(finishSlice(executed()), executed());
  if (malformed || reader.atEnd()) popBatch();
}

void BoltExecutor::popBatch() {
  const Message& batch = queue_.front();
  const ExecutorId sender = batch.from;
  const Credit credit{batch.tuples, batch.charge, windowSizer_.window(), batch.senderLife};
  reader_.reset();
  inbox().noteExecuted(batch);
  queue_.pop();
  inbox().setOldestTaken(queue_.oldestBatch());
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
  queue_.forEachBatch([&](const Message& message) {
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
  });
  outbox().flushLocked(Urgency::Soon);
}

void BoltExecutor::throttleSpouts() {
  if (!cycle_ || outbox().backEdgeOverflows() == throttling_) return;
  throttling_ = !throttling_;
  sendTo(spoutsAbove_, MessageKind::Throttle, throttling_ ? 1 : 0);
}

bool BoltExecutor::settle(bool held) {
  if (std::exchange(executedSinceIdle_, false)) {
    for (const auto& task : tasks_) task->idle();
  }
  const bool aligned = queue_.alignedBarrier().has_value();
  // A member of a cycle may have no outside input, and hears of the end only by being probed.
  if (aligned || !drainingSpouts_.empty() || (openInputs_.empty() && (hasOutsideInputs_ || probe_))) flushTasks();
  if (cycle_) {
    outbox().flush(Urgency::Soon);
    throttleSpouts();
  }
  // A barrier that follows every `End` waits for `finish`. So all tasks of a bolt agree on whether they had finished.
  if (openInputs_.empty()) {
    if (!awaitsHeldInputs(true)) {
      if (!cycle_) finishTasks();
      if (!cycle_ || !answerProbe()) {
        for (const auto& task : tasks_) task->closeAsyncCollector();
        if (throttling_) sendTo(spoutsAbove_, MessageKind::Throttle, 0);
        return false;
      }
    }
  } else if (aligned && !awaitsHeldInputs(false)) {
    passAlignedBarrier();
    return true;
  }
  // A callback that waited inside `emit` may have queued more.
  if (!queue_.empty()) return true;
  const TimePoint deadline = std::min({holdDeadline_ > now() ? holdDeadline_ : kNever, clocks_.nextEvent(held),
                                       queue_.hasSetAside() ? keepAliveAt_ : kNever});
  sleep(Activity::Idle, deadline, throttling_ || probe_.has_value() || (held && clocks_.isInUse()));
  return true;
}

bool BoltExecutor::awaitsHeldInputs(bool atEnd) {
  // A tracked input that is held keeps its tree open, and so is replayed after a rollback. Only the others matter.
  const bool mustSettle = takesCheckpoints() && guarantee() != Guarantee::AtMostOnce;
  const bool finishFollows = atEnd && !suspended();
  const auto isAwaited = [&](const auto& task) {
    if (!task->holdsUntrackedInputs()) return false;
    return (atEnd && task->hasAsyncCollector()) || (mustSettle && (!finishFollows || hasTicks()));
  };
  if (std::ranges::none_of(tasks_, isAwaited)) {
    holdDeadline_ = kNever;
    return false;
  }
  // A bolt that never acks is given up on after a message timeout without a sign of life.
  std::uint64_t signs = 0;
  for (const auto& task : tasks_) {
    signs += task->signsOfLife() + (atEnd && task->hasAsyncCollector() ? task->stats().emitted() : 0);
  }
  if (std::exchange(signsOfLife_, signs) != signs || holdDeadline_ == kNever) holdDeadline_ = now() + messageTimeout_;
  if (now() < holdDeadline_) return true;

  const bool isAsync = std::ranges::any_of(tasks_, &BoltTask::hasAsyncCollector);
  if (mustSettle && (!finishFollows || isAsync)) {
    host().rollBack(component(),
                    "a checkpoint has waited a whole message timeout for it to ack or fail the tuples that it holds, "
                    "which it should do in flush");
    return true;
  }
  if (isAsync && !std::exchange(gaveUpOnHeldInputs_, true)) {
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
  if (suspended() || quiet_) return clocks_.stop();
  if (!takesCheckpoints()) host().executorFinishing(id());
  try {
    clocks_.runOut();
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
  const CycleProbe probe = *probe_;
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
