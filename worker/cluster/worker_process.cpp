#include "worker/cluster/worker_process.hpp"

#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <iostream>

#include <fmt/core.h>

#include "coordination/json.hpp"
#include "topology-api/config_keys.hpp"
#include "topology-api/log_levels.hpp"
#include "topology-api/text.hpp"
#include "worker/cluster/checkpoint_agent.hpp"
#include "worker/cluster/exchange.hpp"
#include "worker/cluster/heartbeats.hpp"
#include "worker/cluster/log_folder.hpp"
#include "worker/cluster/progress_keeper.hpp"
#include "worker/cluster/query_socket.hpp"
#include "worker/cluster/reading_sender.hpp"
#include "worker/cluster/worker_files.hpp"
#include "worker/topology_library.hpp"

namespace bora::internal {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMaxErrorBytes = 2'000;
constexpr auto kLookInterval = 200ms;
/// How long executors get to leave user code and clean up.
constexpr auto kCleanUpGrace = 2s;
/// How long a worker with no peers gives Nimbus to count a failed tuple, before it restarts by itself.
constexpr auto kRollbackPatience = 3s;
constexpr auto kStateReadTime = 5s;

std::atomic<bool> terminationRequested{false};
const Doorbell* doorbellForSignals = nullptr;

void handleSignals(const Doorbell& doorbell) {
  doorbellForSignals = &doorbell;
  struct sigaction action{};
  action.sa_flags = SA_RESTART;
  action.sa_handler = [](int /*signal*/) {
    terminationRequested = true;
    doorbellForSignals->ring();
  };
  sigaction(SIGTERM, &action, nullptr);
  action.sa_handler = [](int /*signal*/) {};  // not SIG_IGN, which users' child processes would inherit
  sigaction(SIGPIPE, &action, nullptr);
}

std::shared_ptr<const Topology> buildTopology(const Launch& launch, CodeLoader loadCode) {
  const Program& program = launch.topology.program;
  const Graph graph = scaled(program.graph, launch.topology.scale);
  Config overrides;
  for (const auto& [key, value] : program.overrides) overrides.set(key, value);
  overrides.set("topology.name", launch.topology.name);
  Deployment deployment{.executors = {}, .seed = graph.seed};
  for (const GraphComponent& component : graph.components) deployment.executors[component.id] = component.executors;

  std::shared_ptr<const Topology> topology = loadCode(launch.codeFolder)->build(program.args, overrides, deployment);
  const Graph built = graphOf(*topology);
  const auto parallelism = [](const GraphComponent& component) {
    return std::pair{component.executors, component.tasks()};
  };
  if (built.fingerprint != graph.fingerprint ||
      !std::ranges::equal(built.components, graph.components, {}, parallelism, parallelism)) {
    throw Error{
        "the code built another topology on the worker than it did when it was submitted; BORA_TOPOLOGY must "
        "depend only on its args, its config and its resources"};
  }
  return topology;
}

/// What ended the slot's last worker, if that was a fault of its own after `since`. Otherwise empty.
std::string faultSince(const LogFolder& folder, std::filesystem::file_time_type since) {
  const std::vector<ErrorReport> errors = folder.readErrors();
  if (errors.empty() || errors.back().time < std::chrono::file_clock::to_sys(since)) return {};
  const ErrorReport& last = errors.back();
  if (last.signal.empty() || last.signal == "SIGKILL") return {};
  return fmt::format("a worker died of {}: {}", last.signal, abbreviated(last.message));
}

/// Never destroyed: the process ends with threads of user code perhaps still running.
class WorkerProcess final : private Surroundings {
 public:
  WorkerProcess(const std::filesystem::path& launchFile, CodeLoader loadCode)
      : loadCode_(loadCode),
        launch_(fromJson<Launch>(readWholeFile(launchFile, 2 * kMaxRecordBytes))),
        config_(ClusterConfig::load(
            launch_.configFile.empty() ? std::nullopt : std::optional<std::filesystem::path>{launch_.configFile})),
        slot_(launchFile.parent_path()),
        files_(launch_, launchFile, config_),
        secret_(Secret::load(config_.secretFile)),
        store_(config_, secret_.zooKeeperPassword(), {.onlyTopology = launch_.topology.name, .changed = ringer()}),
        progress_(store_, launch_.topology, launch_.index, ringer()),
        checkpoints_(launch_, slot_, store_, ringer()),
        heartbeats_(secret_),
        readings_(
            secret_, [this] { return reading(); }, ringer()),
        record_(std::make_shared<const TopologyRecord>(launch_.topology)) {}

