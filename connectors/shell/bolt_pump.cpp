#include "connectors/shell/bolt_pump.hpp"

#include <poll.h>

#include <fmt/core.h>

#include <bora/replays.hpp>

#include "topology-api/config_keys.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

using Command = ShellMessage::Command;

constexpr std::size_t kMaxUnwrittenBytes = 1024 * 1024;
constexpr std::size_t kMaxHeldBytes = 256 * 1024 * 1024;
constexpr std::int64_t kExcusesBeforeAnAck = 20;

bool collectsDeadLetters(const Wiring& wiring) {
  return std::ranges::any_of(wiring.edges, [](const auto& edge) { return edge.stream.name == kDeadLetterStream; });
}

}  // namespace

BoltPump::BoltPump(const detail::ShellProgram& program, TaskContext& context, Handover& handover)
    : context_(context),
      handover_(handover),
      out_(context.asyncCollector()),
      shell_(program, context),
      maxPending_(context.config().get<std::int64_t>("topology.shellbolt.max.pending")),
      messageTimeout_(std::chrono::duration_cast<Clock::duration>(
          std::chrono::duration<double>{context.config().get<double>("topology.message.timeout.secs")})),
      isAtMostOnce_(guaranteeOf(context.config()) == Guarantee::AtMostOnce),
      hasDeadLetters_(tracksTuples(context.config()) && collectsDeadLetters(context.wiring())),
      tickValues_(fmt::format("[{}]", context.config().get("topology.tick.tuple.freq.secs", 0.0))),
      window_(maxPending_, 0) {
  shell_.startFirst([this] {
    window_ = InputWindow{maxPending_, 0};
    while (!shell_.child()->isReady()) step();
  });
}

void BoltPump::run() {
  while (!handover_.isClosed()) {
    try {
      shell_.child() != nullptr ? step() : awaitRestart();
    } catch (const ChildFault& fault) {
      recover(fault);
    }
    handover_.resetDoorbell();
  }
  shell_.stop();
}

void BoltPump::step() {
  const ShellChild& child = *shell_.child();
  {
    const std::lock_guard lock{mutex_};
    if (child.isReady()) feed();
    if (child.hasGreeted() && Clock::now() >= window_.livenessDueAt()) sendHeartbeat(Purpose::Liveness);
  }
  listen(child.hasGreeted() ? window_.livenessDueAt() : Clock::time_point::max());
}

void BoltPump::awaitRestart() {
  const Clock::time_point now = Clock::now();
  if (now >= shell_.restartAt()) return shell_.start();
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(shell_.restartAt() - now);
  pollfd closing{handover_.doorbell().descriptor(), POLLIN, 0};
  ::poll(&closing, 1, static_cast<int>(left.count()));
}

void BoltPump::feed() {
  for (;; waiting_.pop_front()) {
    if (waiting_.empty()) waiting_ = handover_.take(static_cast<std::size_t>((window_.size() + 1) / 2));
    if (waiting_.size() > kPrefetchDistance) prefetch(waiting_[kPrefetchDistance].tuple);
    if (waiting_.empty() || !send(waiting_.front())) return;
  }
}

/// False if it has to wait.
bool BoltPump::send(const ShellInput& input) {
  if (input.kind == Kind::Tuple) return sendTuple(input.tuple);
  ShellChild& child = *shell_.child();
  if (input.kind == Kind::Tick) {
    if (window_.awaits(Purpose::Tick)) return true;  // or they would pile up before a slow child
    appendSystemInput(child.outgoing(), --lastSystemId_, "__tick", tickValues_);
    sendHeartbeat(Purpose::Tick);
    return true;
  }
  isFinishing_ = input.kind == Kind::Finish;
  if (child.knowsBora() && input.kind != Kind::Watermark) {
    appendSystemInput(child.outgoing(), --lastSystemId_, isFinishing_ ? "__finish" : "__flush");
  }
  sendHeartbeat(Purpose::Barrier);
  return true;
}

bool BoltPump::sendTuple(const Tuple& tuple) {
  ShellChild& child = *shell_.child();
  // A tuple that kills each child must not use up the replays of those around it.
  const bool alone = tuple.lineage().replayed && Clock::now() < waryUntil_;
  if (!window_.admits(alone) || child.unwrittenBytes() >= kMaxUnwrittenBytes) {
    if (window_.needsPacing(true)) sendHeartbeat(Purpose::Pacing);
    return false;
  }
  try {
    appendInput(child.outgoing(), window_.lastSent() + 1, tuple, child.knowsBora());
  } catch (const ValueError& error) {
    context_.reportError(fmt::format("a tuple cannot be written as JSON: {}", error.what()));
    out_.fail(tuple);
    return true;
  }
  window_.noteSent(alone);
  held_.add(window_.lastSent(), tuple);
  while (held_.bytes() > kMaxHeldBytes && held_.oldestNumber() <= window_.lastReached()) giveUpOldest();
  if (window_.needsPacing(false)) sendHeartbeat(Purpose::Pacing);
  return true;
}

void BoltPump::sendHeartbeat(Purpose purpose) {
  appendSystemInput(shell_.child()->outgoing(), --lastSystemId_, "__heartbeat");
  window_.noteHeartbeat(purpose, Clock::now());
}

