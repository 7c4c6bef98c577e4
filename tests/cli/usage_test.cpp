#include "tests/cli/command.hpp"

namespace bora::test {
namespace {

using testing::HasSubstr;

TEST(Usage, VersionNamesTheReleaseAndAbi) {
  const ProcessResult result = runProcess(bora({"--version"}));
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.out, testing::MatchesRegex("bora [0-9.]+ \\(ABI [0-9]+\\)\n"));
}

TEST(Usage, HelpListsTheVerbsOnStandardOutput) {
  for (const char* spelling : {"--help", "-h", "help"}) {
    const ProcessResult result = runProcess(bora({spelling}));
    EXPECT_EQ(result.status, 0);
    EXPECT_THAT(result.out, testing::ContainsRegex("  run +Run a topology"));
    EXPECT_EQ(result.err, "");
  }
}

TEST(Usage, AVerbExplainsItself) {
  const ProcessResult result = runProcess(bora({"help", "run"}));
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.out,
              HasSubstr("Usage: bora run TOPOLOGY [-c KEY=VALUE]... [--from PATH] [--ui] [--ui-port N] [-- ARG...]"));
  EXPECT_THAT(result.out, HasSubstr("word_count"));
  EXPECT_EQ(runProcess(bora({"run", "--help"})).out, result.out);
}

TEST(Usage, SavepointNamesOneDefaultForItsWait) {
  const std::string help = runProcess(bora({"help", "savepoint"})).out;
  EXPECT_THAT(help, testing::ContainsRegex("--wait-time[^\n]*by default twice the message timeout"));
  EXPECT_EQ(help.find("default"), help.rfind("default"));
}

TEST(Usage, NewOverwritesNothing) {
  const TempDir folder;
  folder.write("taken", "mine");
  const auto create = [&](const std::string& name) {
    return runProcess(bora({"new", name}), {.directory = folder.path()});
  };
  EXPECT_EQ(create("words").status, 0);
  const std::string edited = folder.write("words/split.hpp", "mine");
  EXPECT_TRUE(refused(create("words"), 1, "'words': File exists"));
  EXPECT_EQ(std::filesystem::file_size(edited), 4);
  EXPECT_TRUE(refused(create("taken"), 1, "'taken': File exists"));
  EXPECT_TRUE(refused(create("my words"), 2, "cannot name a topology"));
}

TEST(Usage, NoVerbIsWrongUsage) {
  const ProcessResult result = runProcess(bora({}));
  EXPECT_EQ(result.status, 2);
  EXPECT_EQ(result.out, "");
  EXPECT_THAT(result.err, HasSubstr("Usage: bora COMMAND"));
}

TEST(Usage, MistakesAreNamed) {
  const std::vector<std::pair<Words, std::string>> mistakes{
      {{"rnu"}, "no command 'rnu'; did you mean 'run'?"},
      {{"help", "rnu"}, "did you mean 'run'?"},
      {{"--verbose"}, "not the option '--verbose'"},
      {{"run"}, "needs TOPOLOGY"},
      {{"run", "--", "word_count"}, "needs TOPOLOGY"},
      {{"run", "word_count", "book.txt"}, "did not expect 'book.txt'; put '--' before"},
      {{"run", "exclamation", "--se", "a=b"}, "no option '--se'; did you mean '--set'?"},
      {{"run", "exclamation", "-x"}, "no option '-x'"},
      {{"run", "exclamation", "-c"}, "'--set' is missing"},
      {{"run", "exclamation", "-c", "seed"}, "-c takes KEY=VALUE, not 'seed'"},
      {{"run", "exclamation", "-c", "=1"}, "key cannot be empty"},
      {{"run", "exclamation", "-c", "topology.sead=1"}, "did you mean 'topology.seed'?"},
      {{"run", "exclamation", "-c", "topology.max.spout.pending=many"}, "whole number"},
      {{"goal", "it", "means", "--error", "2"}, "--error 2 is ambiguous; write 2% or 0.02"},
      {{"goal", "it", "means", "--confidence", "100%"}, "above 0% and below 100%"},
      {{"goal", "it", "means", "--error", "nan"}, "not 'nan'"},
      {{"goal", "it", "means", "--latency", "200"}, "give a unit, as in 200ms"},
      {{"goal", "it", "means", "--latency", "1e300h"}, "up to a year"},
      {{"goal", "it", "means", "--cpu", "0"}, "cores above 0"},
      {{"top", "it", "--interval", "0"}, "seconds from 0.1 to 3600, not '0'"},
      {{"peek", "it", "split", "-n", "0"}, "from 1 to 10000"},
      {{"log-level", "it", "-l", "debug"}, "-l takes LOGGER=LEVEL[:SECONDS], not 'debug'"},
      {{"log-level", "it", "-l", "ROOT=loud"}, "'loud' is no log level"},
      {{"log-level", "it", "-l", "ROOT=info:-1"}, "-l takes seconds from 0"},
      {{"log-level", "it", "-l", "ROOT=info", "-r", "ROOT"}, "'ROOT' is named twice"},
      {{"run", "-h", "-h"}, "'--help' can be given only once"},
  };
  for (const auto& [arguments, cause] : mistakes) EXPECT_TRUE(refused(runProcess(bora(arguments)), 2, cause)) << cause;
}

TEST(Usage, AnUnknownNameIsNoSuchTopology) {
  EXPECT_TRUE(refused(runProcess(bora({"run", "wordcount"})), 3, "did you mean 'word_count'?"));

  const TempDir folder;
  folder.write("mine.so", "");
  EXPECT_TRUE(refused(runProcess(bora({"run", "mine"}), {.directory = folder.path()}), 3, "did you mean 'mine.so'?"));
}

}  // namespace
}  // namespace bora::test
