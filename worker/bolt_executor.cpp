#include "worker/bolt_executor.hpp"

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
      probe_ = Probe::unpack(message.argument);
      break;
    case MessageKind::Report:
      if (!cycle_ || !coordinator_) break;
      if (const auto next = coordinator_->receive(message.from, Report::unpack(message.argument))) {
        sendTo(cycle_->members, MessageKind::Probe, next->pack());
      }
      break;
    default:
      break;
  }
}

bool BoltExecutor::step() {
  for (; !queue_.empty() && queue_.front().kind == MessageKind::End; queue_.pop_front()) {
    openInputs_.erase(queue_.front().from);
  }
  if (now() >= keepAliveAt_) keepQueueAlive(now());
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
  const Credit credit{batch.tuples, batch.charge, windowSizer_.window()};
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
  if ((openInputs_.empty() || !drainingSpouts_.empty()) && std::exchange(flushOwed_, false)) {
    for (const auto& task : tasks_) task->flush();
  }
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
  return now() < asyncDeadline_;
}

void BoltExecutor::finishTasks() {
  finished_ = workedSinceReport_ = true;
  for (const auto& task : tasks_) task->finish();
}

/// Returns false once the cycle has ended.
bool BoltExecutor::answerProbe() {
  const Cycle& cycle = cycle_.value();
  if (id() == cycle.members.front() && !coordinator_) {
    sendTo(cycle.members, MessageKind::Probe, coordinator_.emplace(cycle.members).start().pack());
  }
  if (!probe_) return true;
  const Probe probe = *probe_;
  if (probe.stage >= cycle.endStage) return false;
  if (probe.stage >= cycle.finishStage && !finished_) finishTasks();
  outbox().flush(Urgency::Now);
  if (queue_.empty() && outbox().cycleSettled()) {
    sendTo({cycle.members.front()}, MessageKind::Report,
           Report{probe.wave, std::exchange(workedSinceReport_, false)}.pack());
    probe_.reset();
  }
  return true;
}

}  // namespace bora::internal
