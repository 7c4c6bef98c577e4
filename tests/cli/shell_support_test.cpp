// The man page as man shows it, and completion as bash does it.
#include "tests/cli/command.hpp"

namespace bora::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

std::string withoutSpace(std::string text) {
  std::erase_if(text, [](char letter) { return letter == ' ' || letter == '\n'; });
  return text;
}

/// What Tab offers at the end of `bora WORD...`, in a folder with one file, "words.so".
Words completions(const Words& words) {
  const TempDir folder;
  folder.write("words.so", "");
  constexpr const char* kScript = R"(
    . /usr/share/bash-completion/bash_completion
    . "$0"
    COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE="$*"
    COMP_POINT=${#COMP_LINE}
    _bora
    for word in "${COMPREPLY[@]}"; do echo "$word"; done)";
  Words command{"bash", "-c", kScript, paths().source + "/cli/completion.bash", paths().bora()};
  command.insert(command.end(), words.begin(), words.end());
  const ProcessResult result = runProcess(command, {.directory = folder.path()});
  EXPECT_EQ(result.status, 0) << result.err;
  return linesOf(result.out);
}

TEST(Completion, OffersVerbsAndTheirOptions) {
  EXPECT_THAT(completions({"su"}), ElementsAre("submit", "supervisor"));
  EXPECT_THAT(completions({"--v"}), ElementsAre("--version"));
  EXPECT_THAT(completions({"help", "reb"}), ElementsAre("rebalance"));
  EXPECT_THAT(completions({"run", "--u"}), ElementsAre("--ui", "--ui-port"));
  EXPECT_THAT(completions({"work"}), IsEmpty());
  EXPECT_THAT(completions({"nonsense", ""}), IsEmpty());
}

TEST(Completion, KnowsWhatEachPlaceTakes) {
  EXPECT_THAT(completions({"cluster", ""}), ElementsAre("up", "down", "status"));
  EXPECT_THAT(completions({"sql", "--format", "j"}), ElementsAre("jsonl"));
  EXPECT_THAT(completions({"run", "-c", "topology.se"}), Contains("topology.seed="));
  EXPECT_THAT(completions({"run", "-c", "a=b", "--ui", "wor"}), UnorderedElementsAre("word_count", "words.so"));
  EXPECT_THAT(completions({"run", "word_count", "--", ""}), ElementsAre("words.so"));
  EXPECT_THAT(completions({"list", "--config", ""}), ElementsAre("words.so"));
  EXPECT_THAT(completions({"kill", "-w", ""}), IsEmpty());
}

TEST(Completion, DoesNotRepeatWhatComesBeforeAnEqualsSign) {
  EXPECT_THAT(completions({"run", "-c", "topology.seed="}), ElementsAre(""));
}

TEST(Completion, OffersValuesAfterAnEqualsSign) {
  EXPECT_THAT(completions({"list", "--config="}), ElementsAre("words.so"));
  EXPECT_THAT(completions({"sql", "--table", "t=wo"}), ElementsAre("words.so"));
  EXPECT_THAT(completions({"sql", "--table=t="}), ElementsAre("words.so"));
  EXPECT_THAT(completions({"sql", "--format=j"}), ElementsAre("jsonl"));
  EXPECT_THAT(completions({"run", "--set=topology.se"}), Contains("topology.seed="));
  for (const char* word : {"--table=wo", "--replace=", "--nonsense="}) {
    EXPECT_THAT(completions({"sql", word}), IsEmpty()) << word;
  }
}

TEST(ManPage, HasEveryLineOfEveryHelp) {
  const TempDir folder;
  const std::string page = folder.write("bora.1", runProcess(bora({"man-page"})).out);
  const ProcessResult shown = runProcess({"man", "--warnings", "-l", page}, {.environment = {"LC_ALL=C.UTF-8"}});
  ASSERT_EQ(shown.status, 0);
  EXPECT_EQ(shown.err, "");

  const std::string text = withoutSpace(shown.out);
  const Words verbs = completions({""});
  ASSERT_THAT(verbs, Contains("savepoint"));
  for (const std::string& verb : verbs) {
    for (const std::string& line : linesOf(runProcess(bora({"help", verb})).out)) {
      if (line == "Options:" || line.ends_with("Show this help")) continue;
      EXPECT_THAT(text, HasSubstr(withoutSpace(line.starts_with("Usage:") ? line.substr(6) : line)));
    }
  }
}

}  // namespace
}  // namespace bora::test
