#include "worker/local_run.hpp"

#include <fmt/core.h>

#include "os/random_id.hpp"
#include "state/store.hpp"
#include "topology-api/config_keys.hpp"
#include "topology-api/text.hpp"
#include "worker/worker_board.hpp"

namespace bora::internal {
namespace {

/// `later` is of the worker that followed those in `total`.
void addUp(TopologyStats& total, const TopologyStats& later) {
  total.spouts += later.spouts;
  for (const auto& [id, counts] : later.components) {
    total.components[id] += counts;
    total.components[id].metrics = counts.metrics;
  }
  const CheckpointStats earlier = std::exchange(total.checkpoints, later.checkpoints);
  total.checkpoints.committed += earlier.committed;
  total.checkpoints.failed += earlier.failed;
  total.checkpoints.longestTime = std::max(earlier.longestTime, later.checkpoints.longestTime);
}

Duration backoff(const Config& config, int rollbacks) {
  const std::int64_t doubled = config.get<std::int64_t>("topology.replay.backoff.millis")
                               << std::min(rollbacks - 1, 30);
  return std::chrono::milliseconds{std::min(doubled, config.get<std::int64_t>("topology.replay.max.backoff.millis"))};
}

/// A local origin is the checkpoint's unique id and then its path. The id recognises one that was moved, and the path
/// one that has been removed since, as an old checkpoint of the same folder is.
StartingPoint startingPoint(const StateFolder& folder, const std::string& path) {
  const std::string suffix = ' ' + std::filesystem::absolute(path).lexically_normal().native();
  const std::string last = folder.lastOrigin();
  try {
    const std::string id = readManifest(folder.disk(), path).uniqueId;
    return {path, last.starts_with(id + ' ') ? last : id + suffix};
  } catch (const StateError&) {
    if (!last.ends_with(suffix)) throw;
    return {path, last};
  }
}

/// "task-3", or "task-3.old" during a restore. A state.dir may also hold folders of the user's own.
bool isTaskFolderName(std::string_view name) {
  constexpr std::string_view kPrefix = "task-";
  if (name.ends_with(".old")) name = name.substr(0, name.rfind('.'));
  return name.starts_with(kPrefix) && name.size() > kPrefix.size() &&
         name.find_first_not_of("0123456789", kPrefix.size()) == std::string_view::npos;
}

/// A run that was killed leaves them, and the next need not have the same tasks.
void removeTaskFolders(const std::filesystem::path& work) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator{work, ignored}) {
    const bool isRocksDb = is_directory(entry.path() / kRocksDatabaseFolder, ignored);
    if (isRocksDb && isTaskFolderName(entry.path().filename().native())) std::filesystem::remove_all(entry, ignored);
  }
}

}  // namespace

LocalRun::LocalRun(std::shared_ptr<const Topology> topology, LocalOptions options)
    : topology_(std::move(topology)),
      options_(std::move(options)),
      config_(withEnvironment(topology_->config())),
      board_(std::make_shared<WorkerBoard>()),
      runId_(newId()) {
  if (const std::string path = config_.get("state.dir", ""); !path.empty()) {
    openFolder(path);
  } else if (options_.from) {
    throw TopologyError{"a run from a savepoint needs a folder for its own checkpoints; set state.dir"};
  }
  Recovery recovery = recover();
  restored_ = recovery.environment.restored;
  if (from_ && !recovery.environment.restoredIsOwn && !recovery.lastFolder.empty()) {
    Logger{"checkpoints"}.warn(fmt::format("{} is passed over for {}; output that was committed since may be repeated",
                                           recovery.lastFolder, quotedPath(from_->path)));
  }
  worker_ = std::make_unique<Worker>(topology_, std::move(recovery), nullptr, board_, options_.onError);
  supervisor_ = std::thread{&LocalRun::supervise, this};
}

LocalRun::~LocalRun() {
  kill();
  supervisor_.join();
}

void LocalRun::openFolder(const std::filesystem::path& path) {
  FileSystem& disk = options_.disk != nullptr ? *options_.disk : realFileSystem();
  const std::filesystem::path root = std::filesystem::absolute(path);
  folder_ = std::make_shared<StateFolder>(disk, root);
  // First, so that a wrong path leaves no trace.
  if (options_.from) from_ = startingPoint(*folder_, *options_.from);
  if (options_.disk == nullptr) lock_ = lockDirectory(root, "run with this state.dir");
  runId_ = folder_->claim(config_.get("topology.name", options_.name));
  removeTaskFolders(workFolder());
}

std::filesystem::path LocalRun::workFolder() const {
  const std::string given = config_.get("state.work.dir", "");
  if (!given.empty()) return std::filesystem::absolute(given) / runId_;
  return folder_ && options_.disk == nullptr ? folder_->root() / "work" : std::filesystem::path{};
}

Recovery LocalRun::recover() const {
  Recovery recovery;
  if (folder_) {
    std::optional<CheckpointPointer> pointer;
    if (const std::optional<StateFolder::Latest> latest = folder_->latest()) {
      pointer = {latest->id, latest->folder, from_ ? folder_->lastOrigin() : ""};
    }
    recovery = planRecovery(folder_, pointer, from_);
    recovery.attempt = newId().substr(0, 8);
  }
  recovery.environment.workFolder = workFolder();
  recovery.environment.runId = runId_;
  recovery.fallbackName = options_.name;
  return recovery;
}