void BoltPump::listen(Clock::time_point deadline) {
  ShellChild& child = *shell_.child();
  const auto owedSince = child.hasGreeted() ? window_.owedSince() : Clock::time_point{};
  child.exchange(deadline, owedSince, handover_.doorbell().descriptor());
  while (const ShellMessage* const message = child.next()) {
    if (message->command == Command::Emit) {
      emit(*message);
    } else if (message->command != Command::Sync) {
      settle(*message);
    } else if (!child.takeUnaskedSync()) {
      noteSync();
    }
  }
}

void BoltPump::emit(const ShellMessage& message) {
  anchors_.clear();
  std::optional<Time> latest;
  for (const std::int64_t id : message.anchors) {
    const Tuple* const anchor = findHeld(id, message);
    if (anchor == nullptr) continue;
    anchors_.push_back(anchor);
    if (anchor->hasEventTime()) latest = std::max(latest.value_or(Time::min()), anchor->eventTime());
  }
  // A lone anchor hands down its time, weight and unit by itself.
  const Collector out = anchors_.size() > 1 && latest ? out_.at(*latest).anchored(anchors_) : out_.anchored(anchors_);
  shell_.emit(message, out, [&](const Collector& ready) {
    isEmitting_.store(true, std::memory_order_relaxed);
    ready.emitValues(message.values);
    isEmitting_.store(false, std::memory_order_relaxed);
  });
}

void BoltPump::settle(const ShellMessage& message) {
  const Tuple* const tuple = findHeld(message.id, message);
  if (tuple == nullptr) return;
  const std::lock_guard lock{mutex_};
  window_.noteSettled(message.id);
  if (message.command == Command::Ack) {
    shell_.noteProgress();
    hasAckedAny_ = true;
    out_.ack(*tuple);
  } else {
    out_.fail(*tuple);
  }
  held_.remove(message.id);
}

void BoltPump::noteSync() {
  const std::lock_guard lock{mutex_};
  if (window_.noteSync(Clock::now()) != Purpose::Barrier) return;
  // Where failed tuples are only counted, such a run would seem to have gone well.
  const bool hasLostAll = isFinishing_ && isAtMostOnce_ && lossesWithTuples_ > 0 && !hasAckedAny_ && held_.empty();
  handover_.liftBarrier(hasLostAll ? "its child has not acked a single tuple: " + shell_.lastLoss() : "");
}

const Tuple* BoltPump::findHeld(std::int64_t id, const ShellMessage& message) {
  const Tuple* const tuple = held_.find(id);
  if (tuple == nullptr && (id == 0 || id > lastGivenUp_)) {
    context_.reportError(
        fmt::format("its child sent {}, which names a tuple that it does not hold; a tuple is acked or "
                    "failed once, after all emits that are anchored to it",
                    quoted(message.json.substr(0, message.json.size() - 1))));
  }
  return tuple;
}

void BoltPump::giveUpOldest() {
  if (lastGivenUp_ == 0 && !isAtMostOnce_) {
    context_.reportError(
        fmt::format("its child holds {} tuples that it has not acked, so the oldest are failed", held_.size()));
  }
  lastGivenUp_ = held_.oldestNumber();
  const Tuple& oldest = *held_.find(lastGivenUp_);
  // Under at-most-once, Storm's bolts need not ack at all.
  isAtMostOnce_ ? out_.ack(oldest) : out_.fail(oldest);
  held_.remove(lastGivenUp_);
}

void BoltPump::keepAlive() {
  const std::lock_guard lock{mutex_};
  const auto reset = [this](const ShellInput& input) { out_.resetTimeout(input.tuple); };
  handover_.forEach(reset);
  std::ranges::for_each(waiting_, reset);
  // The tuple that the child is at work on is not queueing, unless its output is.
  const std::int64_t first = window_.lastReached() + (isEmitting_.load(std::memory_order_relaxed) ? 1 : 2);
  held_.forEachFrom(first, [this](const Tuple& tuple) { out_.resetTimeout(tuple); });
}

void BoltPump::recover(const ChildFault& fault) {
  const bool hadStarted = shell_.child() != nullptr && shell_.child()->isReady();
  if (!held_.empty()) ++lossesWithTuples_;
  // It may be bad tuples and not bad code, if the user has made a place for those.
  shell_.lose(fault, hasDeadLetters_ && !held_.empty() && (hasAckedAny_ || lossesWithTuples_ <= kExcusesBeforeAnAck));
  const std::lock_guard lock{mutex_};
  std::exchange(held_, {}).forEachFrom(0, [this](const Tuple& tuple) { out_.fail(tuple); });
  waryUntil_ = Clock::now() + 2 * messageTimeout_;

  bool atBarrier = window_.awaits(Purpose::Barrier);
  window_ = InputWindow{maxPending_, window_.lastSent()};
  // What was not sent waits for the next child, but not for one after another that fails to start.
  if (!hadStarted) {
    std::ranges::copy(handover_.take(1), std::back_inserter(waiting_));
    for (const ShellInput& input : std::exchange(waiting_, {})) {
      if (input.kind == Kind::Tuple) out_.fail(input.tuple);
      atBarrier = atBarrier || (input.kind != Kind::Tuple && input.kind != Kind::Tick);
      isFinishing_ = isFinishing_ || input.kind == Kind::Finish;
    }
  }
  if (!atBarrier) return;
  handover_.liftBarrier(isFinishing_ ? "its child was lost at the end of the input: " + shell_.lastLoss() : "");
}

}  // namespace bora::internal
