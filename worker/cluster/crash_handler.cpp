// What the handler calls must be async-signal-safe: no allocation, no locks, no stdio.
#include "worker/cluster/crash_handler.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <climits>
#include <csignal>
#include <memory>

#include <absl/debugging/symbolize.h>

#include "topology-api/text.hpp"
#include "worker/current_component.hpp"

namespace bora::internal {
namespace {

constexpr int kMaxFrames = 48;
/// The handler itself, and the code that returns from it.
constexpr int kOwnFrames = 2;
constexpr std::size_t kSignalStackBytes = std::size_t{256} << 10U;
/// After this long, SIGALRM ends a process whose handler is stuck in what the crash has corrupted.
constexpr unsigned kHandlerSeconds = 10;

struct FatalSignal {
  int number;
  std::string_view name;
  std::string_view meaning;
};

constexpr std::array<FatalSignal, 5> kFatalSignals{{{SIGSEGV, "SIGSEGV", "segmentation fault"},
                                                    {SIGBUS, "SIGBUS", "bus error"},
                                                    {SIGFPE, "SIGFPE", "arithmetic error"},
                                                    {SIGILL, "SIGILL", "illegal instruction"},
                                                    {SIGABRT, "SIGABRT", "aborted"}}};

/// One line of text. What does not fit is dropped.
class Line {
 public:
  Line& operator<<(std::string_view text) {
    for (const char byte : text.substr(0, bytes_.size() - 1 - size_)) bytes_[size_++] = byte == '\n' ? ' ' : byte;
    return *this;
  }
  Line& operator<<(std::uintptr_t address) {
    std::array<char, 2 * sizeof address> digits{};
    return *this << "0x"
                 << std::string_view{digits.data(), std::to_chars(digits.begin(), digits.end(), address, 16).ptr};
  }

  [[nodiscard]] std::string_view text() const { return {bytes_.data(), size_}; }

  void writeTo(int descriptor) {
    bytes_[size_] = '\n';
    [[maybe_unused]] const ssize_t written = ::write(descriptor, bytes_.data(), size_ + 1);
  }

 private:
  std::array<char, 2'048> bytes_{};
  std::size_t size_ = 0;
};

std::array<char, PATH_MAX> crashPath{};
std::atomic_flag crashing;
/// Set, before it aborts, by the one thread that `std::terminate` lets through.
Line terminationCause;
std::atomic<pid_t> terminatingThread{0};

/// "Split::execute() (topology.so+0x1a2b)". The offset is what addr2line takes.
Line describeFrame(char* address) {
  Line line;
  std::array<char, 512> name{};
  line << (absl::Symbolize(address, name.data(), static_cast<int>(name.size())) ? name.data() : "?") << " (";
  auto offset = reinterpret_cast<std::uintptr_t>(address);
  if (dl_find_object object{}; _dl_find_object(address, &object) == 0) {
    const std::string_view path = object.dlfo_link_map->l_name;
    line << (path.empty() ? "bora" : path.substr(path.rfind('/') + 1)) << "+";
    offset -= object.dlfo_link_map->l_addr;
  }
  return line << offset << ")";
}

Line describeCause(const FatalSignal& signal, const siginfo_t& info) {
  if (terminatingThread == ::gettid()) return terminationCause;
  Line line;
  line << signal.meaning;
  const bool hasAddress = (signal.number == SIGSEGV || signal.number == SIGBUS) && info.si_code > 0;
  if (hasAddress) line << " at address " << reinterpret_cast<std::uintptr_t>(info.si_addr);
  return line;
}

void onFatalSignal(int number, siginfo_t* info, void* /*context*/) {
  while (crashing.test_and_set()) ::pause();  // the first thread to crash ends the process
  std::signal(SIGALRM, SIG_DFL);
  ::alarm(kHandlerSeconds);

  // The cause is written first, since walking a corrupt stack may be the end.
  const FatalSignal& signal = *std::ranges::find(kFatalSignals, number, &FatalSignal::number);
  const char* const component = currentComponent();
  Line cause = describeCause(signal, *info);
  const int file = ::open(crashPath.data(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  (Line{} << signal.name).writeTo(file);
  (Line{} << (component == nullptr ? "" : component)).writeTo(file);
  cause.writeTo(file);
  (Line{} << signal.name << " in " << (component == nullptr ? "the worker" : component) << ": " << cause.text())
      .writeTo(STDERR_FILENO);

  std::array<void*, kOwnFrames + kMaxFrames> frames{};
  const int count = ::backtrace(frames.data(), static_cast<int>(frames.size()));
  for (int depth = kOwnFrames; depth < count; ++depth) {
    // All but the first are return addresses, which may lie just past their function.
    Line frame =
        describeFrame(static_cast<char*>(frames[static_cast<std::size_t>(depth)]) - (depth > kOwnFrames ? 1 : 0));
    frame.writeTo(file);
    (Line{} << "    " << frame.text()).writeTo(STDERR_FILENO);
  }

  std::signal(number, SIG_DFL);
  std::raise(number);  // delivered as the handler returns
}

[[noreturn]] void onTerminate() {
  pid_t first = 0;
  if (terminatingThread.compare_exchange_strong(first, ::gettid())) {
    terminationCause << "std::terminate was called";
    if (std::current_exception()) terminationCause << " for an uncaught exception: " << currentExceptionText();
  } else if (first != ::gettid()) {
    ::sleep(kHandlerSeconds);  // NOLINT(concurrency-mt-unsafe): it is nanosleep on Linux
  }
  std::abort();
}

class SignalStack {
 public:
  SignalStack() {
    const stack_t stack{.ss_sp = memory_.get(), .ss_flags = 0, .ss_size = kSignalStackBytes};
    ::sigaltstack(&stack, &previous_);
  }
  SignalStack(const SignalStack&) = delete;
  SignalStack& operator=(const SignalStack&) = delete;
  ~SignalStack() { ::sigaltstack(&previous_, nullptr); }

 private:
  /// Left untouched, so that it takes no memory until a crash.
  std::unique_ptr<char[]> memory_ = std::make_unique_for_overwrite<char[]>(kSignalStackBytes);
  stack_t previous_{};
};

}  // namespace

void recordCrashesIn(const std::filesystem::path& file) {
  crashPath = {};
  file.native().copy(crashPath.data(), crashPath.size() - 1);
  absl::InitializeSymbolizer(program_invocation_name);
  void* frame = nullptr;
  ::backtrace(&frame, 1);  // its first call loads the unwinder, which a handler must not do

  provideSignalStack();
  struct sigaction action{};
  action.sa_sigaction = onFatalSignal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigemptyset(&action.sa_mask);
  for (const FatalSignal& signal : kFatalSignals) sigaddset(&action.sa_mask, signal.number);
  for (const FatalSignal& signal : kFatalSignals) ::sigaction(signal.number, &action, nullptr);
  std::set_terminate(onTerminate);
}

void provideSignalStack() {
  thread_local const SignalStack kStack;
}

}  // namespace bora::internal
