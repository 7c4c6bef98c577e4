// The progress line, on a pseudo-terminal of 24 rows.
#include <csignal>

#include "tests/cli/command.hpp"

namespace bora::test {
namespace {

using testing::HasSubstr;
using testing::Not;

/// Saves the cursor, keeps scrolling to the first 23 rows, and goes to the last.
const std::string kToLastRow = "\0337\033[1;23r\033[24;1H\033[0m\033[K";
const std::string kBackToOutput = "\0338";
const std::string kRelease = "\0337\033[r\0338\033[J";

ProcessOptions onTerminal(unsigned short columns = 100) {
  return {.environment = {"TERM=xterm"}, .outOnTerminal = true, .errOnTerminal = true, .terminalColumns = columns};
}

std::string afterLastDrawing(const std::string& screen) {
  return screen.substr(screen.find(kBackToOutput, screen.rfind(kToLastRow)));
}

TEST(Terminal, ProgressIsLiveAndKeepsOutOfTheResults) {
  Process process{scenario("echo"), onTerminal()};
  process.awaitErr(kToLastRow + "running");
  process.write("a result\n");
  process.awaitErr("1 emitted, 1 acked");
  process.closeInput();
  const ProcessResult result = process.wait();
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.err, HasSubstr(kBackToOutput + "a result\r\n"));
  EXPECT_THAT(afterLastDrawing(result.err), HasSubstr(kRelease + "bora: finished"));
}

TEST(Terminal, ProgressNeverWraps) {
  Process process{scenario("echo"), onTerminal(20)};
  process.awaitErr(kBackToOutput);
  process.closeInput();
  const std::string screen = process.wait().err;
  const std::size_t start = screen.find(kToLastRow) + kToLastRow.size();
  EXPECT_EQ(screen.find(kBackToOutput, start) - start, 19);
}

TEST(Terminal, ACrashGivesTheRowBack) {
  const TempDir folder;  // for any core file
  ProcessOptions options = onTerminal();
  options.directory = folder.path();
  Process process{scenario("crash"), options};
  process.awaitErr(kToLastRow);
  process.write("now\n");
  const ProcessResult result = process.wait();
  EXPECT_EQ(result.status, -SIGSEGV);
  EXPECT_THAT(result.err, HasSubstr(kRelease));
}

TEST(Terminal, ResultsInAPipeStayPlain) {
  ProcessOptions options = onTerminal();
  options.outOnTerminal = false;
  Process process{bora({"run", "word_count"}), options};
  process.write("one\n");
  process.awaitErr("1 emitted");
  process.closeInput();
  EXPECT_EQ(process.wait().out, "{\"word\":\"one\",\"count\":1}\n");
}

TEST(Terminal, ThereIsNoProgressWithoutOne) {
  Process piped{scenario("echo"), {.environment = {"TERM=xterm"}}};
  piped.write("up\n");
  piped.awaitOut("up\n");
  // A later run on a terminal is the clock: once it has drawn a few times, the first would have.
  Process shown{scenario("echo"), onTerminal()};
  shown.awaitErr("running 1 s");
  piped.closeInput();
  const ProcessResult result = piped.wait();
  EXPECT_THAT(result.err, testing::StartsWith("bora: finished"));
  EXPECT_THAT(result.err, Not(HasSubstr("\033")));
}

}  // namespace
}  // namespace bora::test
