#include "worker/cluster/worker_process.hpp"

#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <fstream>
#include <iostream>

#include <fmt/core.h>

#include "coordination/json.hpp"
#include "topology-api/config_keys.hpp"
#include "topology-api/text.hpp"
#include "transport/code_store.hpp"
#include "worker/cluster/exchange.hpp"
#include "worker/cluster/heartbeats.hpp"
#include "worker/cluster/progress_keeper.hpp"
#include "worker/cluster/worker_files.hpp"
#include "worker/topology_library.hpp"

namespace bora::internal {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMaxErrorBytes = 2'000;
constexpr auto kLookInterval = 200ms;
/// How long executors get to leave user code and clean up.
constexpr auto kCleanUpGrace = 2s;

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

std::shared_ptr<const Topology> buildTopology(const Launch& launch) {
  const Program& program = launch.topology.program;
  const Graph graph = scaled(program.graph, launch.topology.scale);
  Config overrides;
  for (const auto& [key, value] : program.overrides) overrides.set(key, value);
  overrides.set("topology.name", launch.topology.name);
  Deployment deployment{.executors = {}, .seed = graph.seed};
  for (const GraphComponent& component : graph.components) deployment.executors[component.id] = component.executors;

  const TopologyLibrary library{std::filesystem::path{launch.codeFolder} / kUnpackedLibrary};
  std::shared_ptr<const Topology> topology = library.build(program.args, overrides, deployment);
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

/// Never destroyed: the process ends with threads of user code perhaps still running.
class WorkerProcess final : private Surroundings {
 public:
  explicit WorkerProcess(const std::filesystem::path& launchFile)
      : launch_(fromJson<Launch>(readWholeFile(launchFile, 2 * kMaxRecordBytes))),
        config_(ClusterConfig::load(
            launch_.configFile.empty() ? std::nullopt : std::optional<std::filesystem::path>{launch_.configFile})),
        finishingFile_(launchFile.parent_path() / "finishing"),
        files_(launch_, launchFile, config_),
        secret_(Secret::load(config_.secretFile)),
        store_(config_, secret_.zooKeeperPassword(), {.onlyTopology = launch_.topology.name, .changed = ringer()}),
        progress_(store_, launch_.topology, launch_.index, ringer()),
        heartbeats_(secret_),
        record_(std::make_shared<const TopologyRecord>(launch_.topology)) {}

  [[noreturn]] void run() {
    handleSignals(doorbell_);
    log_.info(fmt::format("worker {} of {} for '{}' starts at {}", launch_.index, record_->workers.size(),
                          record_->name, record_->workers[launch_.index].slot.address.text()));
    // User code may take long to load, and the worker must stay responsive meanwhile.
    std::thread{[this] { load(); }}.detach();
    for (;; doorbell_.reset()) {
      const std::shared_ptr<const ClusterView> view = store_.view();
      if (terminationRequested) exit(0, "it was asked to stop");
      if (!followRecord(*view)) exit(0, "it is no longer assigned");
      const Heartbeat heartbeat = direct();
      if (!view->nimbuses.empty()) heartbeats_.offer(heartbeat, view->nimbuses.front());
      if (heartbeat.state == WorkerState::Crashed && (!view->nimbuses.empty() || Clock::now() > startedAt_ + 2s)) {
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
      diedFinishing_ = std::filesystem::exists(finishingFile_) && readWholeFile(finishingFile_, 100) == place();
      if (diedFinishing_) {
        throw Error{
            fmt::format("a worker died while its bolts were finishing, so their results may be missing; see "
                        "'bora errors {}'",
                        launch_.topology.name)};
      }
      topology_ = buildTopology(launch_);
      for (const ComponentSpec& component : topology_->components()) secrets_.add(component.config);
      exchange_.emplace(secret_, launch_.topology, launch_.index, *topology_, ringer());
      exchange_->start(worker_.emplace(topology_, static_cast<Surroundings*>(this)));
    } catch (...) {
      loadError_ = printable(abbreviated(secrets_.hiddenIn(currentExceptionText()), kMaxErrorBytes));
      files_.recordError({}, loadError_);
      worker_.reset();
    }
    loaded_ = true;
    doorbell_.ring();
  }

  /// Returns false if the worker has lost its place.
  bool followRecord(const ClusterView& view) {
    if (!view.connected) return true;
    const auto stored = view.topologies.find(record_->name);
    if (stored == view.topologies.end()) return false;
    const std::shared_ptr<const TopologyRecord>& record = stored->second.record;
    // A record that cannot be read says nothing, and a lagging server may show one from before the launch.
    if (!record || (record->id == record_->id && record->epoch < record_->epoch)) return true;
    record_ = record;
    return holdsPlace(*record_, launch_.topology, launch_.index);
  }

  /// Brings the executors into line with the record, and says how they are.
  Heartbeat direct() {
    Heartbeat heartbeat{record_->name, record_->id,
                        launch_.index, launch_.topology.workers[launch_.index].epoch,
                        ::getpid(),    WorkerState::Starting};
    if (!loaded_) return heartbeat;
    if (!worker_ || !exchange_) {
      heartbeat.state = diedFinishing_ ? WorkerState::Failed : WorkerState::Crashed;
      heartbeat.error = loadError_;
      return heartbeat;
    }
    if (std::exchange(followedEpoch_, record_->epoch) != record_->epoch) exchange_->follow(*record_);
    const bool connected = exchange_->hasMetAll();
    // No spout begins before every task of every worker has been prepared once.
    const bool mayWork = record_->active && record_->hasStarted && connected;
    if (order_ != Order::Suspend)
      give(record_->change ? Order::Suspend : (mayWork ? Order::Work : Order::Rest), *worker_);

    const WorkerStatus status = worker_->status();
    heartbeat.state = stateOf(status, connected);
    heartbeat.error = secrets_.hiddenIn(status.failure.value_or(""));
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

  WorkerState stateOf(const WorkerStatus& status, bool connected) {
    if (status.failure) return status.fatal ? WorkerState::Failed : WorkerState::Crashed;
    if (!status.ready) return WorkerState::Starting;
    if (status.ended && progress_.allSaved()) return status.suspended ? WorkerState::Drained : WorkerState::Finished;
    if (order_ == Order::Suspend) return WorkerState::Draining;
    if (connected && status.obeyed) obeyedState_ = order_ == Order::Work ? WorkerState::Active : WorkerState::Inactive;
    return obeyedState_;
  }

  [[noreturn]] void exit(int status, std::string_view cause) {
    ::alarm(static_cast<unsigned>(2 * kCleanUpGrace.count()));  // a thread of user code may hold a stream's lock
    if (loaded_ && worker_) {
      worker_->kill();
      worker_->waitFor(kCleanUpGrace);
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
    // Only a process is to be outlived, so it need not be synced; and a full disk must not stop a bolt.
    std::error_code ignored;
    finishing ? void(std::ofstream{finishingFile_} << place()) : void(std::filesystem::remove(finishingFile_, ignored));
  }
  void recordError(std::string_view component, std::string_view text) override {
    files_.recordError(component, secrets_.hiddenIn(text));
  }
  void statusChanged() override { doorbell_.ring(); }

  const Logger log_{"worker"};
  const TimePoint startedAt_ = Clock::now();
  const Launch launch_;
  const ClusterConfig config_;
  const std::filesystem::path finishingFile_;
  WorkerFiles files_;
  const Secret secret_;
  Doorbell doorbell_;
  ClusterStore store_;
  ProgressKeeper progress_;
  Heartbeats heartbeats_;

  // Written by the loading thread, until it sets `loaded_`.
  std::shared_ptr<const Topology> topology_;
  std::optional<Exchange> exchange_;
  std::optional<Worker> worker_;
  EnvironmentValues secrets_;
  std::string loadError_;
  bool diedFinishing_ = false;
  std::atomic<bool> loaded_{false};

  std::shared_ptr<const TopologyRecord> record_;
  std::uint64_t followedEpoch_ = 0;
  Order order_ = Order::Rest;
  WorkerState obeyedState_ = WorkerState::Starting;
};

}  // namespace

void runWorkerProcess(const std::filesystem::path& launchFile) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);  // it is a log file, which somebody may be following
  WorkerProcess process{launchFile};
  process.run();
}

}  // namespace bora::internal
