#include "worker/bolt_task.hpp"

#include <bora/replays.hpp>

#include "topology-api/text.hpp"
#include "worker/failures.hpp"

namespace bora::internal {
namespace {

bool hasDeadLetterSubscriberAbove(const Topology& topology, const ComponentSpec& bolt) {
  return std::ranges::any_of(topology.components(), [&](const ComponentSpec& spout) {
    const auto carriesDeadLetters = [&](const Edge& edge) {
      return spout.streams[edge.stream]->name == kDeadLetterStream;
    };
    return spout.isSpout && topology.reaches(spout, bolt) && std::ranges::any_of(spout.outputs, carriesDeadLetters);
  });
}

constexpr Heritage kNoHeritage;

EmitOptions at(Time time, EmitOptions options) {
  options.overrides.flags |= Heritage::kTimed;
  options.overrides.time = time;
  return options;
}

}  // namespace

BoltTask::BoltTask(Executor& executor, TaskId id)
    : Task(executor, id),
      collectsDeadLetters_(hasDeadLetterSubscriberAbove(executor.topology(), executor.component())) {}

template <class Call>
void BoltTask::withBolt(const Call& call) {
  basic_ != nullptr ? call(*basic_, basicCollector_) : call(*bolt_, collector_);
}

void BoltTask::prepare() {
  std::unique_ptr<Component> instance = executor_.component().instantiate();
  basic_ = dynamic_cast<BasicBolt*>(instance.get());
  if (basic_ == nullptr) bolt_ = static_cast<Bolt*>(instance.get());
  withBolt([this](auto& bolt, auto& /*out*/) { bolt.prepare(*this); });
  instance_ = std::move(instance);
}

void BoltTask::executeTimed(const Tuple& input, StreamMeter& meter) {
  using detail::TupleAccess;
  const std::uint32_t weight = meter.pace.take(Clock::now());
  // An ack may come later, for a copy, which is known by its edge id. An input in no tree has no other use for one.
  const std::uint64_t edge = rootsOf(input).empty() ? timingKeys_.next() : TupleAccess::edge(input);
  Tuple marked;
  TupleAccess::view(marked, TupleAccess::envelope(input), TupleAccess::payload(input), edge);
  if (basic_ == nullptr && edge != 0) {
    const BiasedLock::Guard guard{outbox_.lock()};
    heldTimings_.hold(edge, {Clock::now(), weight});
  }

  const Duration heldBefore = executor_.timeHeldInCallbacks();
  const Timing timing{Clock::now(), weight};
  const bool returned = callBolt(marked, meter, [] { return false; });
  const TimePoint end = Clock::now();
  meter.execute.record(timing, end - (executor_.timeHeldInCallbacks() - heldBefore));
  if (basic_ != nullptr && returned) meter.process.record(timing, end);
}

void BoltTask::tick() {
  withBolt([](auto& bolt, auto& out) { bolt.tick(out); });
}

void BoltTask::idle() {
  withBolt([](auto& bolt, auto& out) { bolt.idle(out); });
}

std::uint32_t BoltTask::fireTimers(TimeDomain domain, Time time, std::uint32_t limit) {
  std::uint32_t fired = 0;
  for (; fired < limit; ++fired) {
    const std::optional<Timer> timer = managedState().takeTimer(domain, time);
    if (!timer) break;
    if (domain == TimeDomain::Event) timerTime_ = timer->time;
    withBolt([&](auto& bolt, auto& out) { bolt.onTimer(*timer, out); });
  }
  timerTime_.reset();
  return fired;
}

void BoltTask::onWatermark(Time watermark) {
  withBolt([&](auto& bolt, auto& out) { bolt.onWatermark(watermark, out); });
}

void BoltTask::flush() {
  withBolt([](auto& bolt, auto& out) { bolt.flush(out); });
}

void BoltTask::finish() {
  withBolt([](auto& bolt, auto& out) { bolt.finish(out); });
}

void BoltTask::cleanup() {
  closeAsyncCollector();
  if (const std::unique_ptr<Component> instance = std::move(instance_)) {
    withBolt([](auto& bolt, auto& /*out*/) { bolt.cleanup(); });
  }
}

void BoltTask::failWithCurrentException(const Tuple& input) {
  const std::string cause = currentExceptionText();
  reportCurrentException(*this, !rootsOf(input).empty(), collectsDeadLetters_);
  failInput(input, cause);
}

std::size_t BoltTask::findStream(std::string_view name) const {
  return checkThread() ? executor_.component().findStream(name) : 0;
}

void BoltTask::emit(const EmitOptions& options, std::string_view payload, std::size_t count) {
  if (!executor_.isCurrentThread() || !arePlain(options) || !routes_.isPlain(payload, count)) [[unlikely]]
    return emitAny(options, payload, count);
  ++children_;
  plainRoot_ != nullptr ? emitPlain<1>(payload) : emitPlain<0>(payload);
}

template <std::size_t RootCount>
[[gnu::always_inline]] inline void BoltTask::emitPlain(std::string_view payload) {
  if (!routes_.trySendKey({{plainRoot_, RootCount}, &kNoHeritage, payload})) sendPlain<RootCount>(payload);
}

// The longer ways are not inlined, so that the shortest has the registers to itself.
template <std::size_t RootCount>
[[gnu::noinline]] void BoltTask::sendPlain(std::string_view payload) {
  {
    const BiasedLock::Guard guard{outbox_.lock()};
    const TaskRoutes::Target& target = routes_.choose(0, payload);
    const std::span roots{plainRoot_, RootCount};
    const std::uint64_t edge = outbox_.write(*target.channel, target.address, {roots, &kNoHeritage, payload});
    for (const RootId root : roots) outbox_.updateTree(root, edge);
  }
  executor_.waitIfOverdrawn();
}

[[gnu::noinline]] void BoltTask::emitAny(const EmitOptions& options, std::string_view payload, std::size_t count) {
  if (!checkThread()) return;
  checkIfLate(options);
  if (input_ == nullptr) {
    const bool takesTimersTime = timerTime_ && (options.overrides.flags & Heritage::kTimed) == 0;
    emitAnchored(takesTimersTime ? at(*timerTime_, options) : options, payload, count);
  } else {
    routes_.check(options, payload, count);
    const BiasedLock::Guard guard{outbox_.lock()};
    const Heritage& parent = detail::TupleAccess::envelope(*input_).heritage;
    sendAnchored(options, basic_ != nullptr ? input_ : options.anchor,
                 inheritance_.of(parent, options.overrides, children_++), payload);
  }
  executor_.waitIfOverdrawn();
}

void BoltTask::noteSettled(const Tuple& tuple) {
  if (&tuple == input_) {
    inputIsSettled_ = true;
  } else {
    releaseHeldTime(tuple);
  }
}

void BoltTask::ack(const Tuple& tuple) {
  if (!checkThread()) return;
  ackInput(tuple);
  noteSettled(tuple);
}

void BoltTask::fail(const Tuple& tuple) {
  if (!checkThread()) return;
  failInput(tuple);
  noteSettled(tuple);
}

void BoltTask::resetTimeout(const Tuple& tuple) {
  if (!checkThread()) return;
  resetInputTimeout(tuple);
  executor_.whileBlocked();  // what waits behind a slow input needs more time too
}

}  // namespace bora::internal
