#include "worker/cluster/worker_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <mutex>

#include <fmt/core.h>

#include "topology-api/text.hpp"
#include "worker/cluster/crash_handler.hpp"
#include "worker/cluster/log_folder.hpp"

namespace bora::internal {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kErrorBurst = 20;
constexpr std::chrono::seconds kErrorInterval{1};

/// Limits the errors of one component.
struct ErrorBudget {
  /// When the errors recorded so far will have been paid for.
  Clock::time_point paidAt{};
  /// The latest error that was over the limit. It is recorded when the limit allows.
  std::optional<ErrorReport> waiting;
  std::uint64_t dropped = 0;

  bool spend(Clock::time_point now) {
    if (paidAt > now + (kErrorBurst - 1) * kErrorInterval) return false;
    paidAt = std::max(paidAt, now) + kErrorInterval;
    return true;
  }
};

}  // namespace

struct WorkerFiles::State {
  State(const Launch& launch, const std::filesystem::path& launchFile, const ClusterConfig& config)
      : folder(launch.logFolder),
        address(launch.topology.workers.at(launch.index).slot.address),
        maxLogBytes(config.maxLogBytes),
        life(openFile(lifeFileOf(launchFile), O_WRONLY | O_CREAT)) {}

  /// Other threads write on meanwhile, and each write lands whole in the old file or the new.
  void rotateIfFull() const noexcept {
    struct stat log{};
    if (::fstat(STDERR_FILENO, &log) != 0 || !S_ISREG(log.st_mode)) return;
    if (static_cast<std::uint64_t>(log.st_size) < maxLogBytes) return;
    try {
      folder.retireCurrentLog();
      const Descriptor next = openFile(folder.currentLog(), O_WRONLY | O_CREAT | O_APPEND);
      ::dup2(next.get(), STDOUT_FILENO);
      ::dup2(next.get(), STDERR_FILENO);
    } catch (const std::exception&) {
      return;  // the old file stays in use until the next try
    }
  }

  void recordWaiting(ErrorBudget& budget) const noexcept {
    try {
      ErrorReport report = *std::exchange(budget.waiting, std::nullopt);
      if (budget.dropped > 0) report.message += fmt::format(" (and {} more errors, not recorded)", budget.dropped);
      folder.appendError(std::move(report));
      budget.dropped = 0;
    } catch (const std::exception&) {
      ++budget.dropped;
    }
  }

  const LogFolder folder;
  const Address address;
  const std::uint64_t maxLogBytes;
  const Descriptor life;

  std::mutex mutex;
  std::map<std::string, ErrorBudget> budgets;
};

WorkerFiles::WorkerFiles(const Launch& launch, const std::filesystem::path& launchFile, const ClusterConfig& config)
    : state_(std::make_unique<State>(launch, launchFile, config)) {
  makePrivateDirectory(state_->folder.path());
  recordCrashesIn(state_->folder.crashFile());
  state_->rotateIfFull();  // a worker that keeps dying as it starts never gets to `showLife`
}

WorkerFiles::~WorkerFiles() {
  for (auto& [component, budget] : state_->budgets) {
    if (budget.waiting) state_->recordWaiting(budget);
  }
}

void WorkerFiles::guardThread() {
  provideSignalStack();
}

void WorkerFiles::showLife() {
  ::futimens(state_->life.get(), nullptr);
  const std::lock_guard lock{state_->mutex};
  state_->rotateIfFull();
  for (auto& [component, budget] : state_->budgets) {
    if (budget.waiting && budget.spend(Clock::now())) state_->recordWaiting(budget);
  }
}

void WorkerFiles::recordError(std::string_view component, std::string_view message) {
  constexpr std::size_t kRoomForCount = 64;
  ErrorReport report{.time = errorTimeNow(),
                     .worker = state_->address,
                     .component = std::string{component},
                     .message = abbreviated(message, LogFolder::kMaxMessageBytes - kRoomForCount)};
  const std::lock_guard lock{state_->mutex};
  ErrorBudget& budget = state_->budgets[report.component];
  if (budget.waiting) ++budget.dropped;
  budget.waiting = std::move(report);
  if (budget.spend(Clock::now())) state_->recordWaiting(budget);
}

}  // namespace bora::internal
