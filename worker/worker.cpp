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

Worker::Worker(std::shared_ptr<const Topology> topology) : topology_(std::move(topology)) {
  for (const ComponentSpec& component : topology_->components()) configs_.push_back(withEnvironment(component.config));
  Host& host = *this;
  for (const ComponentSpec& component : topology_->components()) {
    for (const ExecutorId id : component.executors()) {
      if (component.isSpout) {
        executors_.push_back(std::make_unique<SpoutExecutor>(host, id));
      } else {
        executors_.push_back(std::make_unique<BoltExecutor>(host, id));
      }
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
  for (const auto& executor : executors_) {
    threads_.emplace_back([this, &executor] {
      executor->run();
      const std::lock_guard lock{mutex_};
      if (--running_ > 0) return;
      endedAt_ = Clock::now();
      allEnded_.notify_all();
    });
  }
}

void Worker::joinThreads() {
  kill();
  for (std::thread& thread : threads_) thread.join();
  flusher_.stop();
}

void Worker::commandSpouts() {
  if (unready_ > 0) return;
  for (const auto& executor : executors_) {
    if (!executor->component().isSpout) continue;
    send({.kind = draining_ ? MessageKind::Drain : MessageKind::Activate,
          .to = executor->id(),
          .argument = active_ ? 1U : 0U},
         Urgency::Now);
  }
}

void Worker::executorReady() {
  const std::lock_guard lock{mutex_};
  --unready_;
  commandSpouts();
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
  draining_ = true;
  commandSpouts();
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
  Inbox& inbox = executors_[message.to]->inbox();
  inbox.put(std::move(message), urgency);
}

void Worker::giveCredit(ExecutorId sender, ExecutorId receiver, const Credit& credit) {
  executors_[sender]->repay(receiver, credit);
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
}

void Worker::escalate(const ComponentSpec& component, std::string_view text) {
  std::string cause{text};
  if (component.isSpout) {
    // A spout knows that a tuple keeps failing, but not why.
    const std::lock_guard lock{mutex_};
    if (!lastBoltError_.empty()) cause += "; the last error came from " + lastBoltError_;
  }
  fail(component, cause);
}

void Worker::fail(const ComponentSpec& component, std::string_view text) {
  {
    const std::lock_guard lock{mutex_};
    if (failure_) return;
    failure_ = attributed(component, text);
  }
  kill();
}

}  // namespace bora::internal
