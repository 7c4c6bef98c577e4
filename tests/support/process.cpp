#include "tests/support/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "os/argv.hpp"

namespace bora::test {
namespace {

constexpr std::size_t kMaxOutputBytes = std::size_t{256} << 20U;
constexpr std::size_t kShownBytes = 4'000;
constexpr int kPollMillis = 5;

int checked(int result, const char* call) {
  if (result < 0) throw std::system_error{errno, std::generic_category(), call};
  return result;
}

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (isOpen()) close(number_);
  }

  [[nodiscard]] int get() const { return number_; }
  [[nodiscard]] bool isOpen() const { return number_ >= 0; }

 private:
  int number_;
};

struct Channel {
  Descriptor reader;
  Descriptor writer;
};

Channel openPipe() {
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC), "pipe2");
  return {Descriptor{ends[0]}, Descriptor{ends[1]}};
}

Channel openTerminal(unsigned short columns) {
  Descriptor master{checked(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC), "posix_openpt")};
  checked(unlockpt(master.get()), "unlockpt");
  const winsize size{.ws_row = 24, .ws_col = columns, .ws_xpixel = 0, .ws_ypixel = 0};
  checked(ioctl(master.get(), TIOCSWINSZ, &size), "ioctl");
  std::array<char, 64> name{};
  checked(-ptsname_r(master.get(), name.data(), name.size()), "ptsname_r");
  return {std::move(master), Descriptor{checked(open(name.data(), O_RDWR | O_NOCTTY | O_CLOEXEC), "open")}};
}

std::vector<std::string> environmentWith(std::vector<std::string> entries) {
  const auto given = static_cast<std::ptrdiff_t>(entries.size());
  for (char** inherited = environ; *inherited != nullptr; ++inherited) {
    const std::string_view entry{*inherited};
    const auto replaces = [&](const std::string& own) { return own.starts_with(entry.substr(0, entry.find('=') + 1)); };
    if (std::none_of(entries.begin(), entries.begin() + given, replaces)) entries.emplace_back(entry);
  }
  return entries;
}

using internal::pointersTo;

pid_t spawn(std::vector<std::string> command, const ProcessOptions& options, int in, int out, int err) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, in, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, err, STDERR_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  if (!options.directory.empty()) posix_spawn_file_actions_addchdir_np(&actions, options.directory.c_str());

  // The child must not inherit ignored or blocked signals from whatever runs the tests.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);

  std::vector<std::string> environment = environmentWith(options.environment);
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, command.at(0).c_str(), &actions, &attributes, pointersTo(command).data(),
                                 pointersTo(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error{error, std::generic_category(), "cannot start " + command[0]};
  return pid;
}

std::string tail(const std::string& text) {
  return text.substr(text.size() - std::min(text.size(), kShownBytes));
}

}  // namespace

struct Process::State {
  struct Stream {
    Descriptor source;
    std::string text;
  };

  std::string program;
  std::chrono::seconds patience{};
  pid_t pid = 0;
  Descriptor input;

  std::mutex mutex;  // guards the three below, which only `gatherer` changes
  Stream out;
  Stream err;
  std::optional<int> status;
  std::condition_variable changed;
  std::jthread gatherer;

  [[nodiscard]] bool ended() const { return status && !out.source.isOpen() && !err.source.isOpen(); }

  static void readSome(Stream& stream) {
    std::array<char, 65'536> buffer{};
    const ssize_t count = read(stream.source.get(), buffer.data(), buffer.size());
    if (count > 0 && stream.text.size() < kMaxOutputBytes) {
      stream.text.append(buffer.data(), static_cast<std::size_t>(count));
    } else if (count >= 0 || errno != EINTR) {
      stream.source = Descriptor{};
    }
  }

  void gather(const std::stop_token& stop) {
    while (!stop.stop_requested() && !ended()) {
      std::array<pollfd, 2> polled{{{out.source.get(), POLLIN, 0}, {err.source.get(), POLLIN, 0}}};
      poll(polled.data(), polled.size(), kPollMillis);
      const std::scoped_lock lock{mutex};
      if (polled[0].revents != 0) readSome(out);
      if (polled[1].revents != 0) readSome(err);
      // The child is left unreaped, so that its id cannot pass to a stranger while we may still signal it.
      siginfo_t exit{};
      if (waitid(P_PID, static_cast<id_t>(pid), &exit, WEXITED | WNOHANG | WNOWAIT) == 0 && exit.si_pid == pid) {
        status = exit.si_code == CLD_EXITED ? exit.si_status : -exit.si_status;
      }
      changed.notify_all();
    }
  }

  template <class Condition>
  void await(const std::string& what, const Condition& holds) {
    std::unique_lock lock{mutex};
    changed.wait_for(lock, patience, [&] { return holds() || ended(); });
    if (holds()) return;
    throw std::runtime_error{"waited in vain for " + program + " to " + what + "\n--- output\n" + tail(out.text) +
                             "\n--- errors\n" + tail(err.text)};
  }

  void awaitText(const Stream& stream, std::string_view text) {
    await("print '" + std::string{text} + "'", [&] { return stream.text.find(text) != std::string::npos; });
  }
};

Process::Process(const std::vector<std::string>& command, const ProcessOptions& options)
    : state_(std::make_unique<State>()) {
  std::signal(SIGPIPE, SIG_IGN);  // a child that stops reading must not end the test
  Channel in = openPipe();
  Channel out = openPipe();
  Channel err = options.errOnTerminal || options.outOnTerminal ? openTerminal(options.terminalColumns) : openPipe();
  checked(fcntl(in.writer.get(), F_SETFL, O_NONBLOCK), "fcntl");

  state_->program = command.at(0);
  state_->patience = options.patience;
  state_->pid =
      spawn(command, options, in.reader.get(), (options.outOnTerminal ? err : out).writer.get(), err.writer.get());
  state_->input = std::move(in.writer);
  state_->out.source = std::move(out.reader);
  state_->err.source = std::move(err.reader);
  state_->gatherer = std::jthread{[state = state_.get()](const std::stop_token& stop) { state->gather(stop); }};
}

Process::~Process() {
  kill(-state_->pid, SIGKILL);
  state_->gatherer = {};
  waitpid(state_->pid, nullptr, 0);
}

void Process::write(std::string_view text) {
  const auto patience = static_cast<int>(std::chrono::milliseconds{state_->patience}.count());
  while (!text.empty()) {
    pollfd polled{state_->input.get(), POLLOUT, 0};
    if (poll(&polled, 1, patience) == 0) throw std::runtime_error{state_->program + " does not read its input"};
    const ssize_t count = ::write(state_->input.get(), text.data(), text.size());
    if (count < 0 && errno != EAGAIN && errno != EINTR) return;
    if (count > 0) text.remove_prefix(static_cast<std::size_t>(count));
  }
}

void Process::closeInput() {
  state_->input = Descriptor{};
}

void Process::signal(int number) {
  checked(kill(state_->pid, number), "kill");
}

void Process::awaitOut(std::string_view text) {
  state_->awaitText(state_->out, text);
}

void Process::awaitErr(std::string_view text) {
  state_->awaitText(state_->err, text);
}

ProcessResult Process::wait() {
  state_->await("end", [&] { return state_->ended(); });
  return {state_->status.value_or(0), state_->out.text, state_->err.text};
}

ProcessResult runProcess(const std::vector<std::string>& command, const ProcessOptions& options) {
  Process process{command, options};
  process.closeInput();
  return process.wait();
}

}  // namespace bora::test
