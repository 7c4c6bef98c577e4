#include "supervisor/detached_process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <csignal>
#include <cstring>
#include <sstream>

#include <fmt/core.h>

#include <bora/error.hpp>

#include "os/random_id.hpp"
#include "os/spawn.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

constexpr std::string_view kTagVariable = "BORA_PROCESS_TAG";
constexpr std::size_t kMaxSmallFileBytes = 4'096;
constexpr std::size_t kMaxEnvironmentBytes = std::size_t{8} << 20U;
constexpr std::chrono::seconds kKillPatience{10};

/// Empty if the file, or the process that it describes, is gone or is another user's.
std::string readIfPossible(const fs::path& path, std::size_t limit = kMaxSmallFileBytes) {
  const Descriptor file{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  if (!file && (errno == EMFILE || errno == ENFILE)) throwErrno("open", path);
  try {
    return file ? readAt(file, 0, limit, path) : "";
  } catch (const Error&) {
    return "";
  }
}

const std::string& bootId() {
  static const std::string kId = readWholeFile("/proc/sys/kernel/random/boot_id", kMaxSmallFileBytes).substr(0, 36);
  return kId;
}

struct ProcessFacts {
  pid_t pid = 0;
  pid_t session = 0;
  std::uint64_t startTime = 0;
};

std::optional<ProcessFacts> factsOf(pid_t pid) {
  constexpr int kSessionField = 6;
  constexpr int kStartTimeField = 22;
  const std::string stat = readIfPossible(fmt::format("/proc/{}/stat", pid));
  std::istringstream fields{stat.substr(stat.rfind(')') + 1)};  // field 2 is a name, which may hold anything
  ProcessFacts facts{.pid = pid};
  std::string skipped;
  for (int field = 3; field < kStartTimeField; ++field) {
    field == kSessionField ? fields >> facts.session : fields >> skipped;
  }
  if (fields >> facts.startTime) return facts;
  return std::nullopt;
}

/// Oldest first.
std::vector<ProcessFacts> processesSince(std::uint64_t startTime) {
  std::vector<ProcessFacts> processes;
  for (const auto& entry : fs::directory_iterator{"/proc"}) {
    const std::string name = entry.path().filename();
    pid_t pid = 0;
    if (std::from_chars(name.data(), name.data() + name.size(), pid).ec != std::errc{}) continue;
    if (const auto facts = factsOf(pid); facts && facts->startTime >= startTime) processes.push_back(*facts);
  }
  std::ranges::stable_sort(processes, {}, &ProcessFacts::startTime);
  return processes;
}

bool hasTag(pid_t pid, std::string_view tag) {
  const std::string environment = readIfPossible(fmt::format("/proc/{}/environ", pid), kMaxEnvironmentBytes);
  return environment.find(fmt::format("{}={}", kTagVariable, tag)) != std::string::npos;
}

/// Empty unless the process is still the one that started at `startTime`.
Descriptor openProcess(pid_t pid, std::uint64_t startTime) {
  Descriptor handle{static_cast<int>(::syscall(SYS_pidfd_open, pid, 0))};
  // EINVAL and ENOENT mean that the number is now a thread's.
  if (!handle && errno != ESRCH && errno != EINVAL && errno != ENOENT) throwErrno("watch a process");
  const auto facts = factsOf(pid);
  return facts && facts->startTime == startTime ? std::move(handle) : Descriptor{};
}

bool sendSignal(const Descriptor& handle, int number) {
  return handle && ::syscall(SYS_pidfd_send_signal, handle.get(), number, nullptr, 0) == 0;
}

bool exitsBy(int handle, Clock::time_point deadline) {
  if (handle < 0) return true;
  for (pollfd exit{handle, POLLIN, 0};;) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(std::max(deadline, Clock::now()) - Clock::now());
    const int ready = ::poll(&exit, 1, static_cast<int>(std::max<std::int64_t>(left.count(), 0)));
    if (ready >= 0 || errno != EINTR) return ready > 0;
  }
}

bool hasExited(const Descriptor& handle) {
  return exitsBy(handle.get(), {});
}

pid_t spawnWithLock(SpawnRequest request, const Descriptor& lock) {
  const Descriptor log = openFile(request.log, O_WRONLY | O_CREAT | O_APPEND);

  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, log.get(), STDOUT_FILENO);
  ::posix_spawn_file_actions_adddup2(&actions, log.get(), STDERR_FILENO);
  ::posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  ::posix_spawn_file_actions_addchdir_np(&actions, request.directory.c_str());
  // The lock is left for exec to close. So whoever takes it after our death finds the child's tag in place.
  for (int other = STDERR_FILENO + 1; other < lock.get(); ++other) ::posix_spawn_file_actions_addclose(&actions, other);
  ::posix_spawn_file_actions_addclosefrom_np(&actions, std::max(lock.get(), STDERR_FILENO) + 1);
  return spawnInSession(std::move(request.command), environmentWith(request.environment), actions);
}

// The file has two lines: the boot id and the tag, then the pid and the start time. It is not synced,
// as it means nothing after a power cut.