  [[noreturn]] void run() {
    handleSignals(doorbell_);
    copyOperatorsNotes({});
    log_.info(fmt::format("worker {} of {} for '{}' starts at {}", launch_.index, record_->workers.size(),
                          record_->name, record_->workers[launch_.index].slot.address.text()));
    // User code may take long to load, and the worker must stay responsive meanwhile.
    std::thread{[this] { load(); }}.detach();
    for (;; doorbell_.reset()) {
      const std::shared_ptr<const ClusterView> view = store_.view();
      if (terminationRequested) exit(0, "it was asked to stop");
      if (!followRecord(*view)) exit(0, "it is no longer assigned");
      if (hasWorker()) readings_.aimAt(view->nimbuses.empty() ? std::nullopt : std::optional{view->nimbuses.front()});
      const Heartbeat heartbeat = direct();
      if (!view->nimbuses.empty()) heartbeats_.offer(heartbeat, view->nimbuses.front());
      if (heartbeat.state == WorkerState::Crashed && !awaitsRollback(heartbeat) &&
          (!view->nimbuses.empty() || Clock::now() > startedAt_ + 2s)) {
        heartbeats_.flush();
        exit(1, heartbeat.error);
      }
      files_.showLife();
      pollfd request{doorbell_.descriptor(), POLLIN, 0};
      ::poll(&request, 1, static_cast<int>(kLookInterval.count()));
    }
  }

 private:
  enum class Order : std::uint8_t { Rest, Work, Suspend };

  std::function<void()> ringer() {
    return [this] { doorbell_.ring(); };
  }

  [[nodiscard]] std::string place() const {
    return fmt::format("{}/{}", launch_.topology.id, launch_.topology.workers[launch_.index].epoch);
  }

  void load() {
    WorkerFiles::guardThread();
    try {
      for (const auto& [key, value] : launch_.topology.program.overrides) secrets_.add(value);
      enterPlace();
      if (!launch_.topology.takesCheckpoints && slot_.diedFinishing(place())) {
        loadIsFatal_ = true;
        throw Error{
            fmt::format("a worker died while its bolts were finishing, so their results may be missing; see "
                        "'bora errors {}'",
                        launch_.topology.name)};
      }
      if (!isStranger(launch_.topology)) startWorker();
    } catch (const StateError&) {
      loadIsFatal_ = true;
      noteLoadError();
    } catch (...) {
      noteLoadError();
    }
    loaded_ = true;
    doorbell_.ring();
  }

  void enterPlace() {
    try {
      const auto predecessorBegan = slot_.enter(place());
      isFirstLife_ = !predecessorBegan;
      if (predecessorBegan) predecessorsFault_ = faultSince(LogFolder{launch_.logFolder}, *predecessorBegan);
    } catch (const std::exception& error) {
      // Without checkpoints it does not matter. With them, a successor would take itself for the first.
      predecessorsFault_ = error.what();
    }
  }

  /// Whether the checkpoints of `record` keep this process from working: its peers may have known an earlier one, or
  /// that one may have committed a checkpoint which this one did not look for.
  [[nodiscard]] bool isStranger(const TopologyRecord& record) const {
    return record.takesCheckpoints && !isFirstLife_ && (hasPeers() || !launch_.topology.takesCheckpoints);
  }

  [[nodiscard]] bool hasPeers() const { return launch_.topology.workers.size() > 1; }

  [[nodiscard]] bool hasWorker() const { return loaded_ && worker_; }

  void startWorker() {
    topology_ = buildTopology(launch_, loadCode_);
    for (const ComponentSpec& component : topology_->components()) secrets_.add(component.config);
    Recovery recovery = checkpoints_.plan(*topology_, config_);
    exchange_.emplace(secret_, launch_.topology, launch_.index, *topology_, *board_, ringer());
    exchange_->start(worker_.emplace(topology_, std::move(recovery), static_cast<Surroundings*>(this), board_));
    try {
      queries_.emplace(slot_.querySocket(), [this](const WorkerQuery& query) { return answer(query); });
    } catch (const Error& error) {
      log_.warn(fmt::format("this worker will answer no queries: {}", error.what()));
    }
  }

  void noteLoadError() {
    loadError_ = printable(abbreviated(secrets_.hiddenIn(currentExceptionText()), kMaxErrorBytes));
    files_.recordError({}, loadError_);
    worker_.reset();
  }

  WorkerReading reading() {
    WorkerReading reading = worker_.value().reading();
    reading.topologyId = launch_.topology.id;
    reading.index = launch_.index;
    return reading;
  }

