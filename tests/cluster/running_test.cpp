// Topologies that run on a cluster, and what the verbs do to them.
#include <set>
#include <sstream>

#include "tests/cluster/scenarios.hpp"

namespace bora::test {
namespace {

using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

/// The lines that a `PrintBolt` wrote, without the workers' own.
std::string resultsOf(const TestCluster& cluster, const std::string& name) {
  std::string results;
  for (const std::string& line : linesOf(cluster.require({"logs", name}).out)) {
    if (line.starts_with('{')) results += line + '\n';
  }
  return results;
}

/// For each executor of the component, how many tasks it has.
std::multiset<std::size_t> executorsOf(const Json& topology, const std::string& component) {
  std::multiset<std::size_t> executors;
  for (const Json& worker : topology.at("workers")) {
    for (const Json& executor : worker.at("executors")) {
      if (executor.at("component") == component) executors.insert(executor.at("tasks").size());
    }
  }
  return executors;
}

TEST(ClusterRun, WordCountOnThreeWorkersEqualsALocalRunAndFreesItsSlots) {
  const TestCluster cluster{1};
  const std::string text = cluster.folder().write("text", sampleText(200'000));
  const WordCounts expected = countsIn(cluster.require({"run", "word_count", "--", text}).out);
  ASSERT_THAT(expected, SizeIs(testing::Gt(400)));

  // There are four slots, so the second fits only if the first has left.
  for (const std::string name : {"first", "second"}) {
    const ProcessResult result =
        cluster.require({"submit", "word_count", "--name", name, "--wait", "-c", "topology.workers=3", "--", text});
    EXPECT_EQ(result.out, "");
    EXPECT_THAT(result.err, HasSubstr("200000 emitted, 200000 acked, 0 failed"));
    EXPECT_EQ(countsIn(resultsOf(cluster, name)), expected);
    EXPECT_THAT(cluster.describe(name).at("workers"), IsEmpty());
  }
  const Json list = cluster.json({"list"});
  ASSERT_THAT(list, SizeIs(2));
  EXPECT_EQ(list[0].at("name"), "first");
  EXPECT_EQ(list[0].at("status"), "FINISHED");
  const ProcessResult table = cluster.require({"list"});
  EXPECT_THAT(table.out, testing::ContainsRegex("second +FINISHED"));
  EXPECT_THAT(table.err, HasSubstr("1 supervisor, 4 free slots"));
}

TEST(ClusterRun, AllGroupingsWorkAcrossWorkers) {
  const TestCluster cluster;
  cluster.require(submission("all", {"groupings", cluster.file("out")}, {"--wait", "-c", "topology.workers=3"}));

  std::map<std::string, std::map<int, std::multiset<int>>> receivers;  // by grouping and number
  std::map<std::string, std::set<int>> pids;
  std::istringstream in{readFile(cluster.file("out"))};
  std::string grouping;
  for (int number = 0, task = 0, pid = 0; in >> grouping >> number >> task >> pid;) {
    receivers[grouping][number].insert(task);
    pids[grouping].insert(pid);
  }
  ASSERT_THAT(receivers, SizeIs(9));
  for (const auto& [name, numbers] : receivers) {
    ASSERT_THAT(numbers, SizeIs(3'000)) << name;
    EXPECT_THAT(pids[name], SizeIs(name == "global" || name == "local" ? 1 : 3)) << name;
    std::map<int, std::set<int>> tasksOfKey;
    for (const auto& [number, tasks] : numbers) {
      ASSERT_THAT(tasks, SizeIs(name == "all" ? 3 : 1)) << name << ' ' << number;
      tasksOfKey[number % 50].insert(tasks.begin(), tasks.end());
    }
    for (const auto& [key, tasks] : tasksOfKey) {
      EXPECT_LE(tasks.size(), name == "fields" ? 1U : name == "partial" ? 2U : 3U) << name;
    }
  }
  for (int number = 0; number < 3'000; ++number) {
    ASSERT_THAT(receivers["all"][number], ElementsAre(0, 1, 2));
    ASSERT_THAT(receivers["global"][number], ElementsAre(0));
    ASSERT_THAT(receivers["direct"][number], ElementsAre(number % 3));
    ASSERT_THAT(receivers["custom"][number], ElementsAre(number / 10 % 3));
  }
}

TEST(ClusterRun, UsersTypesGoRoundACycleAndFailuresComeBackOnlyWithAcking) {
  const TestCluster cluster;
  for (const std::string guarantee : {"at-least-once", "at-most-once"}) {
    SCOPED_TRACE(guarantee);
    cluster.require(submission(guarantee, {"cycle", cluster.file(guarantee)},
                               {"--wait", "-c", "topology.workers=3", "-c", "topology.guarantee=" + guarantee}));
    const bool replays = guarantee == "at-least-once";
    std::multiset<std::string> expected;
    for (int number = 0; number < 1'000; ++number) {
      if (!replays && number % 10 == 0) continue;
      expected.insert(std::to_string(number) + ' ' + std::to_string(number / 2.0) + ' ' +
                      std::to_string(number % 4 + 1));
    }
    const Words lines = linesOf(readFile(cluster.file(guarantee)));
    EXPECT_EQ(std::multiset(lines.begin(), lines.end()), expected);
    EXPECT_THAT(linesOf(cluster.require({"logs", guarantee}).out),
                Contains(replays ? "acked 1000, failed 100" : "acked 1000, failed 0"));
  }
}

TEST(ClusterRun, ResourcesHoldDataAndLibraries) {
  const TestCluster cluster{1};
  cluster.folder().write("data/names.txt", "Ada\nÉmilie\n");
  Words command{"submit", clusterTopology("greeted"), "--name", "greeted", "--wait", "--resource", "data"};
  EXPECT_TRUE(refused(cluster.run(command), 1, "greeted.so': libgreeter.so"));

  command.insert(command.end(), {"--resource", clusterTopology("libgreeter")});
  cluster.require(command);
  EXPECT_THAT(linesOf(resultsOf(cluster, "greeted")),
              ElementsAre(R"({"greeting":"hello from the library","name":"Ada"})",
                          R"({"greeting":"hello from the library","name":"Émilie"})"));
}

TEST(ClusterRun, EnvironmentValuesAreFilledInOnTheWorkerAndNotStored) {
  const TestCluster cluster{1, {"BORA_TEST_WORD=swordfish"}};
  cluster.require(puppet(cluster, "shy", {"-c", "greeting=${env:BORA_TEST_WORD}"}));
  EXPECT_THAT(cluster.require({"logs", "shy"}).out, HasSubstr("shy says swordfish"));

  // ZooKeeper's own files are in the home folder too.
  const auto filesWith = [&](const std::string& text) {
    return linesOf(runProcess({"grep", "-rlF", text, cluster.home()}).out);
  };
  EXPECT_THAT(filesWith("${env:BORA_TEST_WORD}"), Contains(HasSubstr("/version-2/log.")));
  EXPECT_THAT(filesWith("swordfish"), ElementsAre(testing::EndsWith(".log")));
}

TEST(ClusterVerbs, DeactivatePausesAndActivateResumes) {
  const TestCluster cluster;
  const Copy copy{cluster};
  cluster.require(copy.submit());
  const std::vector<int> pids = cluster.workerPids("copy");
  ASSERT_THAT(pids, SizeIs(2));
  ASSERT_TRUE(copy.flows());

  cluster.require({"deactivate", "copy"});
  EXPECT_EQ(cluster.status("copy"), "INACTIVE");
  const Json emitted = cluster.describe("copy").at("counts").at("emitted");
  ASSERT_TRUE(eventually([&] { return cluster.describe("copy").at("counts").at("acked") == emitted; }));
  cluster.require({"deactivate", "copy"});
  EXPECT_EQ(copy.output().size(), emitted.get<std::size_t>());

  cluster.require({"activate", "copy"});
  EXPECT_EQ(cluster.status("copy"), "ACTIVE");
  EXPECT_EQ(cluster.workerPids("copy"), pids);
  EXPECT_EQ(copy.finish(), Copy::eachOnce());
}

TEST(ClusterVerbs, RebalanceGoesUpAndDownWithoutDuplicates) {
  const TestCluster cluster;
  const Copy copy{cluster};
  cluster.require(copy.submit());
  EXPECT_THAT(executorsOf(cluster.describe("copy"), "write"), ElementsAre(2));
  ASSERT_TRUE(copy.flows());

  // It would outlast the test if -w were more than a limit.
  cluster.require({"rebalance", "copy", "-n", "4", "-e", "pace=5", "-e", "lines=3", "-e", "write=2", "-w", "3600"});
  const Json wide = cluster.describe("copy");
  EXPECT_EQ(wide.at("status"), "ACTIVE");
  EXPECT_THAT(cluster.workerPids("copy"), testing::AllOf(SizeIs(4), Each(testing::Truly(isRunning))));
  EXPECT_THAT(executorsOf(wide, "pace"), ElementsAre(1, 1, 1, 1, 1));
  EXPECT_THAT(executorsOf(wide, "write"), ElementsAre(1, 1));
  ASSERT_TRUE(copy.flows());

  const std::vector<int> pids = cluster.workerPids("copy");
  EXPECT_TRUE(refused(cluster.run({"rebalance", "copy", "-e", "write=3"}), 1, "setNumTasks"));
  EXPECT_TRUE(refused(cluster.run({"rebalance", "copy", "-e", "pase=3"}), 1, "did you mean 'pace'?"));
  EXPECT_TRUE(refused(cluster.run({"rebalance", "copy", "-n", "9"}), 1, "slots"));
  EXPECT_EQ(cluster.workerPids("copy"), pids);

  cluster.require({"rebalance", "copy", "-n", "1", "-e", "pace=1", "-e", "lines=1"});
  const Json narrow = cluster.describe("copy");
  EXPECT_THAT(narrow.at("workers"), SizeIs(1));
  EXPECT_THAT(executorsOf(narrow, "pace"), SizeIs(1));
  EXPECT_THAT(executorsOf(narrow, "write"), SizeIs(2));
  EXPECT_EQ(copy.finish(), Copy::eachOnce());
}

TEST(ClusterVerbs, ReplaceKeepsProgressAndABadReplacementChangesNothing) {
  const TestCluster cluster;
  const Copy copy{cluster};
  cluster.require(copy.submit({"--replace"}, " old"));
  ASSERT_TRUE(copy.flows());

  const std::vector<int> pids = cluster.workerPids("copy");
  EXPECT_TRUE(refused(cluster.run(submission("copy", {"copy"}, {"--replace"})), 1, "more arguments"));
  EXPECT_EQ(cluster.run(submission("copy", {"abort"}, {"--replace"})).status, 1);
  EXPECT_EQ(cluster.status("copy"), "ACTIVE");
  EXPECT_EQ(cluster.workerPids("copy"), pids);

  cluster.require(copy.submit({"--replace"}, " new"));
  const std::size_t atSwap = copy.output().size();
  EXPECT_EQ(copy.finish(), Copy::eachOnce());
  const Words lines = copy.output();
  EXPECT_THAT(lines.front(), testing::EndsWith(" old"));
  EXPECT_TRUE(
      std::ranges::all_of(std::span{lines}.subspan(atSwap), [](const auto& line) { return line.ends_with(" new"); }));
}

TEST(ClusterVerbs, KillLeavesNoProcessAndForgetsProgress) {
  const TestCluster cluster;
  const Copy copy{cluster};
  Process follower{bora(copy.submit({"--wait"})), cluster.options()};
  follower.awaitErr("is ACTIVE");
  ASSERT_TRUE(copy.flows());
  cluster.require({"rebalance", "copy"});  // so that progress has been saved
  const std::vector<int> pids = cluster.workerPids("copy");
  ASSERT_THAT(pids, SizeIs(2));

  cluster.require({"kill", "copy"});
  EXPECT_THAT(pids, Each(Not(testing::Truly(isRunning))));
  EXPECT_EQ(cluster.json({"list"}), Json::array());
  const ProcessResult followed = follower.wait();
  EXPECT_EQ(followed.status, 1);
  EXPECT_THAT(followed.err, HasSubstr("'copy' was killed"));

  cluster.folder().write("out", "");
  cluster.require(copy.submit());
  EXPECT_EQ(copy.finish(), Copy::eachOnce());
}

TEST(ClusterVerbs, ErrorsShowASegfaultAndLogsFollowTheRestartedWorker) {
  const TestCluster cluster{1};
  cluster.require(puppet(cluster, "frail"));
  EXPECT_EQ(cluster.json({"errors", "frail"}), Json::array());
  Process follower{bora({"logs", "frail", "-f"}), cluster.options()};
  follower.awaitOut("frail says nothing\n");

  order(cluster, "crash");
  Json errors;
  ASSERT_TRUE(eventually([&] { return !(errors = cluster.json({"errors", "frail"})).empty(); }));
  EXPECT_EQ(errors[0].at("component"), "puppet");
  EXPECT_EQ(errors[0].at("signal"), "SIGSEGV");
  EXPECT_THAT(errors[0].at("stack").dump(), HasSubstr("topology.so"));
  EXPECT_THAT(cluster.require({"errors", "frail"}).out, testing::ContainsRegex("component 'puppet'.*SIGSEGV.*\n    "));

  order(cluster, "speak");
  follower.awaitOut("spoken");
  cluster.require({"kill", "frail", "-w", "0"});
  const ProcessResult followed = follower.wait();
  EXPECT_EQ(followed.status, 0);
  EXPECT_THAT(linesOf(followed.out), Contains("frail says nothing").Times(2));
}

TEST(ClusterRun, AnEndThatGoesWrongFailsTheTopologyAndStoresNoEnvironmentValue) {
  const auto problemAfter = [](std::initializer_list<const char*> orders) {
    const TestCluster cluster{1, {"BORA_TEST_WORD=swordfish"}};
    cluster.require(puppet(cluster, "doomed", {"-c", "greeting=${env:BORA_TEST_WORD}"}));
    for (const char* next : orders) order(cluster, next);
    EXPECT_TRUE(eventually([&] { return cluster.describe("doomed").at("status") == "FAILED"; }));
    return cluster.describe("doomed").at("problem").dump();
  };
  EXPECT_THAT(problemAfter({"crash at the end", "end"}), HasSubstr("died while its bolts were finishing"));
  EXPECT_THAT(problemAfter({"end"}), HasSubstr("a bad end, with ${env:BORA_TEST_WORD}"));
}

TEST(ClusterVerbs, UsersTextIsSafeOnATerminalAndWholeInAPipe) {
  const TestCluster cluster{1};
  Process follower{bora(puppet(cluster, "loud", {"--wait"})), cluster.options()};
  follower.awaitErr("is ACTIVE");
  order(cluster, "speak");
  order(cluster, "complain");
  follower.awaitErr(R"(a complaint \x1b[31m\xff)");
  ASSERT_TRUE(eventually(
      [&] { return cluster.require({"logs", "loud"}).out.find("\nspoken \x1b[31m\xff\n") != std::string::npos; }));

  ProcessOptions terminal = cluster.options();
  terminal.outOnTerminal = true;
  EXPECT_THAT(runProcess(bora({"logs", "loud"}), terminal).err, HasSubstr(R"( | spoken \x1b[31m\xff)"));
  EXPECT_THAT(runProcess(bora({"errors", "loud"}), terminal).err, HasSubstr(R"(a complaint \x1b[31m\xff)"));
  EXPECT_THAT(cluster.require({"logs", "loud", "--prefix"}).out, testing::ContainsRegex("127.0.0.1:[0-9]+ \\| spoken"));
  EXPECT_THAT(cluster.json({"logs", "loud"}).dump(), HasSubstr("spoken \\u001b[31m\uFFFD"));
  EXPECT_EQ(cluster.json({"errors", "loud"}).at(0).at("component"), "puppet");

  order(cluster, "end");
  const ProcessResult followed = follower.wait();
  EXPECT_EQ(followed.status, 1);
  EXPECT_THAT(linesOf(followed.err).back(), testing::AllOf(HasSubstr("'loud' failed: "), HasSubstr("a bad end")));
  EXPECT_THAT(cluster.describe("loud").at("problem").dump(), HasSubstr("a bad end"));
}

}  // namespace
}  // namespace bora::test
