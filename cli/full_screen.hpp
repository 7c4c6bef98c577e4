// The terminal on standard output, taken over for a view that is redrawn.
#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "os/files.hpp"

namespace bora::cli {

struct ScreenSize {
  std::size_t columns = std::string::npos;
  std::size_t rows = std::string::npos;
};

struct ScreenLine {
  /// Safe for a terminal.
  std::string text;
  bool isBold = false;
};

/// Of standard output. Without limits if that is no terminal.
ScreenSize screenSize();

/// It gives the terminal back when it is destroyed, and when a signal ends or stops the process. After SIGINT and
/// SIGTERM, the exit status is 0. There may be only one at a time.
class FullScreen {
 public:
  enum class Event : std::uint8_t { Deadline, NeedsRedrawing, Quit };

  /// Not in a pipe, on a dumb terminal, or in the background.
  static bool isPossible();

  FullScreen();
  FullScreen(const FullScreen&) = delete;
  FullScreen& operator=(const FullScreen&) = delete;
  ~FullScreen();

  /// The lines must fit `screenSize()`.
  void draw(const std::vector<ScreenLine>& lines) const;
  /// The key q quits.
  Event await(std::chrono::steady_clock::time_point deadline);

 private:
  internal::Doorbell changed_;
  bool readsKeys_;
  std::vector<int> handledSignals_;
};

}  // namespace bora::cli
