#include <csignal>

#include "tests/cli/command.hpp"

namespace bora::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Run, LoadsAStrippedLibraryByItsBareName) {
  const TempDir folder;
  folder.write("my.so", readFile(paths().topology("first_words")));
  folder.write("in.txt", "to be\nor not\nto be\n");
  const ProcessResult result = runProcess(bora({"run", "my.so", "--", "in.txt"}), {.directory = folder.path()});
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(countsIn(result.out), (WordCounts{{"to", 2}, {"or", 1}}));
  EXPECT_THAT(result.err,
              testing::MatchesRegex("bora: finished in [0-9.]+ s: 3 emitted, 3 acked, 0 failed, [0-9.kM]+ tuples/s\n"));
}

TEST(Run, SummaryCountsFailedTuples) {
  const ProcessResult result = runProcess(scenario("fail-odd"));
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.err, HasSubstr("10 emitted, 5 acked, 5 failed"));
}

TEST(Run, PassesOnWhatFollowsTheDashesUntouched) {
  Words command = scenario("args");
  command.insert(command.end(), {"-c", "", "--", "--help", "two words"});
  EXPECT_THAT(linesOf(runProcess(command).out), ElementsAre("args", "-c", "", "--", "--help", "two words"));
}

TEST(Run, ConfigFromTheCommandLineBeatsTheCode) {
  EXPECT_THAT(linesOf(runProcess(scenario("greeting")).out), ElementsAre("entry point: none", "task: bolt's"));
  EXPECT_THAT(linesOf(runProcess(scenario("greeting", {"-c", "greeting=first", "--set=greeting=a=b"})).out),
              ElementsAre("entry point: a=b", "task: a=b"));
}

TEST(Run, TasksSeeEnvironmentVariablesFilledIn) {
  const Words command = scenario("greeting", {"-c", "greeting=${env:BORA_TEST_GREETING}"});
  EXPECT_THAT(runProcess(command, {.environment = {"BORA_TEST_GREETING=hi"}}).out, HasSubstr("task: hi\n"));
  EXPECT_TRUE(refused(runProcess(command), 1, "'BORA_TEST_GREETING', which is not set"));
}

TEST(Run, ASignalDrainsAndLosesNothing) {
  for (const int signal : {SIGINT, SIGTERM}) {
    Process process{scenario("endless")};
    process.awaitOut("started\n");
    process.signal(signal);
    const ProcessResult result = process.wait();
    EXPECT_EQ(result.status, 0);
    const std::string seen = linesOf(result.out).back().substr(std::string_view{"saw "}.size());
    EXPECT_THAT(result.err, HasSubstr("bora: drained in "));
    EXPECT_THAT(result.err, HasSubstr(" " + seen + " emitted, " + seen + " acked, 0 failed"));
  }
}

TEST(Run, DrainsWhileStandardInputStaysOpen) {
  Process process{scenario("echo")};
  process.write("hello\n");
  process.awaitOut("hello\n");
  process.signal(SIGINT);
  const ProcessResult result = process.wait();
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.err, HasSubstr("1 emitted, 1 acked"));
}

TEST(Run, ASecondSignalDoesNotWaitForAStuckBolt) {
  Process process{scenario("stick")};
  process.write("hello\n");
  process.awaitOut("stuck\n");
  process.signal(SIGINT);
  process.awaitErr("draining");
  process.signal(SIGINT);
  const ProcessResult result = process.wait();
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("stopped without waiting"));
}

TEST(Run, EndsQuietlyWhenItsReaderLeaves) {
  Words command = scenario("endless-print");
  command.insert(command.begin(), {"sh", "-c", R"("$@" | head -n 2)", "sh"});
  const ProcessResult result = runProcess(command);
  EXPECT_THAT(linesOf(result.out), ElementsAre(R"({"number":0})", R"({"number":1})"));
  EXPECT_EQ(result.err, "");
}

TEST(Run, SurvivesABoltsBrokenSocket) {
  Process process{scenario("closed-socket")};
  process.write("hello\n");
  process.closeInput();
  const ProcessResult result = process.wait();
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(result.out, "EPIPE\n");
}

}  // namespace
}  // namespace bora::test