void LocalRun::awaitEnd(Worker& worker) {
  const Duration patience = fromSeconds(config_.get<double>("topology.message.timeout.secs"));
  TimePoint deadline = kNever;
  while (!worker.waitFor(std::min<Duration>(patience, std::chrono::seconds{1}))) {
    const std::optional<std::string> cause = worker.failure();
    if (cause && deadline == kNever) deadline = Clock::now() + patience;
    if (Clock::now() < deadline) continue;
    const std::lock_guard lock{mutex_};
    failure_ = *cause + ", and a task that is stuck in a callback keeps the topology from rolling back";
  }
}

void LocalRun::keepRecordOf(const Worker& worker) {
  constexpr std::size_t kMaxPastReadings = 16;  // nobody may be reading
  addUp(past_, worker.stats());
  if (pastReadings_.size() == kMaxPastReadings) pastReadings_.erase(pastReadings_.begin());
  // This reading is no sign of a watcher, and the board outlives the worker.
  const bool isWatched = board_->isWatched;
  pastReadings_.push_back(worker.reading());
  board_->isWatched = isWatched;
}

void LocalRun::supervise() {
  std::unique_lock lock{mutex_};
  while (Worker* const worker = worker_.get()) {
    lock.unlock();
    awaitEnd(*worker);
    worker->join();
    lock.lock();
    keepRecordOf(*worker);
    const std::optional<Duration> pause = judge(worker->status());
    worker_.reset();
    if (!pause || changed_.wait_for(lock, *pause, [this] { return killed_; })) break;
    try {
      worker_ = std::make_unique<Worker>(topology_, recover(), nullptr, board_, options_.onError);
      if (!active_) worker_->deactivate();
      if (ending_ != nullptr) (*worker_.*ending_)();
      ++past_.rollbacks;
    } catch (...) {
      failure_ = currentExceptionText();
    }
  }
  std::error_code ignored;
  std::filesystem::remove(workFolder(), ignored);  // only if it is empty
  lock_ = Descriptor{};
  endedAt_ = Clock::now();
  changed_.notify_all();
}

std::optional<Duration> LocalRun::judge(const WorkerStatus& status) {
  if (!status.failure || status.remedy != Remedy::Rollback) {
    failure_ = status.failure;
    return std::nullopt;
  }
  if (failure_) return std::nullopt;
  if (status.progressed) fruitlessRollbacks_ = 0;
  // After a drain, spouts would not emit again what the rollback had undone.
  if (ending_ == &Worker::drain) {
    failure_ = *status.failure + ", during a drain";
    return std::nullopt;
  }
  if (fruitlessRollbacks_ == config_.get<int>("topology.max.replays")) {
    failure_ = fmt::format("{}, after {} rollbacks without progress (topology.max.replays)", *status.failure,
                           fruitlessRollbacks_);
    return std::nullopt;
  }
  Logger{"checkpoints"}.warn(*status.failure + "; rolling back");
  if (options_.onError) options_.onError({}, *status.failure + "; rolling back");
  return backoff(config_, ++fruitlessRollbacks_);
}

void LocalRun::setActive(bool active) {
  const std::lock_guard lock{mutex_};
  active_ = active;
  if (worker_) active ? worker_->activate() : worker_->deactivate();
}

void LocalRun::end(Ending ending) {
  const std::lock_guard lock{mutex_};
  if (ending_ == nullptr) ending_ = ending;
  if (worker_) (*worker_.*ending_)();
}

void LocalRun::kill() {
  const std::lock_guard lock{mutex_};
  killed_ = true;
  if (worker_) worker_->kill();
  changed_.notify_all();
}

bool LocalRun::waitFor(std::chrono::nanoseconds limit) {
  std::unique_lock lock{mutex_};
  return changed_.wait_for(lock, safeToWait(limit), [this] { return endedAt_ != kNever; });
}

std::optional<std::string> LocalRun::failure() const {
  const std::lock_guard lock{mutex_};
  if (!worker_) return failure_;
  const WorkerStatus status = worker_->status();
  return status.remedy == Remedy::Rollback ? failure_ : status.failure;
}

TopologyStats LocalRun::stats() const {
  const std::lock_guard lock{mutex_};
  TopologyStats stats = past_;
  if (worker_) addUp(stats, worker_->stats());
  stats.elapsed = std::min(Clock::now(), endedAt_) - startedAt_;
  return stats;
}

std::vector<WorkerReading> LocalRun::readings() {
  const std::lock_guard lock{mutex_};
  std::vector<WorkerReading> readings = std::exchange(pastReadings_, {});
  worker_ ? readings.push_back(worker_->reading()) : pastReadings_.push_back(readings.back());
  return readings;
}

Peek LocalRun::peek(const PeekQuery& query) {
  const std::lock_guard lock{mutex_};
  if (worker_) return worker_->peek(query);
  return Tap{topology_->component(query.component)}.peek(query);  // empty, and as strict about names
}

}  // namespace bora::internal
