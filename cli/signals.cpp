#include "cli/signals.hpp"

#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>

#include "cli/messages.hpp"
#include "cli/status_line.hpp"
#include "cli/verb.hpp"

namespace bora::cli {
namespace {

using Clock = std::chrono::steady_clock;

/// Signals this close together are one request: timeout(1) signals its child, and then the child's group.
constexpr std::chrono::milliseconds kEchoTime{30};
constexpr Clock::time_point kNever = Clock::time_point::max();

/// When the first signal's echoes are over.
std::atomic<Clock::time_point> requestedAt{kNever};
static_assert(decltype(requestedAt)::is_always_lock_free, "signal handlers use it");

void onStop(int /*number*/) {
  if (stopRequested()) {
    hideStatusLine();
    writeToStandardError("bora: stopped without waiting for the tuples in flight\n");
    _exit(static_cast<int>(ExitStatus::Failed));
  }
  Clock::time_point expected = kNever;
  requestedAt.compare_exchange_strong(expected, Clock::now() + kEchoTime);
}

void onBrokenPipe(int number) {
  const int interruptedErrno = errno;
  pollfd output{STDOUT_FILENO, 0, 0};
  if (poll(&output, 1, 0) > 0) {
    hideStatusLine();
    std::signal(number, SIG_DFL);
    std::raise(number);
  }
  errno = interruptedErrno;
}

}  // namespace

void handleStopSignals() {
  std::signal(SIGINT, onStop);
  std::signal(SIGTERM, onStop);
  std::signal(SIGPIPE, onBrokenPipe);
}

bool stopRequested() {
  return Clock::now() >= requestedAt.load();
}

}  // namespace bora::cli