Descriptor beginRecord(const fs::path& path, std::string_view tag) {
  Descriptor file = openFile(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND);
  writeAll(file, fmt::format("{} {}\n", bootId(), tag), path);
  return file;
}

std::uint64_t finishRecord(const Descriptor& file, const fs::path& path, pid_t pid) {
  const auto facts = factsOf(pid);
  if (!facts) throw Error{fmt::format("cannot find process {} in /proc", pid)};
  writeAll(file, fmt::format("{} {}\n", pid, facts->startTime), path);
  return facts->startTime;
}

}  // namespace

DetachedProcess DetachedProcess::spawn(const SpawnRequest& request, const fs::path& file, const Descriptor& lock) {
  std::signal(SIGCHLD, SIG_DFL);  // if it came to us ignored, children would vanish with their status
  DetachedProcess process;
  process.tag_ = newId();
  SpawnRequest tagged = request;
  tagged.environment[std::string{kTagVariable}] = process.tag_;
  const Descriptor record = beginRecord(file, process.tag_);
  process.pid_ = spawnWithLock(std::move(tagged), lock);
  try {
    process.startTime_ = finishRecord(record, file, process.pid_);
    process.handle_ = openProcess(process.pid_, process.startTime_);
  } catch (...) {
    ::kill(-process.pid_, SIGKILL);
    ::waitpid(process.pid_, nullptr, 0);
    throw;
  }
  process.isChild_ = process.ownsSession_ = true;
  return process;
}

std::optional<DetachedProcess> DetachedProcess::find(const fs::path& file) {
  const std::string text = readIfPossible(file);
  std::istringstream words{text.substr(0, text.rfind('\n') + 1)};
  DetachedProcess process;
  std::string boot;
  if (!(words >> boot >> process.tag_) || boot != bootId()) return std::nullopt;

  if (!(words >> process.pid_ >> process.startTime_)) {
    const std::vector<ProcessFacts> all = processesSince(0);
    const auto oldest = std::ranges::find_if(all, [&](const auto& facts) { return hasTag(facts.pid, process.tag_); });
    if (oldest == all.end()) return std::nullopt;
    // If it does not lead its session, it is a descendant of the process, which has exited.
    process.pid_ = oldest->session;
    process.startTime_ = oldest->startTime;
  }
  process.handle_ = openProcess(process.pid_, process.startTime_);
  process.ownsSession_ = static_cast<bool>(process.handle_);
  return process;
}

void DetachedProcess::recordSelf(const fs::path& file) {
  if (const auto recorded = find(file); recorded && recorded->running()) return;
  finishRecord(beginRecord(file, newId()), file, ::getpid());
}

bool DetachedProcess::running() const {
  return !hasExited(handle_);
}

void DetachedProcess::signal(int number) const {
  sendSignal(handle_, number);
}

bool DetachedProcess::killFamily() {
  signal(SIGKILL);
  // A child's pid stays ours until it is reaped. Only this way is a group killed at one stroke, however fast it forks.
  if (isChild_) ::kill(-pid_, SIGKILL);

  bool allExited = !running();
  const std::vector<ProcessFacts> candidates = processesSince(startTime_);
  // Once a session is empty, its id can go to a stranger. A tagged member shows that it has not.
  ownsSession_ = ownsSession_ || std::ranges::any_of(candidates, [&](const ProcessFacts& facts) {
                   return facts.session == pid_ && hasTag(facts.pid, tag_);
                 });
  for (const ProcessFacts& facts : candidates) {
    if (!(ownsSession_ && facts.session == pid_) && !hasTag(facts.pid, tag_)) continue;
    const Descriptor member = openProcess(facts.pid, facts.startTime);
    if (!hasExited(member) && sendSignal(member, SIGKILL)) allExited = false;
  }
  if (!allExited) return false;

  if (int status = 0; isChild_ && ::waitpid(pid_, &status, WNOHANG) == pid_) waitStatus_ = status;
  isChild_ = ownsSession_ = false;
  return true;
}

void stopProcesses(std::span<const DetachedProcess> processes, std::chrono::milliseconds grace) {
  for (const DetachedProcess& process : processes) {
    process.signal(SIGTERM);
    process.signal(SIGCONT);
  }
  const auto deadline = Clock::now() + grace;
  for (const DetachedProcess& process : processes) {
    if (!exitsBy(process.descriptor(), deadline)) process.signal(SIGKILL);
  }
  for (const DetachedProcess& process : processes) {
    if (!exitsBy(process.descriptor(), deadline + kKillPatience)) {
      throw Error{fmt::format("process {} has not exited after SIGKILL", process.pid())};
    }
  }
}

std::string signalName(int number) {
  const char* const name = ::sigabbrev_np(number);
  return name == nullptr ? fmt::format("signal {}", number) : fmt::format("SIG{}", name);
}

const fs::path& ownProgram() {
  static const fs::path kProgram = fs::read_symlink("/proc/self/exe");
  return kProgram;
}

}  // namespace bora::internal
