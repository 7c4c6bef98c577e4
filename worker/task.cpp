#include "worker/task.hpp"

#include <fmt/core.h>

#include "topology-api/text.hpp"
#include "worker/async_output.hpp"
#include "worker/failures.hpp"

namespace bora::internal {

Task::Task(Executor& executor, TaskId id)
    : executor_(executor),
      outbox_(executor.outbox()),
      stats_(executor.topology(), id, executor.config()),
      routes_(executor.host(), outbox_, stats_, id),
      inheritance_(executor.component(), id),
      watermarks_(executor.config(), executor.component().isSpout),
      id_(id),
      log_(fmt::format("{}:{}", executor.component().id, id)),
      board_(executor.host().board(), id),
      state_(ManagedState::make(executor.topology(), id, executor.config(), executor.host().recovery().environment)) {
  executor.states().add(*this);
  executor.addTask(id, stats_);
}

Task::~Task() {
  closeAsyncCollector();
}

std::vector<TaskId> Task::tasksOf(std::string_view component) const {
  return executor_.topology().component(component).tasks();
}

Wiring Task::wiring() const {
  const Topology& topology = executor_.topology();
  Wiring wiring;
  for (const ComponentSpec& component : topology.components()) {
    wiring.components.push_back(component.id);
    for (const Edge& edge : component.inputs) {
      const StreamSchema& stream = topology.streamOf(edge);
      Fields keys;
      for (const std::size_t position : edge.keyFields) keys.push_back(stream.fields[position]);
      wiring.edges.push_back({stream, component.id, edge.grouping, std::move(keys)});
    }
  }
  return wiring;
}

bool Task::hasSubscribers(std::string_view stream) const {
  const ComponentSpec& component = executor_.component();
  return std::ranges::any_of(component.outputs,
                             [&](const Edge& edge) { return component.streams[edge.stream]->name == stream; });
}

const SplitProgress& Task::savedProgress() {
  if (executor_.host().recovery().environment.restored) return state_->restoredProgress();
  readsOutsideProgress_ = true;
  return executor_.host().savedProgress(executor_.component());
}

void Task::reportError(std::string_view text) {
  ++stats_.errors;
  executor_.host().reportError(executor_.component(), text);
}

void Task::escalate(std::string_view text) {
  ++stats_.errors;
  executor_.host().escalate(executor_.component(), text);
}

void Task::reportLate(const Tuple& input) {
  std::uint64_t count = ++stats_.late;
  const std::uint64_t total = count;
  while (count % 10 == 0) count /= 10;
  if (count != 1) return;
  log_.warn(fmt::format("{} late tuple{} so far, such as {} from {}, at {} with the watermark at {}", total,
                        total == 1 ? "" : "s", describeTuple(input), internal::quoted(input.sourceComponent()),
                        Value{input.eventTime()}.toJson(), Value{watermark()}.toJson()));
}

Watermark Task::ownWatermark(TimePoint now, bool heldBack) {
  const BiasedLock::Guard guard{outbox_.lock()};
  watermarks_.observe(now, stats_.emitted(), heldBack);
  return watermarks_.value();
}

const Heritage& Task::stamp(const Heritage& overrides) {
  stamped_ = overrides;
  stamped_.flags |= Heritage::kTimed;
  stamped_.time = watermarks_.clock();
  return stamped_;
}

void Task::checkIfLate(Time time) {
  {
    const BiasedLock::Guard guard{outbox_.lock()};
    if (watermarks_.value().time <= std::max(time, executor_.publishedWatermark().time)) return;
  }
  executor_.beforeLateTuple();
}

void Task::holdTime(const Tuple& input) {
  const BiasedLock::Guard guard{outbox_.lock()};
  heldTimes_.hold(input.eventTime());
}

void Task::releaseHeldTime(const Tuple& input) {
  if (!holdsBackWatermark(input)) return;
  const BiasedLock::Guard guard{outbox_.lock()};
  heldTimes_.release(input.eventTime());
}

Time Task::earliestHeldTime() {
  const BiasedLock::Guard guard{outbox_.lock()};
  return heldTimes_.earliest();
}

void Task::forgetHeldTimesBefore(Time time) {
  const BiasedLock::Guard guard{outbox_.lock()};
  heldTimes_.forgetBefore(time);
}

AsyncCollector& Task::asyncCollector() {
  const std::lock_guard lock{asyncMutex_};
  if (!asyncOutput_ && !asyncClosed_) {
    outbox_.lock().share();
    asyncOutput_ = std::make_shared<AsyncOutput>(*this);
    asyncCollector_ = AsyncCollector{asyncOutput_};
  }
  return asyncCollector_;
}

std::uint64_t Task::signsOfLife() const {
  const Counts counts = stats_.counts();
  return counts.executed + counts.acked + counts.failed + timeoutResets_.value();
}

bool Task::hasAsyncCollector() const {
  const std::lock_guard lock{asyncMutex_};
  return asyncOutput_ != nullptr;
}

void Task::closeAsyncCollector() {
  const std::lock_guard lock{asyncMutex_};
  asyncClosed_ = true;
  if (asyncOutput_) asyncOutput_->close();
}

void Task::rejectThread() const {
  executor_.host().fail(executor_.component(),
                        "its collector was used from another thread; use context.asyncCollector() there");
}

std::span<const RootId> Task::rootsOfAll(const EmitOptions& options) {
  mergedRoots_.assign(rootsOf(*options.anchor).begin(), rootsOf(*options.anchor).end());
  for (const Tuple* anchor : options.furtherAnchors) {
    mergedRoots_.insert(mergedRoots_.end(), rootsOf(*anchor).begin(), rootsOf(*anchor).end());
  }
  // A tree that got the same edge twice would cancel it.
  std::ranges::sort(mergedRoots_);
  mergedRoots_.erase(std::ranges::unique(mergedRoots_).begin(), mergedRoots_.end());
  return mergedRoots_;
}

void Task::emitAnchored(const EmitOptions& options, std::string_view payload, std::size_t count) {
  routes_.check(options, payload, count);
  if (!hasEmittedUntracked()) {
    emittedUntracked_ = true;
    if (executor_.component().isSpout && !executor_.component().isRewindable) executor_.host().forbidRollback();
  }
  const BiasedLock::Guard guard{outbox_.lock()};
  unpromptedEmits_.increment();
  const bool hasOneParent = options.anchor != nullptr && options.furtherAnchors.empty();
  sendAnchored(options, options.anchor,
               hasOneParent ? inheritance_.ofLateChild(detail::TupleAccess::envelope(*options.anchor).heritage,
                                                       options.overrides, payload)
                            : inheritance_.ofOrphan(stamped(options.overrides)),
               payload);
}

void Task::failInput(const Tuple& input, std::string_view cause) {
  // Before the input counts as settled, or a barrier could pass and its loss be committed.
  if (rootsOf(input).empty() && !toleratesLoss(executor_)) {
    reportLoss(executor_, fmt::format("the tuple {} from {} failed{}", describeTuple(input),
                                      internal::quoted(input.sourceComponent()),
                                      cause.empty() ? "" : fmt::format(" ({})", cause)));
  }
  const BiasedLock::Guard guard{outbox_.lock()};
  settledInputs_.meterOf(input).failed.increment();
  heldTimings_.release(detail::TupleAccess::edge(input));
  if (rootsOf(input).empty()) untrackedSettled_.increment();
  for (const RootId root : rootsOf(input)) outbox_.writeAck(AckUpdate::Fail, root);
}

void Task::resetInputTimeout(const Tuple& input) {
  const BiasedLock::Guard guard{outbox_.lock()};
  timeoutResets_.increment();
  for (const RootId root : rootsOf(input)) outbox_.writeAck(AckUpdate::ResetTimeout, root);
}

}  // namespace bora::internal
