// Runs `bora sql` in a scratch folder.
#pragma once

#include <algorithm>

#include "tests/cli/command.hpp"

namespace bora::test {

inline constexpr std::string_view kFlights =
    "carrier,delay,at\n"
    "AA,10,2024-03-01T08:00:00Z\n"
    "AA,,2024-03-01T09:30:00Z\n"
    "UA,-4,2024-03-01T23:59:59Z\n"
    "AA,5,2024-03-02T00:00:00Z\n";

/// What is in the files that a `FileSink` has committed.
inline std::string committedText(const std::filesystem::path& folder) {
  std::string text;
  std::error_code missing;
  for (const auto& entry : std::filesystem::directory_iterator{folder, missing}) {
    if (!entry.path().filename().native().starts_with('.')) text += readFile(entry);
  }
  return text;
}

/// Sorted.
inline Words committedLines(const std::filesystem::path& folder) {
  Words lines = linesOf(committedText(folder));
  std::ranges::sort(lines);
  return lines;
}

/// Whether it failed before any row, naming `cause`, with a caret under the start of `place`.
inline testing::AssertionResult pointsAt(const ProcessResult& result, std::string_view place, std::string_view cause) {
  const Words lines = linesOf(result.err);
  const std::size_t count = lines.size();
  if (result.status == 1 && result.out.empty() && count >= 3 && lines[count - 3].find(cause) != std::string::npos &&
      lines.back().ends_with('^') && lines[count - 2].size() >= lines.back().size() &&
      lines[count - 2].substr(lines.back().size() - 1).starts_with(place)) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "status " << result.status << "\n" << result.out << result.err;
}

class SqlCommand : public testing::Test {
 protected:
  SqlCommand() { folder.write("flights.csv", kFlights); }

  [[nodiscard]] ProcessOptions here() const { return {.directory = folder.path()}; }

  [[nodiscard]] static Words command(const std::string& script, const Words& options = {}) {
    Words words = bora({"sql", "--table", "flights=flights.csv", script});
    words.insert(words.end(), options.begin(), options.end());
    return words;
  }

  [[nodiscard]] ProcessResult run(const std::string& script, const Words& options = {}) const {
    return runProcess(command(script, options), here());
  }

  /// What it prints, or else its failure.
  [[nodiscard]] std::string printed(const std::string& script, const std::string& format = "csv") const {
    return outputOf(run(script, {"--format", format}));
  }

  /// `$bora` is the program.
  [[nodiscard]] ProcessResult shell(const std::string& line) const {
    return runProcess({"bash", "-c", line}, {.directory = folder.path(), .environment = {"bora=" + paths().bora()}});
  }

  [[nodiscard]] static std::string outputOf(const ProcessResult& result) {
    return result.status == 0 ? result.out : "status " + std::to_string(result.status) + ": " + result.err;
  }

  TempDir folder;
};

}  // namespace bora::test
