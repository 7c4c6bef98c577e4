#include "supervisor/worker_slot.hpp"

#include <fcntl.h>
#include <sys/wait.h>

#include <csignal>

#include <fmt/core.h>

#include "coordination/json.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// The time of the life file until the worker's first sign.
const fs::file_time_type kNoLife = std::chrono::file_clock::from_sys(std::chrono::system_clock::time_point{});
/// An error that a worker recorded this shortly before its exit is taken to be the reason.
constexpr auto kLastWordsTime = 1s;
constexpr auto kClearingPatience = 5s;

std::optional<WorkerIdentity> identityOf(const std::optional<Launch>& launch) {
  if (!launch) return std::nullopt;
  const TopologyRecord& record = launch->topology;
  return WorkerIdentity{record.id, record.generation, launch->index, record.workers.at(launch->index).epoch};
}

std::string nameOf(const Launch& launch) {
  return fmt::format("worker {} of {}", launch.index, internal::quoted(launch.topology.name));
}

std::optional<Launch> readLaunch(const fs::path& file) {
  try {
    return fromJson<Launch>(readWholeFile(file, 2 * kMaxRecordBytes));
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool leftLastWords(const LogFolder& folder) {
  std::error_code missing;
  const auto written = fs::last_write_time(folder.errorFile(), missing);
  return !missing && fs::file_time_type::clock::now() - written < kLastWordsTime;
}

bool killFamilyAndWait(DetachedProcess& process) {
  for (const auto deadline = Clock::now() + kClearingPatience; !process.killFamily();
       std::this_thread::sleep_for(2ms)) {
    if (Clock::now() > deadline) return false;
  }
  return true;
}

}  // namespace

std::map<std::string, std::string> environmentForCode(const fs::path& resources) {
  // The loader gives these characters a meaning and has no escape.
  std::string libraries = resources.native().find_first_of(":;$") == std::string::npos ? resources : "/proc/self/cwd";
  const char* const inherited = std::getenv("LD_LIBRARY_PATH");  // NOLINT(concurrency-mt-unsafe): Bora never sets any
  if (inherited != nullptr && *inherited != '\0') libraries.append(":").append(inherited);
  return {{"LD_LIBRARY_PATH", libraries}, {"PWD", resources}};
}

WorkerSlot::WorkerSlot(const ClusterConfig& config, const LocalFolder& local, std::uint16_t port)
    : local_(local),
      address_{config.host, port},
      log_(fmt::format("slot {}", port)),
      machine_({config.workerStartTimeout, config.workerTimeout, config.workerShutdownGrace}),
      process_(DetachedProcess::find(local.processFile(port))),
      lastLife_(kNoLife) {
  if (!process_) {
    local_.discard(local_.slotFolder(port).work());  // of a worker that went down with the machine
    return;
  }
  launched_ = readLaunch(local_.launchFile(port));
  if (process_->running()) {
    assigned_ = launched_;
    machine_.adopt(identityOf(assigned_), Clock::now());
    log_.info(fmt::format("adopted {}, pid {}", launched_ ? nameOf(*launched_) : "a worker", process_->pid()));
    return;
  }
  // It stays down until ZooKeeper says that it is still wanted: its launch file may be of any age.
  machine_.adopt(std::nullopt, Clock::now());
  if (killFamilyAndWait(*process_)) clearUp();
}

std::optional<Launch> WorkerSlot::lastLaunch() const {
  return readLaunch(local_.launchFile(address_.port));
}

void WorkerSlot::assign(std::optional<Launch> launch) {
  if (assigned_ && identityOf(launch) != identityOf(assigned_)) {
    exitIsUnexplained_ = false;
    codeProblems_ = Occasionally{};
  }
  assigned_ = std::move(launch);
  machine_.assign(identityOf(assigned_));
  launchIsStale_ = true;
}

void WorkerSlot::step(const CodeCache::Status& code) {
  if (process_) watch();
  if (assigned_ && !code.problem.empty() && codeProblems_.isDue()) {
    recordError(*assigned_, "cannot fetch the topology's code: " + code.problem);
  }

  switch (machine_.step(Clock::now(), code.ready)) {
    case SlotMachine::Action::None:
      break;
    case SlotMachine::Action::Start:
      start();
      break;
    case SlotMachine::Action::Terminate:
      log_.info(fmt::format("stopping pid {}, which is no longer assigned", process_->pid()));
      process_->signal(SIGTERM);
      process_->signal(SIGCONT);
      break;
    case SlotMachine::Action::Kill:
      log_.warn(fmt::format("killing pid {}, which has not stopped in time", process_->pid()));
      process_->signal(SIGKILL);
      break;
    case SlotMachine::Action::KillSilent:
      process_->signal(SIGKILL);
      recordError(*assigned_, "the worker showed no sign of life in time, and was killed");
      break;
  }

  if (launchIsStale_ && assigned_ && launched_ && identityOf(assigned_) == identityOf(launched_)) {
    if (assigned_->topology != launched_->topology) writeLaunch(*assigned_);
    launchIsStale_ = false;
  }
}

void WorkerSlot::watch() {
  clearing_ = !process_->running();
  if (clearing_) {
    if (process_->killFamily()) clearUp();
    return;
  }
  // Only a change counts, so that setting the clock does no harm.
  std::error_code missing;
  const auto life = fs::last_write_time(lifeFileOf(local_.launchFile(address_.port)), missing);
  if (!missing && std::exchange(lastLife_, life) != life) machine_.sawLife(Clock::now());
}

void WorkerSlot::writeLaunch(const Launch& launch) {
  // A restart mostly finds it as it should be, and then needs no room on the disk.
  const fs::path file = local_.launchFile(address_.port);
  const std::string json = toJson(launch);
  if (const std::optional<Launch> written = readLaunch(file); !written || toJson(*written) != json) {
    replaceFile(file, json);
  }
  launched_ = launch;
}

void WorkerSlot::start() {
  const Launch& launch = *assigned_;
  if (std::exchange(exitIsUnexplained_, false)) {
    recordError(launch, "the worker exited; its status is unknown, as an earlier supervisor had started it");
  }
  try {
    const fs::path launchFile = local_.launchFile(address_.port);
    makePrivateDirectory(launchFile.parent_path());
    makePrivateDirectory(launch.logFolder);
    writeLaunch(launch);
    openFile(lifeFileOf(launchFile), O_WRONLY | O_CREAT);
    fs::last_write_time(lifeFileOf(launchFile), kNoLife);
    lastLife_ = kNoLife;

    const fs::path resources = fs::path{launch.codeFolder} / kUnpackedResources;
    SpawnRequest request{.command = {ownProgram(), "worker", launchFile},
                         .directory = resources,
                         .log = LogFolder{launch.logFolder}.currentLog(),
                         .environment = environmentForCode(resources)};
    request.environment["BORA_HOME"] = boraHome();
    process_ = DetachedProcess::spawn(request, local_.processFile(address_.port), local_.lock());
    log_.info(fmt::format("started {}, pid {}", nameOf(launch), process_->pid()));
  } catch (const std::exception& error) {
    launched_.reset();
    machine_.exited(Clock::now(), false);
    recordError(launch, fmt::format("cannot start the worker: {}", error.what()));
  }
}

void WorkerSlot::clearUp() {
  const std::optional<int> status = process_->waitStatus();
  const bool expected = machine_.stopping();
  log_.info(fmt::format("pid {} has exited", process_->pid()));
  // All of a topology with checkpoints waits for its one worker, and somebody else has killed it.
  const bool isBlameless = status && WIFSIGNALED(*status) && WTERMSIG(*status) == SIGKILL && launched_ &&
                           launched_->topology.takesCheckpoints;
  machine_.exited(Clock::now(), status.value_or(0) == 0, isBlameless);
  process_.reset();
  clearing_ = false;

  const std::optional<Launch> launch = std::exchange(launched_, std::nullopt);
  local_.discard(local_.slotFolder(address_.port).work());
  if (launch) {
    try {
      const LogFolder folder{launch->logFolder};
      if (!folder.collectCrash(address_) && !expected) explainExit(*launch, status);
      folder.finishLastLine();
    } catch (const std::exception& error) {
      log_.error(error.what());
    }
  }
  fs::remove(local_.processFile(address_.port));
}

void WorkerSlot::explainExit(const Launch& launch, std::optional<int> waitStatus) {
  const bool explained = leftLastWords(LogFolder{launch.logFolder});
  if (!waitStatus) {
    exitIsUnexplained_ = !explained && identityOf(launch) == identityOf(assigned_);
  } else if (WIFSIGNALED(*waitStatus)) {
    const std::string signal = signalName(WTERMSIG(*waitStatus));
    recordError(launch, "the worker was killed by " + signal, signal);
  } else if (const int status = WEXITSTATUS(*waitStatus); status > 1 || (status == 1 && !explained)) {
    recordError(launch, fmt::format("the worker exited with status {}; see its log", status));
  }
}

void WorkerSlot::recordError(const Launch& launch, const std::string& message, const std::string& signal) const {
  log_.warn(fmt::format("{}: {}", nameOf(launch), message));
  try {
    LogFolder{launch.logFolder}.appendError(
        {.time = errorTimeNow(), .worker = address_, .message = message, .signal = signal});
  } catch (const std::exception& error) {
    log_.error(error.what());
  }
}

std::size_t stopWorkers(std::span<const LocalFolder> folders, std::chrono::milliseconds grace) {
  std::vector<DetachedProcess> workers;
  std::size_t running = 0;
  for (const LocalFolder& local : folders) {
    for (const std::uint16_t port : portsIn(local.slots())) {
      if (auto worker = DetachedProcess::find(local.processFile(port))) {
        if (worker->running()) ++running;
        workers.push_back(std::move(*worker));
      }
    }
  }
  stopProcesses(workers, grace);
  for (DetachedProcess& worker : workers) {
    if (!killFamilyAndWait(worker)) {
      throw Error{fmt::format("a child of the worker with pid {} has not exited after SIGKILL", worker.pid())};
    }
  }
  return running;
}

}  // namespace bora::internal
