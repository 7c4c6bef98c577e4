// Real workers that die, hang, fork and talk, under a real supervisor that dies too.
#include <random>

#include "coordination/json.hpp"
#include "tests/supervisor/unruly_cluster.hpp"
#include "worker/cluster/log_folder.hpp"

namespace bora::test {
namespace {

namespace fs = std::filesystem;
using testing::Each;
using testing::HasSubstr;
using testing::Not;
using testing::Truly;
using Supervision = UnrulyCluster;

const auto kAllGone = Each(Not(Truly(isRunning)));

/// The pids of the workers whose launch file is under `home`.
std::vector<int> workersUnder(const fs::path& home) {
  const std::string words = std::string{"worker"} + '\0' + home.native();
  std::vector<int> pids;
  for (const auto& entry : fs::directory_iterator{"/proc"}) {
    std::string command;
    std::getline(std::ifstream{entry.path() / "cmdline"}, command);
    if (command.find(words) != std::string::npos) pids.push_back(std::stoi(entry.path().filename()));
  }
  return pids;
}

TEST_F(Supervision, ARestartedSupervisorAdoptsItsWorker) {
  const int worker = submit();
  for (const int signal : {SIGKILL, SIGTERM}) {
    endDaemon("supervisor-1", signal);
    EXPECT_TRUE(isRunning(worker));
    up();
    EXPECT_THAT(workersUnder(cluster.home()), testing::ElementsAre(worker));
  }
  const std::vector<int> children = breed();
  end(worker);
  awaitStart(2);
  EXPECT_THAT(children, kAllGone);
  awaitError("status is unknown");
}

TEST_F(Supervision, ASupervisorKilledAsItRestartsAWorkerLeavesNoOrphanAndNoTwin) {
  int worker = submit();
  std::mt19937 random{13};
  for (int round = 0; round < 6; ++round) {
    const int supervisor = daemon("supervisor-1").at("pid");
    ::kill(worker, SIGKILL);
    // Not a wait: it picks the line at which the supervisor dies.
    std::this_thread::sleep_for(std::chrono::microseconds{random() % 20'000});
    end(supervisor);
    ASSERT_TRUE(eventually([&] { return daemon("supervisor-1").at("pid").is_null(); }));
    up();
    ASSERT_TRUE(eventually([&] { return starts().back().pid != worker; }));
    worker = starts().back().pid;
    EXPECT_THAT(workersUnder(cluster.home()), testing::ElementsAre(worker));
    // Once more, so that the next round's worker is the supervisor's own child.
    end(worker);
    ASSERT_TRUE(eventually([&] { return starts().back().pid != worker; }));
    worker = starts().back().pid;
  }
  cluster.require({"kill", "unruly"});
  EXPECT_THAT(workersUnder(cluster.home()), testing::IsEmpty());
}

TEST_F(Supervision, ADeadWorkersDescendantsAreGoneBeforeItsSuccessorStarts) {
  const int first = submit();
  std::vector<int> children = breed();
  end(first);
  const int second = awaitStart(2);
  EXPECT_THAT(children, kAllGone);
  EXPECT_EQ(awaitError("killed by SIGKILL").at("signal"), "SIGKILL");

  children = breed();
  endDaemon("supervisor-1");
  end(second);
  up();
  awaitStart(3);
  EXPECT_THAT(children, kAllGone);
}

TEST_F(Supervision, AWorkerIsRestartedAndAdoptedWithoutZooKeeper) {
  const int first = submit();
  cluster.require({"deactivate", "unruly"});
  const fs::path launch = fs::directory_iterator{supervisorFolder() / "slots"} -> path() / "launch.json";
  ASSERT_TRUE(eventually([&] { return !internal::fromJson<internal::Launch>(readFile(launch)).topology.active; }));
  endDaemon("zookeeper");
  end(first);
  const int second = awaitStart(2);

  endDaemon("supervisor-1");
  Process supervisor{bora({"supervisor", "--config", daemon("supervisor-1").at("config")}), cluster.options()};
  supervisor.awaitErr("listens on");
  EXPECT_TRUE(isRunning(second));
  end(second);
  const int third = awaitStart(3);
  up();
  EXPECT_THAT(workersUnder(cluster.home()), testing::ElementsAre(third));
  cluster.require({"cluster", "down"});
  EXPECT_EQ(supervisor.wait().status, 0);
}

TEST_F(Supervision, AFullDiskThatStopsZooKeeperKeepsNoWorkerDownAndNoWorkFolder) {
  submit();
  const fs::path slot = fs::directory_iterator{supervisorFolder() / "slots"} -> path();
  const auto launch = [&] { return internal::fromJson<internal::Launch>(readFile(slot / "launch.json")); };
  ASSERT_TRUE(eventually([&] { return launch().topology.hasStarted; }));
  endDaemon("zookeeper");
  fs::create_symlink("/dev/full", internal::LogFolder{launch().logFolder}.errorFile());
  fs::create_symlink("/dev/full", slot / "launch.json.new");
  const fs::path leftover = slot / "work/leftover";
  const auto comesToBeRemoved = [&] {
    return eventually([&] { return !fs::exists(leftover) && fs::is_empty(supervisorFolder() / "trash"); });
  };

  ASSERT_TRUE(fs::create_directory(leftover));
  order("segfault");
  const int second = awaitStart(2);
  EXPECT_TRUE(comesToBeRemoved());

  // A new supervisor finds a crash that it cannot record, and then a worker that went down with the machine.
  endDaemon("supervisor-1");
  order("segfault");
  ASSERT_TRUE(eventually([&] { return !isRunning(second); }));
  for (int start = 0; start < 2; ++start) {
    ASSERT_TRUE(fs::create_directories(leftover));
    Process supervisor{bora({"supervisor", "--config", daemon("supervisor-1").at("config")}), cluster.options()};
    supervisor.awaitErr("listens on");
    EXPECT_TRUE(comesToBeRemoved());
    EXPECT_FALSE(fs::exists(slot / "process"));
    supervisor.signal(SIGTERM);
    EXPECT_EQ(supervisor.wait().status, 0);
  }
}

TEST_F(Supervision, AQuietTopologyKeepsItsLogsWhenItsMachineStartsBeforeZooKeeper) {
  const int worker = submit();
  endDaemon("supervisor-1");
  endDaemon("zookeeper");
  end(worker);
  ASSERT_TRUE(fs::remove(fs::directory_iterator(supervisorFolder() / "slots")->path() / "process"));
  const fs::path logs = supervisorFolder() / "logs";
  const fs::path running = fs::directory_iterator(logs)->path();
  const fs::path ended = logs / std::string(32, 'e');
  fs::copy(running, ended, fs::copy_options::recursive);
  for (const auto& entry : fs::recursive_directory_iterator{logs}) {
    fs::last_write_time(entry, fs::file_time_type::clock::now() - std::chrono::days{8});
  }

  Process supervisor{bora({"supervisor", "--config", daemon("supervisor-1").at("config")}), cluster.options()};
  EXPECT_TRUE(eventually([&] { return !fs::exists(ended); }));
  supervisor.signal(SIGTERM);
  EXPECT_EQ(supervisor.wait().status, 0);
  EXPECT_TRUE(fs::exists(running));
}

TEST_F(Supervision, ReplacingSpeaksOfGoalsOnlyIfOneWasChanged) {
  submit();
  cluster.require({"log-level", "unruly", "-l", "ROOT=warn"});
  const Words replace{"submit", library(), "--name", "unruly", "--replace", "--", cluster.folder().path()};
  EXPECT_THAT(cluster.require(replace).err, Not(HasSubstr("goal")));
}

TEST_F(Supervision, AWorkerThatKeepsDyingAtOnceIsRestartedEverMoreSlowly) {
  const int first = submit();
  const fs::path doom = cluster.folder().write("doomed", "");
  end(first);
  awaitStart(8);
  fs::remove(doom);
  // The sixth short life in a row earns more than this. Lives that a busy machine made long leave such gaps too.
  const std::vector<Start> all = starts();
  std::int64_t longestGap = 0;
  for (std::size_t next = 2; next < all.size(); ++next) {
    longestGap = std::max(longestGap, all[next].milliseconds - all[next - 1].milliseconds);
  }
  EXPECT_GE(longestGap, 800);
  awaitError("status 7");
}

TEST_F(Supervision, AFrozenWorkerIsReplaced) {
  configureSupervisor("supervisor.worker.timeout.secs: 2");
  const int first = submit();
  ASSERT_TRUE(eventually([&] {  // until the supervisor has a sign of life to count from
    return std::ranges::any_of(fs::directory_iterator{supervisorFolder() / "slots"}, [](const auto& slot) {
      return fs::last_write_time(slot.path() / "alive") > fs::file_time_type::clock::now() - std::chrono::hours{1};
    });
  }));
  ::kill(first, SIGSTOP);
  awaitStart(2);
  EXPECT_FALSE(isRunning(first));
  awaitError("no sign of life");
}

TEST_F(Supervision, KillEndsAFrozenWorkerWithItsDescendantsAndRemovesTheCode) {
  configureSupervisor("supervisor.worker.shutdown.sleep.secs: 1");
  const int worker = submit();
  const std::vector<int> children = breed();
  EXPECT_FALSE(fs::is_empty(supervisorFolder() / "code"));
  ::kill(worker, SIGSTOP);
  cluster.require({"kill", "unruly", "-w", "0"});
  EXPECT_FALSE(isRunning(worker));
  EXPECT_THAT(children, kAllGone);
  for (const char* folder : {"code", "bundles", "trash"}) {
    EXPECT_TRUE(eventually([&] { return fs::is_empty(supervisorFolder() / folder); })) << folder;
  }
}

TEST_F(Supervision, CrashesAreRecordedWithTheirComponentAndAReadableStack) {
  submit();
  std::size_t started = 1;
  const auto crash = [&](const std::string& how) {
    order(how);
    awaitStart(++started);
    const Json error = cluster.json({"errors", "unruly"}).back();
    EXPECT_EQ(error.at("component"), "unruly");
    return error;
  };
  const Json segfault = crash("segfault");
  EXPECT_EQ(segfault.at("signal"), "SIGSEGV");
  EXPECT_THAT(segfault.at("stack").at(0).get<std::string>(), HasSubstr("writeToNowhere() (topology.so+0x"));
  EXPECT_THAT(segfault.at("stack").at(1).get<std::string>(), HasSubstr("Unruly::tick()"));

  const Json overflow = crash("overflow");
  EXPECT_EQ(overflow.at("signal"), "SIGSEGV");
  EXPECT_THAT(overflow.at("stack").back().get<std::string>(), HasSubstr("recurseDeeply"));

  const Json terminate = crash("terminate");
  EXPECT_EQ(terminate.at("signal"), "SIGABRT");
  EXPECT_THAT(terminate.at("message").get<std::string>(), HasSubstr("out of cheese"));
  EXPECT_EQ(cluster.json({"errors", "unruly"}).size(), 3);
}

TEST_F(Supervision, AFloodOfErrorsIsThinnedOut) {
  submit();
  order("nag");
  awaitError("complaint 1");
  end(starts().back().pid, SIGTERM);
  EXPECT_LT(cluster.json({"errors", "unruly"}).size(), 100);
}

TEST_F(Supervision, AFollowerOfTheLogLosesNoLineToRotation) {
  configureSupervisor("supervisor.log.max.bytes: 4096");
  submit();
  Process follower{bora({"logs", "unruly", "-f"}), cluster.options()};
  follower.awaitOut("starts at");
  order("chatter");
  follower.awaitOut("line 5000\n");
  follower.signal(SIGTERM);

  int expected = 0;
  for (const std::string& line : linesOf(follower.wait().out)) {
    const std::size_t at = line.find("line ");
    if (at == std::string::npos || expected > 5'000) continue;
    ASSERT_EQ(line.substr(at), "line " + std::to_string(expected++));
  }
  EXPECT_GT(expected, 5'000);
  cluster.require({"kill", "unruly"});
  const internal::LogFolder logs{fs::directory_iterator{*fs::directory_iterator{supervisorFolder() / "logs"}}
                                 -> path()};
  EXPECT_LE(logs.openLogs().size(), internal::LogFolder::kRotatedLogsKept + 1);
  EXPECT_GT(logs.openLogs().front().number, 1);
}

TEST_F(Supervision, CodeThatCannotBeFetchedIsReportedAndTriedAgain) {
  const int worker = submit();
  const std::string hash = fs::directory_iterator{supervisorFolder() / "code"} -> path().filename();
  fs::recursive_directory_iterator bundle{cluster.home() / "data"};
  while (bundle != fs::end(bundle) && bundle->path().stem() != hash) ++bundle;
  ASSERT_NE(bundle, fs::recursive_directory_iterator{});
  const fs::path name = bundle->path().lexically_relative(cluster.folder().path());
  const std::string content = readFile(bundle->path());

  cluster.folder().write(name, std::string(content.size(), 'x'));
  fs::rename(supervisorFolder() / "code" / hash, cluster.file("lost"));
  end(worker);
  awaitError("cannot fetch");
  EXPECT_EQ(starts().size(), 1);
  cluster.folder().write(name, content);
  awaitStart(2);
}

TEST_F(Supervision, DownLeavesNothingEvenOfADeadSupervisorAndUpResumes) {
  std::vector<int> pids{submit()};
  std::ranges::copy(breed(), std::back_inserter(pids));
  order("deafen");
  for (const char* name : {"zookeeper", "nimbus", "supervisor-1"}) pids.push_back(daemon(name).at("pid"));
  endDaemon("supervisor-1");

  cluster.require({"cluster", "down"});
  EXPECT_THAT(pids, kAllGone);
  EXPECT_THAT(cluster.require({"cluster", "down"}).err, HasSubstr("nothing was running"));
  up();
  EXPECT_TRUE(isRunning(awaitStart(2)));
}

}  // namespace
}  // namespace bora::test
