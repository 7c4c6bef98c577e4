// Shell components under the real `bora`: locally, from an installed tree, and on a cluster.
#include <csignal>
#include <set>
#include <sstream>

#include "tests/cluster/test_cluster.hpp"

namespace bora::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr int kLines = 20'000;

std::string relayTopology() {
  return paths().build + "/tests/shell/topologies/shell_relay.so";
}

std::string stubbornScript() {
  return paths().source + "/tests/shell/scripts/stubborn.py";
}

/// Numbers, with the line "hang" halfway.
std::string numberedLines() {
  std::string text;
  for (int number = 0; number < kLines; ++number)
    (text += number == kLines / 2 ? "hang" : std::to_string(number)) += '\n';
  return text;
}

std::vector<std::string> linesUnder(const fs::path& folder) {
  std::vector<std::string> lines;
  for (const auto& entry : fs::directory_iterator{folder}) {
    if (!entry.path().filename().native().starts_with("part-")) continue;
    std::ranges::move(linesOf(readFile(entry.path())), std::back_inserter(lines));
  }
  return lines;
}

struct Family {
  int worker = 0;
  int child = 0;
  int grandchild = 0;
};

Family awaitHang(const fs::path& folder) {
  if (!eventually([&] { return fs::exists(folder / "pids"); })) throw std::runtime_error{"the child has not hung"};
  Family family;
  std::istringstream{readFile(folder / "pids")} >> family.worker >> family.child >> family.grandchild;
  EXPECT_TRUE(isRunning(family.child) && isRunning(family.grandchild));
  return family;
}

bool diesOut(const Family& family) {
  return eventually([&] { return !isRunning(family.child) && !isRunning(family.grandchild); });
}

std::set<int> riskyPaymentsIn(const std::string& output) {
  std::set<int> ids;
  for (const std::string& line : linesOf(output)) {
    if (line.starts_with('{')) ids.insert(Json::parse(line).at("id").get<int>());
  }
  return ids;
}

TEST(ShellRun, LeavesNoProcessBehindWhenItIsKilled) {
  const TempDir folder;
  Process run{bora({"run", relayTopology(), "--", folder.write("in", "hang\n"), folder.path() / "out", "python3",
                    stubbornScript(), folder.path()})};
  const Family family = awaitHang(folder.path());
  run.signal(SIGKILL);
  EXPECT_TRUE(diesOut(family));
}

TEST(ShellRun, CommitsEachLineOnceThroughAKilledChild) {
  const TempDir folder;
  Process run{bora({"run", relayTopology(), "-c", "topology.guarantee=exactly-once", "-c", "state.dir=state", "-c",
                    "topology.state.checkpoint.interval.ms=10", "--", folder.write("in", numberedLines()), "out",
                    "python3", stubbornScript(), "."}),
              {.directory = folder.path()}};
  const Family family = awaitHang(folder.path());
  ::kill(family.child, SIGKILL);
  const ProcessResult result = run.wait();
  ASSERT_EQ(result.status, 0) << result.err;
  const std::vector<std::string> lines = linesUnder(folder.path() / "out");
  EXPECT_EQ(lines.size(), kLines);
  EXPECT_EQ(std::set(lines.begin(), lines.end()).size(), kLines);
  EXPECT_TRUE(diesOut(family));
}

TEST(ShellRun, ScoresEventsFromAnInstalledTreeThatWasMoved) {
  const TempDir folder;
  ASSERT_EQ(runProcess({paths().cmake, "--install", paths().build, "--prefix", folder.path() / "first"}).status, 0);
  fs::rename(folder.path() / "first", folder.path() / "moved");
  const ProcessResult result = runProcess({folder.path() / "moved/bin/bora", "run", "score_events"},
                                          {.directory = folder.path(), .environment = {"PYTHONPATH="}});
  EXPECT_THAT(riskyPaymentsIn(result.out), ElementsAre(3, 5, 7)) << result.err;
  EXPECT_THAT(result.err, HasSubstr("loaded a model of 3 features from " + (folder.path() / "moved").native()));
}

TEST(ShellCluster, LosesNothingAndLeavesNoOrphanWhenItsWorkerIsKilled) {
  const TestCluster cluster{1};
  const fs::path& folder = cluster.folder().path();
  cluster.require({"submit", relayTopology(), "--name", "relay", "--resource", stubbornScript(), "--",
                   cluster.folder().write("in", numberedLines()), folder / "out", "python3", "stubborn.py", folder});
  const Family family = awaitHang(folder);
  ASSERT_TRUE(eventually([&] { return cluster.workerPids("relay") == std::vector{family.worker}; }));
  ::kill(family.worker, SIGKILL);
  EXPECT_TRUE(diesOut(family));
  cluster.awaitStatus("relay", "FINISHED");
  const std::vector<std::string> lines = linesUnder(folder / "out");
  EXPECT_EQ(std::set(lines.begin(), lines.end()).size(), kLines);

  // The example, on the same cluster because one takes seconds to start.
  EXPECT_TRUE(refused(cluster.run({"submit", "score_events", "--name", "risk"}), 1, "--resource"));
  cluster.require(
      {"submit", "score_events", "--name", "risk", "--resource", paths().source + "/examples/scoring", "--wait"});
  EXPECT_THAT(riskyPaymentsIn(cluster.require({"logs", "risk"}).out), ElementsAre(3, 5, 7));
}

}  // namespace
}  // namespace bora::test
