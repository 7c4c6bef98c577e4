// Puts off SIGINT, SIGTERM and SIGHUP, so that a command can remove its temporary files first.
#pragma once

#include <csignal>

namespace bora::cli {

/// A signal that comes meanwhile ends the process when this is destroyed. Other threads must block them too, as
/// ZeroMQ's do.
class HeldSignals {
 public:
  HeldSignals();
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals();

  /// Throws `Error` if one has come, to unwind the stack.
  static void check();

 private:
  sigset_t before_{};
};

}  // namespace bora::cli
