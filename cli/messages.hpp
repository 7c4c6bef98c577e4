// What the command says on standard error.
#pragma once

#include <string>
#include <string_view>

#include <bora/stats.hpp>

namespace bora::cli {

/// Writes "bora: " and the sentence, as one line whatever it holds.
void tell(std::string_view sentence);

/// Like `tell`, but a line of SQL and the caret below it, which may end the sentence, keep their own lines.
void tellFailure(std::string_view sentence);

/// Writes without locks or buffers, so also from a signal handler. Errors are ignored.
void writeUnbuffered(int descriptor, std::string_view text) noexcept;
void writeToStandardError(std::string_view text) noexcept;

/// "1200 emitted, 1200 acked, 0 failed, 45.3k tuples/s"
std::string describeCounts(const Counts& spouts, double tuplesPerSecond);

}  // namespace bora::cli
