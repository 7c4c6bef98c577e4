// Patterns on a real cluster, with topology.cpp.
#include <csignal>

#include "tests/cluster/test_cluster.hpp"
#include "tests/patterns/scene.hpp"

namespace bora::test {
namespace {

using testing::HasSubstr;

class PatternCluster : public testing::Test {
 protected:
  [[nodiscard]] Words submission(const Words& options, const Words& args) const {
    Words words{"submit", paths().build + "/tests/patterns/pattern_topology.so", "--name", "patterns"};
    words.insert(words.end(), options.begin(), options.end());
    words.insert(words.end(), {"--", cluster.file("out")});
    words.insert(words.end(), args.begin(), args.end());
    return words;
  }

  /// Those that are committed.
  [[nodiscard]] Rows rows() const {
    Rows all;
    std::error_code noFolderYet;
    for (const auto& file : std::filesystem::directory_iterator{cluster.file("out"), noFolderYet}) {
      if (file.path().filename().string().starts_with('.')) continue;
      for (const std::string& line : linesOf(readFile(file)))
        all.insert(Json::parse(line).at("row").get<std::string>());
    }
    return all;
  }

  void finishAndCompare() const {
    cluster.require(submission({"--replace"}, {"finish"}));
    cluster.awaitStatus("patterns", "FINISHED");
    EXPECT_TRUE(sameRows(rows(), sceneOfJob().expected()));
  }

  TestCluster cluster;
};

TEST_F(PatternCluster, AgreesWithBruteForceThroughAKilledWorker) {
  cluster.require(submission({}, {"endless"}));
  ASSERT_TRUE(eventually([&] { return !rows().empty(); }));
  ASSERT_EQ(kill(cluster.workerPids("patterns").at(0), SIGKILL), 0);
  ASSERT_TRUE(eventually([&] { return cluster.describe("patterns").at("checkpoints").at("rollbacks") > 0; }));
  finishAndCompare();
}

TEST_F(PatternCluster, FailsAtAnExceptionAndResumesWithMendedCode) {
  const auto problemWith = [&](const Words& options, const std::string& fault) {
    // Its exit status depends on whether it sees the topology start before that fails.
    cluster.run(submission(options, {"endless", fault}));
    cluster.awaitStatus("patterns", "FAILED");
    return cluster.describe("patterns").at("problem").get<std::string>();
  };
  EXPECT_THAT(problemWith({}, "condition"), HasSubstr("a condition of step 'any' failed on"));
  EXPECT_THAT(problemWith({"--replace"}, "select"), HasSubstr("select() failed on a match"));
  finishAndCompare();
}

}  // namespace
}  // namespace bora::test
