#include "tests/cli/command.hpp"

namespace bora::test {
namespace {

using testing::HasSubstr;

TEST(Exclamation, NeedsNoArguments) {
  const ProcessResult result = runProcess(bora({"run", "exclamation"}));
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(linesOf(result.out), testing::Contains(R"({"word":"bora!!!!!!"})"));
  EXPECT_THAT(result.err, HasSubstr("5 emitted, 5 acked"));
}

TEST(WordCount, AgreesWithCoreutilsOverSeveralFiles) {
  const TempDir folder;
  const std::string large = sampleText(100'000);
  const std::string small = sampleText(10);
  const ProcessResult result =
      runProcess(bora({"run", "word_count", "--", folder.write("large", large), folder.write("small", small)}));
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(countsIn(result.out), countsByCoreutils(folder.write("both", large + small)));
}

TEST(WordCount, ReadsUntidyTextFromStandardInput) {
  Process process{bora({"run", "word_count"})};
  process.write("\xef\xbb\xbfone two\r\n\r\nb\xffz \"q\" one");
  process.closeInput();
  const ProcessResult result = process.wait();
  EXPECT_EQ(result.status, 0);
  WordCounts counts = countsIn(result.out);
  EXPECT_EQ(counts.size(), 4);
  EXPECT_EQ(counts["one"], 2);
  EXPECT_EQ(counts["two"], 1);
  EXPECT_EQ(counts["\\\"q\\\""], 1);
  EXPECT_THAT(result.out, testing::Not(HasSubstr("\xff")));
}

TEST(WordCount, PrintsNothingForNothing) {
  const ProcessResult result = runProcess(bora({"run", "word_count"}));
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(result.out, "");
}

TEST(SampledWordCount, IsExactAtRateOne) {
  const TempDir folder;
  const std::string file = folder.write("text", sampleText(1'000));
  EXPECT_EQ(countsIn(runProcess(bora({"run", "sampled_word_count", "--", file, "1"})).out), countsByCoreutils(file));
}

TEST(SampledWordCount, IsCloseAndRepeatsWithItsSeed) {
  const TempDir folder;
  const std::string file = folder.write("text", sampleText(50'000));
  const auto estimate = [&](const std::string& seed) {
    return countsIn(runProcess(bora({"run", "sampled_word_count", "-c", "topology.seed=" + seed, "--", file})).out);
  };
  const WordCounts first = estimate("1");
  EXPECT_EQ(estimate("1"), first);
  EXPECT_NE(estimate("2"), first);
  const auto exact = static_cast<double>(countsByCoreutils(file).at("wörd0"));
  EXPECT_NEAR(static_cast<double>(first.at("wörd0")), exact, 0.3 * exact);  // four standard errors
}

TEST(Demo, ShowsExactAndSampledCountsSideBySide) {
  const TempDir folder;
  const std::string file = folder.write("a text", sampleText(20'000));
  const ProcessResult result = runProcess({paths().source + "/tools/demo.sh", paths().bora(), file});
  EXPECT_EQ(result.status, 0) << result.err;
  const std::string exact = std::to_string(countsByCoreutils(file).at("wörd0"));
  EXPECT_THAT(result.out, testing::ContainsRegex("\nwörd0 +" + exact + " +[0-9]+ +[0-9]+ to [0-9]+ +(yes|no)\n"));
}

}  // namespace
}  // namespace bora::test
