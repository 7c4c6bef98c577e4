#include "connectors/shell/child_process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <span>

#include <fmt/core.h>

#include "os/spawn.hpp"

namespace bora::internal {
namespace {

using Clock = ChildProcess::Clock;

constexpr int kPipeBytes = 256 * 1024;
constexpr std::size_t kMaxErrorLineBytes = 4'096;
/// No less than a pipe holds, so that one read gets the last words of a dead child.
constexpr std::size_t kErrorChunkBytes = 64 * 1024;

void control(const Descriptor& file, int command, int argument) {
  if (::fcntl(file.get(), command, argument) != 0) throwErrno("set up a pipe");
}

void pollUntil(std::span<pollfd> watched, Clock::time_point deadline) {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
  ::poll(watched.data(), watched.size(), static_cast<int>(std::clamp<std::int64_t>(left, 0, INT32_MAX)));
}

pid_t spawnWithStreams(std::vector<std::string> command, std::vector<std::string> environment,
                       const std::array<int, 3>& streams) {
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  int target = STDIN_FILENO;
  for (const int stream : streams) ::posix_spawn_file_actions_adddup2(&actions, stream, target++);
  ::posix_spawn_file_actions_addclosefrom_np(&actions, target);
  return spawnInSession(std::move(command), std::move(environment), actions);
}

/// Has the kernel kill `group` when the other end of this pipe closes. Done to both ends of a pipe that only we hold,
/// it fires as we die, whichever end closes first. PR_SET_PDEATHSIG would follow a thread, and spare grandchildren.
void killOnHangUp(const Descriptor& end, pid_t group) {
  control(end, F_SETOWN, -group);
  control(end, F_SETSIG, SIGKILL);
  control(end, F_SETFL, O_ASYNC);
}

}  // namespace

ChildProcess::Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throwErrno("create a pipe");
  readEnd = Descriptor{ends[0]};
  writeEnd = Descriptor{ends[1]};
}

ChildProcess::ChildProcess(std::vector<std::string> command, const Environment& environment, ErrorSink sink)
    : sink_(std::move(sink)), chunk_(kPipeBytes) {
  Pipe input;
  Pipe output;
  Pipe errors;
  input_ = std::move(input.writeEnd);
  inputReader_ = std::move(input.readEnd);
  output_ = std::move(output.readEnd);
  errors_ = std::move(errors.readEnd);
  for (const Descriptor* ours : {&input_, &output_, &errors_}) control(*ours, F_SETFL, O_NONBLOCK);
  // The kernel may refuse, which only costs speed.
  for (const Descriptor* busy : {&input_, &output_}) ::fcntl(busy->get(), F_SETPIPE_SZ, kPipeBytes);

  pid_ = spawnWithStreams(std::move(command), environmentWith(environment),
                          {inputReader_.get(), output.writeEnd.get(), errors.writeEnd.get()});
  try {
    killOnHangUp(lifeline_.readEnd, pid_);
    killOnHangUp(lifeline_.writeEnd, pid_);
    exit_ = Descriptor{static_cast<int>(::syscall(SYS_pidfd_open, pid_, 0))};
    if (!exit_) throwErrno("watch a process");
    drainer_ = std::thread{&ChildProcess::drainErrors, this};
  } catch (...) {
    kill();
    throw;
  }
}

std::size_t ChildProcess::write(std::string_view bytes) {
  if (bytes.empty()) return 0;
  return static_cast<std::size_t>(std::max<ssize_t>(::write(input_.get(), bytes.data(), bytes.size()), 0));
}

std::optional<std::size_t> ChildProcess::read(std::string& buffer) {
  const ssize_t count = ::read(output_.get(), chunk_.data(), chunk_.size());
  if (count > 0) {
    buffer.append(chunk_.data(), static_cast<std::size_t>(count));
    return count;
  }
  // A grandchild may keep the pipe open.
  if (count == 0 || exited_) return std::nullopt;
  return 0;
}

void ChildProcess::wait(Clock::time_point deadline, bool toWrite, int other) {
  std::array<pollfd, 4> watched{{{exit_.get(), POLLIN, 0},
                                 {output_.get(), POLLIN, 0},
                                 {toWrite ? input_.get() : -1, POLLOUT, 0},
                                 {other, POLLIN, 0}}};
  pollUntil(watched, deadline);
  exited_ = exited_ || watched[0].revents != 0;
}

std::optional<std::string> ChildProcess::awaitExit(Clock::time_point deadline) {
  for (std::string dropped; !exited_ && Clock::now() < deadline; dropped.clear()) {
    wait(deadline, false);
    if (!read(dropped)) output_ = Descriptor{};
  }
  if (!exited_) return std::nullopt;
  siginfo_t end{};
  // It is left unreaped, so that its group's number stays ours to kill.
  if (::waitid(P_PID, static_cast<id_t>(pid_), &end, WEXITED | WNOWAIT) != 0) return "exited";
  if (end.si_code == CLD_EXITED) return fmt::format("exited with status {}", end.si_status);
  const char* const name = ::sigabbrev_np(end.si_status);
  return name != nullptr ? fmt::format("was killed by SIG{}", name)
                         : fmt::format("was killed by signal {}", end.si_status);
}

void ChildProcess::kill() {
  if (pid_ == 0) return;
  ::kill(-pid_, SIGKILL);
  while (::waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {
  }
  pid_ = 0;
  killed_.ring();
  if (drainer_.joinable()) drainer_.join();
}

void ChildProcess::drainErrors() {
  std::vector<char> chunk(kErrorChunkBytes);
  std::string line;
  for (bool isLast = false; !isLast;) {
    std::array<pollfd, 2> watched{{{errors_.get(), POLLIN, 0}, {killed_.descriptor(), POLLIN, 0}}};
    pollUntil(watched, Clock::time_point::max());
    const ssize_t count = ::read(errors_.get(), chunk.data(), chunk.size());
    isLast = count == 0 || watched[1].revents != 0;
    if (count <= 0) continue;
    lastErrorAt_ = Clock::now();
    for (const char byte : std::span{chunk}.first(static_cast<std::size_t>(count))) {
      if (byte != '\n') line += byte;
      if (byte != '\n' && line.size() < kMaxErrorLineBytes) continue;
      if (!line.empty()) sink_(line);
      line.clear();
    }
  }
  if (!line.empty()) sink_(line);
}

}  // namespace bora::internal
