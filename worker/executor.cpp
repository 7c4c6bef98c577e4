#include "worker/executor.hpp"

#include <pthread.h>

#include "topology-api/config_keys.hpp"
#include "topology-api/text.hpp"
#include "worker/current_component.hpp"

namespace bora::internal {
namespace {

using namespace std::chrono_literals;

/// How long a tuple or an ack waits for company while its executor is busy.
constexpr Duration kLinger = 250us;
/// Behind a backlog it waits longer, by this share of the time that the input has waited already. Larger batches wake
/// their receivers less often, which is what clears a backlog.
constexpr int kBacklogPerLinger = 4;
constexpr Duration kLongestLinger = 4ms;
/// An executor that is not urged wakes at most once in this time.
constexpr Duration kNap = 100us;
/// The time to aim at between looks at the clock.
constexpr Duration kSlice = 50us;
constexpr std::int64_t kMaxStride = 512;
constexpr Duration kPaceReviewPeriod = 20ms;

[[gnu::tls_model("initial-exec")]] constinit thread_local const char* componentOfThread = nullptr;

}  // namespace

const char* currentComponent() noexcept {
  return componentOfThread;
}

Executor::Executor(Host& host, ExecutorId id)
    : host_(host),
      topology_(host.topology()),
      component_(topology_.componentOfExecutor(id)),
      config_(host.configOf(component_)),
      id_(id),
      guarantee_(guaranteeOf(config_)),
      outbox_(host, id) {}

void Executor::addTask(TaskId task, TaskStats& stats) {
  if (taskStats_.empty()) firstTask_ = task;
  taskStats_.push_back(&stats);
}

void Executor::run() {
  thread_ = __builtin_thread_pointer();
  componentOfThread = component_.id.c_str();
  pthread_setname_np(pthread_self(), component_.id.substr(0, 15).c_str());
  meter_.attach();
  failOnException([this] {
    openTasks();
    states_.seal();
    host_.executorReady();
    meter_.turnTo(Activity::Idle);
    takesCheckpoints_ = host_.awaitStart();
    meter_.turnTo(Activity::Working);
    if (stopping()) return;
    states_.begin();
    if (workUntilEnd()) end();
  });
  stop();
  states_.dropQuestions();
  closeTasks();
  meter_.detach();
}

Counts Executor::counts() const {
  Counts total;
  for (const TaskStats* stats : taskStats_) total += stats->counts();
  return total;
}

void Executor::addTo(OwnMetrics& total) const {
  for (const TaskStats* stats : taskStats_) stats->addTo(total);
}

Load Executor::load() const {
  const TimePoint oldest = inbox_.oldestBatch();
  const LoadMeter::Reading reading = meter_.read();
  return {.component = component_.id,
          .task = firstTask_,
          .elapsed = reading.elapsed,
          .tuples = component_.isSpout ? counts().emitted : counts().executed,
          .cpu = reading.cpu,
          .idle = reading.idle,
          .blocked = reading.blocked,
          .queueDelay = reading.at - std::min(oldest, reading.at)};
}

ExecutorReading Executor::reading() const {
  ExecutorReading reading = blankReading(topology_, component_);
  reading.firstTask = firstTask_;
  reading.lastTask = firstTask_ + static_cast<int>(taskStats_.size()) - 1;
  const bool hasStopped = ended_;  // first, so that the counts are then final
  reading.hasEnded = hasStopped && !suspended_;
  for (const TaskStats* stats : taskStats_) stats->addTo(reading);

  const Load times = load();
  reading.elapsed = times.elapsed;
  reading.idle = times.idle;
  reading.blocked = times.blocked;
  reading.cpu = times.cpu;
  reading.queueDelay = times.queueDelay;
  reading.queueBytes = inbox_.queuedBytes();
  reading.pending = pending_.load(std::memory_order_relaxed);
  // A spout has only the one that it gives, and so has a bolt that gives its inputs their times.
  const Time mark = watermark() != Time::min() ? watermark() : publishedTime_.load(std::memory_order_relaxed);
  if (!hasStopped && mark != Time::min() && mark != Time::max()) reading.watermark = mark;
  return reading;
}

bool Executor::workUntilEnd() {
  now_ = Clock::now();
  if (const auto seconds = config_.get("topology.tick.tuple.freq.secs", 0.0); seconds > 0) {
    ticks_ = Periodic{fromSeconds(seconds), now_};
  }
  while (!stopping()) {
    receive();
    states_.attend();
    if (ticks_.due(now_)) {
      tickTasks();
      finishSlice(0);
      ticks_.advance(now_);
    }
    if (now_ >= reviewPacesAt_) {
      for (TaskStats* stats : taskStats_) stats->reviewPaces(now_);
      reviewPacesAt_ = now_ + kPaceReviewPeriod;
    }
    if (!step()) break;
  }
  return !stopping_;
}

void Executor::end() {
  ended_ = true;
  const bool quiet = takesCheckpoints_ && isQuiet();
  outbox_.sendMarker(MessageKind::End, Marker{}.with(Marker::kSuspended, suspended_).with(Marker::kQuiet, quiet));
  if (!takesCheckpoints_) return states_.commitWithoutCheckpoint();

  ticks_ = {};
  if (component_.isSpout) sendTo({kCoordinator}, MessageKind::SpoutEnded, 0);
  while (!stopping()) {
    receive();
    stepAfterEnd();
    states_.attend();
    if (states_.isDone()) return;
    sleep(Activity::Idle, kNever, false);
  }
}

void Executor::publish(Watermark mark) {
  mark.time = std::max(mark.time, published_.time);
  publishedTime_.store(mark.time, std::memory_order_relaxed);
  if (std::exchange(published_, mark) != mark) outbox_.sendWatermark(mark);
}

void Executor::passBarrier(Marker barrier, bool finished, Time watermark) {
  states_.approach(barrier);
  // Early, so that the executors below take their snapshots while this one does.
  outbox_.sendMarker(MessageKind::Barrier, barrier.with(Marker::kQuiet, isQuiet()));
  states_.save(barrier, finished, watermark);
  finishSlice(0);
}

void Executor::receive() {
  inbox_.take(received_);
  for (Message& message : received_) {
    message.kind == MessageKind::Committed ? states_.hearOfCommit(Marker::unpack(message.argument)) : handle(message);
  }
  received_.clear();
}

void Executor::stop() {
  stopping_ = true;
  outbox_.close();
  inbox_.close();
}

void Executor::repay(ExecutorId receiver, const Credit& credit) {
  if (outbox_.repay(receiver, credit)) inbox_.creditArrived();
}

Duration Executor::finishSlice(std::uint32_t callbacks) {
  const TimePoint start = std::exchange(now_, Clock::now());
  const Duration elapsed = std::max(now_ - start, Duration{1});
  if (callbacks > 0) {
    const std::int64_t fitting = kSlice * callbacks / elapsed;
    stride_ = static_cast<std::uint32_t>(
        std::clamp<std::int64_t>(fitting, 1, std::min(std::int64_t{2} * stride_, kMaxStride)));
  }
  if (now_ >= flushAt_) flushOrLinger();
  return elapsed;
}

void Executor::flushOrLinger() {
  flushAt_ = now_ + kLinger;
  const Duration backlog = now_ - std::min(inbox_.oldestBatch(), now_);
  if (flushAt_ <= flushedAt_ + std::min(backlog / kBacklogPerLinger, kLongestLinger)) return outbox_.linger();
  outbox_.flush(Urgency::Soon);
  flushedAt_ = now_;
}

Duration Executor::sleep(Activity reason, TimePoint deadline, bool forCredit, TimePoint napEnd) {
  outbox_.flush(forCredit ? Urgency::Now : Urgency::Soon);
  if (forCredit && outbox_.heldUntil() > now_) deadline = std::min(deadline, outbox_.heldUntil());
  meter_.turnTo(reason);
  inbox_.wait(std::max(napEnd, onGrid(wokeAt_ + kNap, kBeat)), std::min(deadline, ticks_.next()), forCredit);
  wokeAt_ = meter_.turnTo(Activity::Working);
  flushedAt_ = wokeAt_;
  flushAt_ = wokeAt_ + kLinger;
  return wokeAt_ - std::exchange(now_, wokeAt_);
}

void Executor::waitForRoom() {
  const bool isOwnThread = isCurrentThread();
  const TimePoint start = isOwnThread ? meter_.turnTo(Activity::Blocked) : TimePoint{};
  TimePoint deadline = kNever;
  do {
    if (isOwnThread) deadline = whileBlocked();
    outbox_.flush(Urgency::Now);
  } while (!outbox_.waitForRoom(deadline));
  if (isOwnThread) heldInCallbacks_ += meter_.turnTo(Activity::Working) - start;
}

void Executor::sendTo(const std::vector<ExecutorId>& receivers, MessageKind kind, std::uint64_t argument) {
  for (const ExecutorId receiver : receivers) {
    host_.send({.kind = kind, .from = id_, .to = receiver, .argument = argument}, Urgency::Now);
  }
}

void Executor::failWithCurrentException() noexcept {
  const std::string cause = currentExceptionText();
  try {
    throw;
  } catch (const InputError&) {
    return host_.fail(component_, cause);
  } catch (const StateError&) {
    return host_.fail(component_, host_.recovery().explain(cause));
  } catch (...) {
    if (!ended_) return host_.crash(component_, cause);
  }
  // It comes from the likes of `close` or `cleanup`, and a restart would only lead there again.
  suspended_ ? host_.reportError(component_, cause) : host_.fail(component_, cause);
}

}  // namespace bora::internal
