#include "cli/full_screen.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>

#include <fmt/core.h>

#include "cli/messages.hpp"
#include "cli/status_line.hpp"

namespace bora::cli {
namespace {

// The alternate screen, with no cursor; and back.
constexpr std::string_view kEnter = "\033[?1049h\033[?25l";
constexpr std::string_view kLeave = "\033[0m\033[?25h\033[?1049l";
// A row is erased first: after one that is full, erasing would take its last character.
constexpr std::string_view kDrawRow = "\033[{};1H\033[K{}{}\033[0m";
constexpr std::string_view kBold = "\033[1m";
constexpr std::string_view kEraseFromRow = "\033[{};1H\033[J";

constexpr ScreenSize kUsualSize{80, 24};
constexpr std::array kSignals{SIGABRT, SIGBUS,  SIGCONT, SIGFPE,  SIGHUP,  SIGILL,
                              SIGINT,  SIGQUIT, SIGSEGV, SIGTERM, SIGTSTP, SIGWINCH};

// What the signal handler needs.
std::atomic<const internal::Doorbell*> doorbell{nullptr};
std::atomic<bool> isTaken{false};
std::atomic<bool> hasKeyboard{false};
termios keyboardBefore{};

void takeTerminal() {
  if (isTaken) return;
  hasKeyboard = tcgetattr(STDIN_FILENO, &keyboardBefore) == 0;
  isTaken = true;
  if (hasKeyboard) {
    termios unbuffered = keyboardBefore;
    unbuffered.c_lflag &= ~static_cast<tcflag_t>(ECHO | ICANON);
    unbuffered.c_cc[VMIN] = 1;
    unbuffered.c_cc[VTIME] = 0;
    tcsetattr(STDIN_FILENO, TCSANOW, &unbuffered);
  }
  writeUnbuffered(STDOUT_FILENO, kEnter);
}

void giveTerminalBack() noexcept {
  if (!isTaken) return;
  writeUnbuffered(STDOUT_FILENO, kLeave);
  if (hasKeyboard) tcsetattr(STDIN_FILENO, TCSANOW, &keyboardBefore);
  isTaken = false;
}

void onSignal(int number) {
  const int interruptedErrno = errno;
  if (number == SIGWINCH || number == SIGCONT) {
    if (const internal::Doorbell* const bell = doorbell) bell->ring();
  } else {
    giveTerminalBack();
    if (number == SIGINT || number == SIGTERM) _exit(0);
    if (number != SIGTSTP) std::signal(number, SIG_DFL);
    std::raise(number == SIGTSTP ? SIGSTOP : number);
  }
  errno = interruptedErrno;
}

}  // namespace

ScreenSize screenSize() {
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0) return {};
  return size.ws_col > 0 && size.ws_row > 0 ? ScreenSize{size.ws_col, size.ws_row} : kUsualSize;
}

bool FullScreen::isPossible() {
  return ownsTerminal(STDOUT_FILENO);
}

FullScreen::FullScreen() : readsKeys_(isatty(STDIN_FILENO) != 0) {
  doorbell = &changed_;
  for (const int number : kSignals) {
    // One that nohup ignores, or that a sanitizer handles, stays so.
    struct sigaction current{};
    if (sigaction(number, nullptr, &current) != 0 || current.sa_handler != SIG_DFL) continue;
    std::signal(number, onSignal);
    handledSignals_.push_back(number);
  }
}

FullScreen::~FullScreen() {
  giveTerminalBack();
  for (const int number : handledSignals_) std::signal(number, SIG_DFL);
  doorbell = nullptr;
}

void FullScreen::draw(const std::vector<ScreenLine>& lines) const {
  if (!isPossible()) return;  // it was stopped, and sent to the background
  std::string frame;
  std::size_t row = 0;
  for (const ScreenLine& line : lines) frame += fmt::format(kDrawRow, ++row, line.isBold ? kBold : "", line.text);
  if (row < screenSize().rows) frame += fmt::format(kEraseFromRow, row + 1);
  takeTerminal();
  writeUnbuffered(STDOUT_FILENO, frame);
}

FullScreen::Event FullScreen::await(std::chrono::steady_clock::time_point deadline) {
  while (true) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    std::array<pollfd, 2> events{
        {{changed_.descriptor(), POLLIN, 0}, {readsKeys_ && isTaken ? STDIN_FILENO : -1, POLLIN, 0}}};
    if (::poll(events.data(), events.size(), static_cast<int>(std::max<std::int64_t>(left.count(), 0))) == 0) {
      return Event::Deadline;
    }
    if (events[0].revents != 0) {
      changed_.reset();
      return Event::NeedsRedrawing;
    }
    if (events[1].revents == 0) continue;
    char key = 0;
    readsKeys_ = ::read(STDIN_FILENO, &key, 1) == 1;
    if (key == 'q') return Event::Quit;
  }
}

}  // namespace bora::cli
