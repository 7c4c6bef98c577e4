// A line of live progress at the foot of the terminal. There is one for the process.
//
// The last row is taken out of the region that scrolls. So whatever else writes to the terminal, be
// it a bolt, the keyboard's echo or the far end of a pipeline, never meets the line.
#pragma once

#include <string_view>

namespace bora::cli {

/// Whether it is a terminal that obeys escape sequences, and has this process in the foreground.
bool ownsTerminal(int descriptor);

/// Shows or replaces the line, which must be ASCII. Does nothing unless standard error is a terminal
/// that this process has in the foreground. For one thread only.
void showStatusLine(std::string_view text);

/// Gives the row back, and is safe in a signal handler. Exiting, crashing and Ctrl-Z do this too.
void hideStatusLine() noexcept;

}  // namespace bora::cli