  std::string answer(const WorkerQuery& query) {
    if (!worker_ || query.topologyId != launch_.topology.id) throw Error{"the slot runs another topology now"};
    if (query.method == worker_rpc::kExplain.name) return toJson(explanationOf(*topology_));
    if (query.method == worker_rpc::kPeek.name) return toJson(worker_->peek(fromJson<PeekQuery>(query.body)));
    if (query.method == worker_rpc::kBoard)
      return encoded(answerFrom(*board_, decodeQuestion(query.body), Clock::now()));
    if (query.method != worker_rpc::kState.name) {
      throw Error{fmt::format("a worker has no method {}", internal::quoted(query.method))};
    }
    const auto asked = fromJson<StateQuery>(query.body);
    return toJson(StateValues{worker_->readState(asked.component, Key::fromEncoded(asked.key), kStateReadTime)});
  }

  /// For a worker that has crashed: whether it stays, and goes on asking Nimbus for a new generation.
  bool awaitsRollback(const Heartbeat& heartbeat) {
    if (!record_->takesCheckpoints) return false;
    crashedAt_ = std::min(crashedAt_, Clock::now());
    return hasPeers() || (heartbeat.maxReplays && Clock::now() - crashedAt_ < kRollbackPatience);
  }

  /// Returns false if the worker has lost its place.
  bool followRecord(const ClusterView& view) {
    if (!view.connected) return true;
    const auto stored = view.topologies.find(record_->name);
    if (stored == view.topologies.end()) return false;
    const std::shared_ptr<const TopologyRecord>& record = stored->second.record;
    // A record that cannot be read says nothing, and a lagging server may show one from before the launch.
    if (!record || (record->id == record_->id && record->epoch < record_->epoch)) return true;
    const std::shared_ptr<const TopologyRecord> before = std::exchange(record_, record);
    if (!holdsPlace(*record_, launch_.topology, launch_.index)) return false;
    if (record_ != before) copyOperatorsNotes(before->program.notes);
    return true;
  }

  /// Those of the record that are not `known`. None is ever taken back while a generation lasts.
  void copyOperatorsNotes(const OperatorNotes& known) {
    for (const auto& [topic, note] : record_->program.notes) {
      if (const auto old = known.find(topic); old != known.end() && old->second == note) continue;
      const Duration age = std::max<Duration>(std::chrono::system_clock::now() - note.postedAt, Duration::zero());
      board_->notes.copy(Note::kOperator, topic, note.bytes, Clock::now() - age);
      if (topic == kLogLevelsTopic) applyLogLevels(decodeLogLevels(note.bytes));
    }
  }

  /// Brings the executors into line with the record, and says how they are.
  Heartbeat direct() {
    Heartbeat heartbeat{record_->name, record_->id,
                        launch_.index, launch_.topology.workers[launch_.index].epoch,
                        ::getpid(),    WorkerState::Starting};
    if (!loaded_) return heartbeat;
    if (isStranger(*record_)) {
      if (!hasPeers()) exit(0, "it must start again, from the last checkpoint");
      if (worker_) worker_->kill();
      heartbeat.state = predecessorsFault_.empty() ? WorkerState::Restarted : WorkerState::Crashed;
      heartbeat.error = predecessorsFault_;
      return heartbeat;
    }
    if (!worker_ || !exchange_) {
      heartbeat.state = loadIsFatal_ ? WorkerState::Failed : WorkerState::Crashed;
      heartbeat.error = loadError_;
      return heartbeat;
    }
    if (std::exchange(followedEpoch_, record_->epoch) != record_->epoch) exchange_->follow(*record_);
    const bool connected = exchange_->hasMetAll();
    // No spout begins before every task of every worker has been prepared once.
    const bool mayWork = record_->active && !record_->isOnTrial() && connected;
    takesCheckpoints_ = record_->takesCheckpoints;
    checkpoints_.start(*record_, *worker_);
    if (order_ != Order::Suspend)
      give(record_->change ? Order::Suspend : (mayWork ? Order::Work : Order::Rest), *worker_);

    const WorkerStatus status = worker_->status();
    heartbeat.state = stateOf(status, connected);
    heartbeat.error = status.failure.value_or("");
    checkpoints_.direct(*record_, *worker_, status, heartbeat);
    heartbeat.error = secrets_.hiddenIn(heartbeat.error);
    if (heartbeat.savepoint) heartbeat.savepoint->error = secrets_.hiddenIn(heartbeat.savepoint->error);
    if (const std::optional<std::string> refusal = progress_.refusal(); refusal && !status.failure) {
      heartbeat.state = WorkerState::Failed;
      heartbeat.error = *refusal;
    }
    for (const auto& [component, counts] : worker_->stats().components)
      heartbeat.counts[component] = static_cast<const Counts&>(counts);
    heartbeat.malformedFrames = exchange_->malformedFrames();
    return heartbeat;
  }

