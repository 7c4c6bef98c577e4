#include "worker/worker.hpp"

#include <fmt/core.h>

#include "metrics/process_usage.hpp"
#include "os/random_id.hpp"
#include "topology-api/config_keys.hpp"
#include "topology-api/text.hpp"
#include "worker/bolt_executor.hpp"
#include "worker/spout_executor.hpp"
#include "worker/worker_board.hpp"

namespace bora::internal {
namespace {

constexpr std::size_t kMaxErrorBytes = 2'000;
constexpr int kErrorsLoggedPerSecond = 10;

std::string attributed(const ComponentSpec& component, std::string_view text) {
  return fmt::format("{}: {}", component.title(), printable(abbreviated(text, kMaxErrorBytes)));
}

}  // namespace

Worker::Worker(std::shared_ptr<const Topology> topology, Recovery recovery, Surroundings* cluster,
               std::shared_ptr<WorkerBoard> board, ErrorListener onError)
    : topology_(std::move(topology)),
      recovery_(std::move(recovery)),
      cluster_(cluster),
      board_(board ? std::move(board) : std::make_shared<WorkerBoard>()),
      onError_(std::move(onError)),
      config_(withEnvironment(topology_->config())),
      byId_(topology_->executorCount()),
      needsCheckpoints_(guaranteeOf(config_) == Guarantee::ExactlyOnce || !config_.get("state.dir", "").empty() ||
                        recovery_.environment.restored),
      life_(newId()),
      cpuAtStart_(cpuTime()),
      active_(cluster == nullptr) {
  checkRecovery();
  if (!recovery_.folder || cluster_ == nullptr) takesCheckpoints_ = recovery_.folder != nullptr;
  started_ = !recovery_.folder;
  for (const ComponentSpec& component : topology_->components()) {
    configs_.push_back(withEnvironment(component.config));
    taps_.emplace_back(component);
  }
  Host& host = *this;
  if (recovery_.folder && runs(kCoordinator)) director_.emplace(host, config_, cluster_);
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
  board_->loads.connect([this] { return loads(); });
  try {
    startThreads();
  } catch (const std::system_error& error) {
    join();
    throw Error{fmt::format("cannot start {} executor threads: {}", executors_.size(), error.what())};
  }
}

Worker::~Worker() {
  join();
}

void Worker::checkRecovery() const {
  if (guaranteeOf(config_) == Guarantee::ExactlyOnce) {
    topology_->checkCanRewind();
    if (!recovery_.folder) throw TopologyError{"exactly-once needs a folder for its checkpoints; set state.dir"};
  }
  if (needsCheckpoints_) topology_->checkCanCheckpoint();
  if (const auto& restored = recovery_.environment.restored) checkAllClaimed(*restored, *topology_, config_);
}

void Worker::stateUsed() {
  if (cluster_ != nullptr && !recovery_.folder) {
    throw TopologyError{
        "it has managed state, which a cluster takes only with a state.dir that all its machines share; set one in "
        "bora.yaml or with -c"};
  }
  if (recovery_.folder) topology_->checkCanCheckpoint();
  needsCheckpoints_ = true;
}

void Worker::forbidRollback() {
  canRollBack_ = false;
  announceChange();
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
  changed_.notify_all();
}

void Worker::join() {
  kill();
  for (std::thread& thread : std::exchange(threads_, {})) thread.join();
  snapshotWriter_.join();
  if (director_) director_->join();
  flusher_.stop();
  board_->loads.disconnect(Clock::now());
}

void Worker::start(bool takesCheckpoints) {
  const std::lock_guard lock{mutex_};
  if (!takesCheckpoints_) takesCheckpoints_ = takesCheckpoints;
  startIfDue();
}

void Worker::startIfDue() {
  if (started_ || killed_ || unready_ > 0 || !takesCheckpoints_) return;
  started_ = true;
  changed_.notify_all();
  if (!*takesCheckpoints_) return;
  snapshotWriter_.start();
  if (director_) director_->start();
}

bool Worker::awaitStart() {
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [this] { return started_ || killed_; });
  return takesCheckpoints_.value_or(false);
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
  startIfDue();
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
  if (!takesCheckpoints_) takesCheckpoints_ = false;
  startIfDue();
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

void Worker::savepoint(std::filesystem::path path) {
  director_.value().savepoint(std::move(path));
}

std::map<std::string, std::string> Worker::readState(std::string_view component, const Key& key, Duration limit) {
  const ComponentSpec& spec = topology_->component(component);
  const TimePoint deadline = Clock::now() + limit;
  std::vector<std::future<TaskStates::Description>> answers;
  for (const ExecutorId id : spec.executors()) {
    if (byId_[id] != nullptr) answers.push_back(byId_[id]->states().describe(key));
  }
  TaskStates::Description description;
  try {
    for (auto& answer : answers) {
      if (answer.wait_until(deadline) != std::future_status::ready) {
        throw Error{fmt::format("{} is busy in a callback, or has not started, and did not answer", spec.title())};
      }
      description.merge(answer.get());
    }
  } catch (const std::future_error&) {
    throw Error{fmt::format("{} has stopped", spec.title())};
  }
  return description;
}

void Worker::kill() {
  // First, since a snapshot of a task whose output has been cut off must never be committed.
  snapshotWriter_.stop();
  if (director_) director_->stop();
  for (const auto& executor : executors_) executor->stop();
  const std::lock_guard lock{mutex_};
  killed_ = true;
  changed_.notify_all();
}

bool Worker::waitFor(std::chrono::nanoseconds limit) {
  std::unique_lock lock{mutex_};
  return changed_.wait_for(lock, safeToWait(limit), [this] { return running_ == 0; });
}

std::optional<std::string> Worker::failure() const {
  const std::lock_guard lock{mutex_};
  return failure_;
}

WorkerStatus Worker::status() const {
  std::optional<SavepointResult> savepoint = director_ ? director_->savepointResult() : std::nullopt;
  const std::lock_guard lock{mutex_};
  const bool obeyed = std::ranges::all_of(unobeyed_, [](const auto& spout) { return spout.second == 0; });
  return {.ready = unready_ == 0,
          .obeyed = obeyed || (!started_ && !active_),
          .ended = running_ == 0,
          .suspended = suspended_,
          .failure = failure_,
          .remedy = remedy_,
          .needsCheckpoints = needsCheckpoints_,
          .progressed = progressed_,
          .forbidsRollback = !canRollBack_,
          .savepoint = std::move(savepoint)};
}

std::size_t Worker::positionOf(const ComponentSpec& component) const {
  return static_cast<std::size_t>(&component - topology_->components().data());
}

const Config& Worker::configOf(const ComponentSpec& component) const {
  return configs_[positionOf(component)];
}

void Worker::send(Message message, Urgency urgency) {
  Executor* const receiver = byId_[message.to];
  if (receiver == nullptr) return cluster_->send(message);
  if (message.kind == MessageKind::Saved || message.kind == MessageKind::SpoutEnded) {
    if (director_) director_->receive(message);
    return;
  }
  if (message.kind == MessageKind::Committed && !Marker::unpack(message.argument).has(Marker::kQuiet))
    progressed_ = true;
  receiver->inbox().put(std::move(message), urgency);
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
  if (!component.isSpout) {
    const std::lock_guard lock{mutex_};
    lastBoltError_ = attributed(component, text);
  }
  logError(component.id, text);
}

void Worker::reportCheckpointError(std::string_view text, bool isFatal) {
  isFatal ? stopWith(nullptr, text, Remedy::None) : logError({}, text);
}

void Worker::logError(const std::string& source, std::string_view text) {
  {
    const std::lock_guard lock{mutex_};
    if (const TimePoint now = Clock::now(); now >= logWindowEnd_) {
      logWindowEnd_ = now + std::chrono::seconds{1};
      errorsLogged_ = 0;
    }
    if (failure_ || errorsLogged_ == kErrorsLoggedPerSecond) return;
    ++errorsLogged_;
  }
  Logger{source.empty() ? "checkpoints" : source}.error(text);
  if (cluster_ != nullptr) cluster_->recordError(source, text);
  if (onError_) onError_(source, text);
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
  stopWith(&component, text, Remedy::Restart);
}

void Worker::rollBack(const ComponentSpec& component, std::string_view text) {
  std::unique_lock lock{mutex_};
  const bool takesCheckpoints = takesCheckpoints_.value_or(false);
  lock.unlock();
  if (takesCheckpoints && canRollBack_) return stopWith(&component, text, Remedy::Rollback);
  fail(component, fmt::format("{}, and {}", text,
                              takesCheckpoints ? "a spout cannot emit again what a rollback would undo"
                                               : "no spout tracks it, so it cannot be replayed"));
}

void Worker::fail(const ComponentSpec& component, std::string_view text) {
  stopWith(&component, text, Remedy::None);
}

void Worker::stopWith(const ComponentSpec* component, std::string_view text, Remedy remedy) {
  {
    const std::lock_guard lock{mutex_};
    if (!failure_) {
      if (cluster_ != nullptr) cluster_->recordError(component != nullptr ? component->id : "", text);
      failure_ = component != nullptr ? attributed(*component, text) : std::string{text};
      remedy_ = remedy;
      announceChange();
    }
  }
  // Also for a later cause, whose caller counts on the worker being stopped when this returns.
  kill();
}

}  // namespace bora::internal
