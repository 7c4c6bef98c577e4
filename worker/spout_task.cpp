#include "worker/spout_task.hpp"

#include <random>

#include <bora/metrics_spout.hpp>

#include "worker/bundler.hpp"

namespace bora::internal {

SpoutTask::SpoutTask(Executor& executor, TaskId id)
    : Task(executor, id),
      ledger_(id, std::random_device{}()),
      maxPending_(executor.config().get<std::size_t>("topology.max.spout.pending")),
      replayPatience_(fromSeconds(config().get<double>("topology.message.timeout.secs")) +
                      std::chrono::milliseconds{config().get<int>("topology.replay.max.backoff.millis")}) {
  setIngestionTime(executor.host().recovery().environment.clock());
}

SpoutTask::~SpoutTask() = default;

Bundler& SpoutTask::bundler() {
  if (!bundler_) bundler_ = std::make_unique<Bundler>(*this);
  return *bundler_;
}

void SpoutTask::setIngestionTime(Time time) {
  const BiasedLock::Guard guard{outbox_.lock()};
  watermarks_.setClock(time);
}

Watermark SpoutTask::heldWatermark(TimePoint now, bool heldBack) {
  const Watermark own = ownWatermark(now, heldBack);
  const Time earliest =
      std::min({ledger_.earliest(), replays_.earliest(now), bundler_ ? bundler_->earliest() : Time::max()});
  return {std::min(own.time, earliest), own.idle && earliest == Time::max()};
}

void SpoutTask::watermark(Time time) {
  if (checkThread()) watermarks_.promise(time);
}

void SpoutTask::markIdle() {
  if (checkThread()) watermarks_.markIdle(unpromptedEmits_.value());
}

void SpoutTask::open() {
  std::unique_ptr<Spout> spout{static_cast<Spout*>(executor_.component().instantiate().release())};
  spout->open(*this);
  spout_ = std::move(spout);
}

void SpoutTask::setActive(bool active) {
  if (std::exchange(active_, active) != active) active ? spout_->activate() : spout_->deactivate();
}

void SpoutTask::close() {
  closeAsyncCollector();
  if (const std::unique_ptr<Spout> spout = std::move(spout_)) {
    if (active_) spout->deactivate();
    spout->close();
  }
}

bool SpoutTask::nextTuple(TimePoint now) {
  if (now >= wakeAt_) wakeAt_ = kNever;
  if (callsOwed_ > 0) --callsOwed_;
  finishedInThisCall_ = false;
  const std::uint64_t emittedBefore = unpromptedEmits_.value() + admitted_;
  spout_->nextTuple(collector_);
  const bool emitted = unpromptedEmits_.value() + admitted_ != emittedBefore;
  if (finished_ && emitted && !finishedInThisCall_) callsOwed_ = std::max<std::size_t>(callsOwed_, 1);
  if (bundler_ || !completeAtBirth_.empty()) ackCompleteAtBirth();
  return emitted || (finished_ && callsOwed_ > 0);
}

void SpoutTask::ackCompleteAtBirth() {
  if (bundler_) bundler_->failRejected();
  // By position, since a spout that kept its collector may emit from `ack`.
  for (std::size_t i = 0; i < completeAtBirth_.size(); ++i) {  // NOLINT(modernize-loop-convert)
    complete(completeAtBirth_[i]);
  }
  completeAtBirth_.clear();
}

void SpoutTask::stopTiming(const ClosedTree& tree) {
  if (!tree.label.isTimed) [[likely]]
    return;
  if (const auto timing = timings_.extract(tree.slot)) {
    stats_.output(tree.label.stream).complete.record(timing.mapped(), Clock::now());
  }
}

void SpoutTask::ackMessage(ClosedTree tree) {
  stats_.output(tree.label.stream).acked.increment();
  spout_->ack(tree.id);
}

void SpoutTask::failTree(const ClosedTree& tree) {
  if (tree.label.isTimed) timings_.erase(tree.slot);
  if (!bundler_ || !bundler_->fail(tree)) failMessage(tree);
}

void SpoutTask::failMessage(const ClosedTree& tree) {
  const MessageId id = tree.id;
  constexpr std::size_t kMaxFailedIds = 100'000;
  tooManyFailedIds_ = tooManyFailedIds_ || failedIds_.size() == kMaxFailedIds;
  if (!tooManyFailedIds_) failedIds_.insert(id);
  for (const auto& [failed, time] : ledger_.takeFailedTimes())
    replays_.add(failed, time, Clock::now() + replayPatience_);
  ++callsOwed_;
  stats_.output(tree.label.stream).failed.increment();
  spout_->fail(id);
}

void SpoutTask::completeTree(const ClosedTree& tree) {
  stopTiming(tree);
  if (!bundler_ || !bundler_->complete(tree)) complete(tree);
}

void SpoutTask::applyRare(AckUpdate update, RootId root) {
  if (update == AckUpdate::Fail) {
    if (const auto tree = ledger_.fail(root)) failTree(*tree);
  } else {
    ledger_.resetTimeout(root);
  }
}

void SpoutTask::sweep() {
  for (const ClosedTree& tree : ledger_.sweep()) {
    stats_.output(tree.label.stream).timedOut.increment();
    failTree(tree);
  }
}

void SpoutTask::failAll() {
  for (const ClosedTree& tree : ledger_.failAll()) failTree(tree);
}

void SpoutTask::saveProgress() {
  SplitProgress progress;
  spout_->saveProgress(progress);
  if (progress.empty()) return;
  if (!executor_.takesCheckpoints()) return executor_.host().saveProgress(executor_.component(), std::move(progress));
  try {
    managedState().addProgress(progress);
  } catch (const Error& error) {
    executor_.host().fail(executor_.component(), error.what());
  }
}

void SpoutTask::begin() {
  if (!executor_.takesCheckpoints()) return;
  const bool awaits = spout_->acksAwaitCheckpoint();
  acksAwaitCheckpoint_ = awaits && executor_.guarantee() != Guarantee::AtMostOnce;
  if (!awaits && !executor_.component().isRewindable) executor_.host().forbidRollback();
  // A `--replace` may have brought managed state to a topology that had none.
  if (readsOutsideProgress_) managedState().inheritProgress(savedProgress());
}

void SpoutTask::beforeSnapshot() {
  ackCompleteAtBirth();
  inLastSnapshot_ = unconfirmed_.size();
  saveProgress();
}

bool SpoutTask::hasProgressed() const {
  // It has no position, and its steady tuples would let one that always fails be replayed for ever.
  if (dynamic_cast<const MetricsSpout*>(spout_.get()) != nullptr) return false;
  // With a ledger, a spout's position follows its acks, and a checkpoint behind its emits.
  const bool goesByAcks = executor_.tracksTuples() && !hasEmittedUntracked();
  return (goesByAcks ? stats_.counts().acked : stats_.emitted() + admitted_) > 0;
}

void SpoutTask::afterCommit() {
  for (; inLastSnapshot_ > 0; --inLastSnapshot_) {
    const ClosedTree tree = unconfirmed_.front();
    unconfirmed_.pop_front();
    ackMessage(tree);
  }
}

std::size_t SpoutTask::findStream(std::string_view name) const {
  return checkThread() ? executor_.component().findStream(name) : 0;
}

void SpoutTask::emit(const EmitOptions& options, std::string_view payload, std::size_t count) {
  if (!checkThread()) return;
  checkIfLate(options);
  emitAnchored(options, payload, count);
  executor_.waitIfOverdrawn();
}

void SpoutTask::emitReliable(MessageId id, const EmitOptions& options, std::string_view payload, std::size_t count) {
  if (!checkThread()) return;
  routes_.check(options, payload, count);
  checkIfLate(options);
  const bool replayed = takeReplay(id);
  {
    const BiasedLock::Guard guard{outbox_.lock()};
    const Heritage& heritage = inheritance_.ofMessage(id, replayed, stamped(options.overrides));
    noteEventTime(heritage);
    unpromptedEmits_.increment();
    if (executor_.tracksTuples()) {
      sendTracked(id, options, heritage, payload);
    } else {
      routes_.send(options, {{}, &heritage, payload});
      completeAtBirth_.push_back({.id = id, .label = TreeLabel{options.stream, false}});
    }
  }
  executor_.waitIfOverdrawn();
}

RootId SpoutTask::openTree(MessageId id, std::size_t stream, Time time) {
  TimingPace& pace = stats_.output(stream).pace;
  Timing timing;
  if (pace.isDue()) [[unlikely]] {
    timing.start = Clock::now();
    timing.weight = pace.take(timing.start);
  }
  const TreeLabel label{stream, timing.weight > 0};
  const RootId root = ledger_.open(id, time, label);
  if (label.isTimed) timings_[Ledger::slotOf(root)] = timing;
  return root;
}

void SpoutTask::sendTracked(MessageId id, const EmitOptions& options, const Heritage& heritage,
                            std::string_view payload) {
  const RootId root =
      openTree(id, options.stream, (heritage.flags & Heritage::kTimed) != 0 ? heritage.time : Time::max());
  if (const auto tree = ledger_.update(root, routes_.send(options, {{&root, 1}, &heritage, payload}))) {
    stopTiming(*tree);
    completeAtBirth_.push_back(*tree);
  }
}

void SpoutTask::finish() {
  if (!checkThread()) return;
  // Calls that were owed for earlier failures may have gone to new tuples.
  if (!finished_) callsOwed_ = std::max(callsOwed_, failedIds_.size());
  finished_ = finishedInThisCall_ = true;
}

void SpoutTask::wakeAfter(std::chrono::nanoseconds delay) {
  constexpr Duration kLongestDelay = std::chrono::hours{24 * 365};
  if (checkThread()) wakeAt_ = std::min(wakeAt_, Clock::now() + std::clamp(delay, Duration::zero(), kLongestDelay));
}

}  // namespace bora::internal