  void give(Order order, Worker& worker) {
    if (std::exchange(order_, order) == order) return;
    if (order == Order::Rest) worker.deactivate();
    if (order == Order::Work) worker.activate();
    if (order == Order::Suspend) worker.suspend();
  }

  /// Or has tried to. They go first, so that whoever hears of the end finds them at Nimbus.
  bool hasSentFinalCounts() {
    if (!std::exchange(hasEnded_, true)) readings_.hurry();
    return readings_.hasCaughtUp();
  }

  WorkerState stateOf(const WorkerStatus& status, bool connected) {
    if (status.failure) return status.remedy == Remedy::None ? WorkerState::Failed : WorkerState::Crashed;
    if (!status.ready) return WorkerState::Starting;
    if (status.ended && progress_.allSaved() && hasSentFinalCounts())
      return status.suspended ? WorkerState::Drained : WorkerState::Finished;
    if (order_ == Order::Suspend) return WorkerState::Draining;
    if (connected && status.obeyed) obeyedState_ = order_ == Order::Work ? WorkerState::Active : WorkerState::Inactive;
    return obeyedState_;
  }

  [[noreturn]] void exit(int status, std::string_view cause) {
    ::alarm(static_cast<unsigned>(2 * kCleanUpGrace.count()));  // a thread of user code may hold a stream's lock
    if (hasWorker()) {
      worker_->kill();
      worker_->waitFor(kCleanUpGrace);
      readings_.flush();
    }
    log_.info(fmt::format("worker {} exits: {}", launch_.index, cause));
    std::cout.flush();
    std::fflush(nullptr);
    std::_Exit(status);
  }

  [[nodiscard]] bool runsHere(ExecutorId executor) const override { return exchange_->runsHere(executor); }
  void send(const Message& message) override { exchange_->send(message); }
  void giveCredit(ExecutorId sender, ExecutorId receiver, const Credit& credit) override {
    exchange_->giveCredit(sender, receiver, credit);
  }
  const SplitProgress& savedProgress(const std::string& component) override { return progress_.load(component); }
  void saveProgress(const std::string& component, SplitProgress changes) override {
    progress_.save(component, changes);
  }
  void executorThreadStarted() override { WorkerFiles::guardThread(); }
  void setFinishing(bool finishing) override {
    if (!takesCheckpoints_) slot_.setFinishing(place(), finishing);
  }
  bool publish(const CheckpointPointer& checkpoint, std::stop_token stop) override {
    return checkpoints_.publish(checkpoint, stop);
  }
  void recordError(std::string_view component, std::string_view text) override {
    files_.recordError(component, secrets_.hiddenIn(text));
  }
  void statusChanged() override { doorbell_.ring(); }

  const Logger log_{"worker"};
  const TimePoint startedAt_ = Clock::now();
  const CodeLoader loadCode_;
  const Launch launch_;
  const ClusterConfig config_;
  const SlotFolder slot_;
  WorkerFiles files_;
  const Secret secret_;
  Doorbell doorbell_;
  ClusterStore store_;
  ProgressKeeper progress_;
  CheckpointAgent checkpoints_;
  Heartbeats heartbeats_;
  ReadingSender readings_;
  const std::shared_ptr<WorkerBoard> board_ = std::make_shared<WorkerBoard>();
  std::atomic<bool> takesCheckpoints_{false};

  // Written by the loading thread, until it sets `loaded_`.
  std::shared_ptr<const Topology> topology_;
  std::optional<Exchange> exchange_;
  std::optional<Worker> worker_;
  std::optional<QueryServer> queries_;
  EnvironmentValues secrets_;
  std::string loadError_;
  bool loadIsFatal_ = false;
  bool isFirstLife_ = false;
  std::string predecessorsFault_;
  std::atomic<bool> loaded_{false};

  std::shared_ptr<const TopologyRecord> record_;
  std::uint64_t followedEpoch_ = 0;
  TimePoint crashedAt_ = kNever;
  bool hasEnded_ = false;
  Order order_ = Order::Rest;
  WorkerState obeyedState_ = WorkerState::Starting;
};

}  // namespace

void runWorkerProcess(const std::filesystem::path& launchFile, CodeLoader loadCode) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);  // it is a log file, which somebody may be following
  WorkerProcess process{launchFile, loadCode};
  process.run();
}

}  // namespace bora::internal
