#include "worker/worker.hpp"

#include <fmt/core.h>

#include "topology-api/config_keys.hpp"
#include "topology-api/text.hpp"
#include "worker/bolt_executor.hpp"
#include "worker/spout_executor.hpp"

namespace bora::internal {
namespace {

constexpr std::size_t kMaxErrorBytes = 2'000;
constexpr int kErrorsLoggedPerSecond = 10;

std::string attributed(const ComponentSpec& component, std::string_view text) {
  return fmt::format("{}: {}", component.title(), printable(abbreviated(text, kMaxErrorBytes)));
}

}  // namespace

Worker::Worker(std::shared_ptr<const Topology> topology, Surroundings* cluster)
    : topology_(std::move(topology)),
      cluster_(cluster),
      byId_(topology_->executorCount()),
      active_(cluster == nullptr) {
  for (const ComponentSpec& component : topology_->components()) configs_.push_back(withEnvironment(component.config));
  Host& host = *this;
  for (const ComponentSpec& component : topology_->components()) {
    for (const ExecutorId id : component.executors()) {
      if (!runs(id)) continue;
      if (component.isSpout) {
        executors_.push_back(std::make_unique<SpoutExecutor>(host, id));
        unobeyed_[id] = 0;
      } else {
        executors_.push_back(std::make_unique<BoltExecutor>(host, id));
      }
      byId_[id] = executors_.back().get();
    }
  }
  try {
    startThreads();
  } catch (const std::system_error& error) {
    joinThreads();
    throw Error{fmt::format("cannot start {} executor threads: {}", executors_.size(), error.what())};
  }
}

Worker::~Worker() {
  joinThreads();
}

void Worker::startThreads() {
  unready_ = running_ = executors_.size();
  std::vector<Outbox*> outboxes;
  outboxes.reserve(executors_.size());
  for (const auto& executor : executors_) outboxes.push_back(&executor->outbox());
  flusher_.start(std::move(outboxes));
  for (const auto& executor : executors_) threads_.emplace_back(&Worker::runExecutor, this, std::ref(*executor));
}

void Worker::runExecutor(Executor& executor) {
  if (cluster_ != nullptr) cluster_->executorThreadStarted();
  executor.run();
  const std::lock_guard lock{mutex_};
  unobeyed_.erase(executor.id());
  if (finishing_.erase(executor.id()) > 0 && finishing_.empty() && !failure_) cluster_->setFinishing(false);
  suspended_ = suspended_ || executor.suspended();
  announceChange();
  if (--running_ > 0) return;
  endedAt_ = Clock::now();
  allEnded_.notify_all();
}

void Worker::joinThreads() {
  kill();
  for (std::thread& thread : threads_) thread.join();
  flusher_.stop();
}

void Worker::announceChange() {
  if (cluster_ != nullptr) cluster_->statusChanged();
}

void Worker::commandSpouts() {
  if (unready_ > 0) return;
  for (auto& [spout, commands] : unobeyed_) {
    ++commands;
    send({.kind = ending_.value_or(MessageKind::Activate), .to = spout, .argument = active_ ? 1U : 0U}, Urgency::Now);
  }
}

void Worker::executorFinishing(ExecutorId bolt) {
  if (cluster_ == nullptr) return;
  const std::lock_guard lock{mutex_};
  if (finishing_.empty()) cluster_->setFinishing(true);
  finishing_.insert(bolt);
}

void Worker::commandObeyed(ExecutorId spout) {
  const std::lock_guard lock{mutex_};
  --unobeyed_[spout];
  announceChange();
}

void Worker::executorReady() {
  const std::lock_guard lock{mutex_};
  --unready_;
  commandSpouts();
  announceChange();
}

void Worker::activate() {
  const std::lock_guard lock{mutex_};
  active_ = true;
  commandSpouts();
}

void Worker::deactivate() {
  const std::lock_guard lock{mutex_};
  active_ = false;
  commandSpouts();
}

void Worker::drain() {
  const std::lock_guard lock{mutex_};
  ending_ = MessageKind::Drain;
  commandSpouts();
}

void Worker::suspend() {
  const std::lock_guard lock{mutex_};
  ending_ = MessageKind::Suspend;
  commandSpouts();
}

void Worker::failPendingTrees() {
  for (const auto& executor : executors_) {
    if (executor->component().isSpout) send({.kind = MessageKind::FailPending, .to = executor->id()}, Urgency::Now);
  }
}

bool Worker::hasEnded(ExecutorId executor) const {
  return byId_[executor]->ended();
}

void Worker::kill() {
  for (const auto& executor : executors_) executor->stop();
}

bool Worker::waitFor(std::chrono::nanoseconds limit) {
  std::unique_lock lock{mutex_};
  return allEnded_.wait_for(lock, std::min<Duration>(limit, std::chrono::years{100}), [this] { return running_ == 0; });
}

std::optional<std::string> Worker::failure() const {
  const std::lock_guard lock{mutex_};
  return failure_;
}

WorkerStatus Worker::status() const {
  const std::lock_guard lock{mutex_};
  const bool obeyed = std::ranges::all_of(unobeyed_, [](const auto& spout) { return spout.second == 0; });
  return {unready_ == 0, obeyed, running_ == 0, suspended_, failure_, fatal_};
}

TopologyStats Worker::stats() const {
  TopologyStats stats;
  for (const auto& executor : executors_) executor->addStats(stats.components[executor->component().id]);
  for (const auto& [id, counts] : stats.components) {
    if (topology_->component(id).isSpout) stats.spouts += counts;
  }
  const std::lock_guard lock{mutex_};
  stats.elapsed = std::min(Clock::now(), endedAt_) - startedAt_;
  return stats;
}

const Config& Worker::configOf(const ComponentSpec& component) const {
  return configs_[static_cast<std::size_t>(&component - topology_->components().data())];
}

void Worker::send(Message message, Urgency urgency) {
  if (Executor* const receiver = byId_[message.to]) return receiver->inbox().put(std::move(message), urgency);
  cluster_->send(message);
}

void Worker::giveCredit(ExecutorId sender, ExecutorId receiver, const Credit& credit) {
  if (Executor* const local = byId_[sender]) return local->repay(receiver, credit);
  cluster_->giveCredit(sender, receiver, credit);
}

void Worker::saveProgress(const ComponentSpec& component, SplitProgress changes) {
  cluster_->saveProgress(component.id, std::move(changes));
}

const SplitProgress& Worker::savedProgress(const ComponentSpec& component) {
  static const SplitProgress none;
  return cluster_ != nullptr ? cluster_->savedProgress(component.id) : none;
}

void Worker::reportError(const ComponentSpec& component, std::string_view text) {
  {
    const std::lock_guard lock{mutex_};
    if (!component.isSpout) lastBoltError_ = attributed(component, text);
    if (const TimePoint now = Clock::now(); now >= logWindowEnd_) {
      logWindowEnd_ = now + std::chrono::seconds{1};
      errorsLogged_ = 0;
    }
    if (failure_ || errorsLogged_ == kErrorsLoggedPerSecond) return;
    ++errorsLogged_;
  }
  Logger{component.id}.error(text);
  if (cluster_ != nullptr) cluster_->recordError(component.id, text);
}

void Worker::escalate(const ComponentSpec& component, std::string_view text) {
  std::string cause{text};
  if (component.isSpout) {
    // A spout knows that a tuple keeps failing, but not why.
    const std::lock_guard lock{mutex_};
    if (!lastBoltError_.empty()) cause += "; the last error came from " + lastBoltError_;
  }
  cluster_ != nullptr ? reportError(component, cause) : fail(component, cause);
}

void Worker::crash(const ComponentSpec& component, std::string_view text) {
  stopWith(component, text, false);
}

void Worker::fail(const ComponentSpec& component, std::string_view text) {
  stopWith(component, text, true);
}

void Worker::stopWith(const ComponentSpec& component, std::string_view text, bool fatal) {
  {
    const std::lock_guard lock{mutex_};
    if (failure_) return;
    if (cluster_ != nullptr) cluster_->recordError(component.id, text);
    failure_ = attributed(component, text);
    fatal_ = fatal;
    announceChange();
  }
  kill();
}

}  // namespace bora::internal
