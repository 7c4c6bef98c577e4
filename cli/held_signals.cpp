#include "cli/held_signals.hpp"

#include <array>

#include <bora/error.hpp>

namespace bora::cli {
namespace {

constexpr std::array kHeldSignals{SIGINT, SIGTERM, SIGHUP};

}  // namespace

HeldSignals::HeldSignals() {
  sigset_t held;
  sigemptyset(&held);
  for (const int number : kHeldSignals) {
    // A blocked signal would become pending even under nohup.
    struct sigaction action{};
    if (sigaction(number, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) sigaddset(&held, number);
  }
  pthread_sigmask(SIG_BLOCK, &held, &before_);
}

HeldSignals::~HeldSignals() {
  pthread_sigmask(SIG_SETMASK, &before_, nullptr);
}

void HeldSignals::check() {
  sigset_t pending;
  sigpending(&pending);
  for (const int number : kHeldSignals) {
    if (sigismember(&pending, number) == 1) throw Error{"interrupted"};
  }
}

}  // namespace bora::cli
