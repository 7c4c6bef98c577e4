#include "cli/messages.hpp"

#include <unistd.h>

#include <cerrno>

#include <fmt/core.h>

#include "topology-api/text.hpp"

namespace bora::cli {
namespace {

std::string rounded(double number) {
  if (number >= 1e6) return fmt::format("{:.2f}M", number / 1e6);
  if (number >= 1e4) return fmt::format("{:.1f}k", number / 1e3);
  return fmt::format("{:.0f}", number);
}

}  // namespace

void tell(std::string_view sentence) {
  writeToStandardError(fmt::format("bora: {}\n", internal::printable(sentence)));
}

void tellFailure(std::string_view sentence) {
  // By now the line ends may have been escaped, on their way from a worker.
  constexpr std::string_view kBreak = "\\x0a  ";
  const std::string text = internal::printable(sentence);
  const std::size_t second = text.rfind(kBreak);
  const std::size_t first = second == std::string::npos || second == 0 ? second : text.rfind(kBreak, second - 1);
  const bool hasCaret =
      first < second && text.ends_with('^') && text.find_first_not_of(' ', second + kBreak.size()) + 1 == text.size();
  if (!hasCaret) return tell(sentence);
  const std::size_t line = first + kBreak.size();
  writeToStandardError(fmt::format("bora: {}\n  {}\n  {}\n", text.substr(0, first), text.substr(line, second - line),
                                   text.substr(second + kBreak.size())));
}

void writeUnbuffered(int descriptor, std::string_view text) noexcept {
  while (!text.empty()) {
    const ssize_t written = write(descriptor, text.data(), text.size());
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) return;
    text.remove_prefix(static_cast<std::size_t>(written));
  }
}

void writeToStandardError(std::string_view text) noexcept {
  writeUnbuffered(STDERR_FILENO, text);
}

std::string describeCounts(const Counts& spouts, double tuplesPerSecond) {
  const std::string timeouts = spouts.timedOut > 0 ? fmt::format(" ({} timed out)", spouts.timedOut) : "";
  return fmt::format("{} emitted, {} acked, {} failed{}, {} tuples/s", spouts.emitted, spouts.acked, spouts.failed,
                     timeouts, rounded(tuplesPerSecond));
}

}  // namespace bora::cli
