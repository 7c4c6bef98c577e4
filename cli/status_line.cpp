#include "cli/status_line.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <mutex>

#include <fmt/core.h>

#include "cli/messages.hpp"

namespace bora::cli {
namespace {

// VT100 sequences. Setting the region moves the cursor, so it is saved before and restored after.
constexpr std::string_view kMakeRoomBelow = "\033D\033[A";
constexpr std::string_view kDrawOnLastRow = "\0337\033[1;{}r\033[{};1H\033[0m\033[K{}\0338";
constexpr std::string_view kDrawInPlace = "\r\033[K{}\r";
constexpr std::string_view kScrollAllAndEraseBelow = "\0337\033[r\0338\033[J";

constexpr int kHidden = -1;
constexpr int kMinRows = 3;
constexpr std::size_t kUsualColumns = 80;

/// The terminal's height when the line was drawn.
std::atomic<int> shownAtRows{kHidden};

void hideAndObey(int number) {
  hideStatusLine();
  if (number != SIGTSTP) std::signal(number, SIG_DFL);
  std::raise(number == SIGTSTP ? SIGSTOP : number);
}

void hideWhenLeaving() {
  std::atexit(hideStatusLine);
  for (const int number : {SIGABRT, SIGBUS, SIGFPE, SIGHUP, SIGILL, SIGQUIT, SIGSEGV, SIGTSTP}) {
    // A handler that a topology or a sanitizer has set stays in charge.
    struct sigaction current{};
    if (sigaction(number, nullptr, &current) == 0 && current.sa_handler == SIG_DFL) std::signal(number, hideAndObey);
  }
}

}  // namespace

bool ownsTerminal(int descriptor) {
  const char* const kind = std::getenv("TERM");  // NOLINT(concurrency-mt-unsafe): Bora never sets any
  if (isatty(descriptor) == 0 || (kind != nullptr && std::string_view{kind} == "dumb")) return false;
  const pid_t foreground = tcgetpgrp(descriptor);  // fails if the terminal has no job control over us
  return foreground <= 0 || foreground == getpgrp();
}

void showStatusLine(std::string_view text) {
  if (!ownsTerminal(STDERR_FILENO)) return;
  static std::once_flag once;
  std::call_once(once, hideWhenLeaving);

  winsize size{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &size);  // a terminal that does not know its size leaves zeros
  const int rows = size.ws_row;
  text = text.substr(0, (size.ws_col > 0 ? size.ws_col : kUsualColumns) - 1);

  const bool isNew = shownAtRows != rows;
  if (isNew) hideStatusLine();
  shownAtRows = rows;
  if (rows < kMinRows) {
    writeToStandardError(fmt::format(kDrawInPlace, text));
  } else {
    // One write, so that no other output comes between the two parts.
    writeToStandardError(std::string{isNew ? kMakeRoomBelow : ""} + fmt::format(kDrawOnLastRow, rows - 1, rows, text));
  }
}

void hideStatusLine() noexcept {
  if (shownAtRows.exchange(kHidden) != kHidden) writeToStandardError(kScrollAllAndEraseBelow);
}

}  // namespace bora::cli
