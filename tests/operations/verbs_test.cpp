// `bora top`, `peek`, `log-level` and `ui`, against a real cluster.
#include <set>

#include "cli/nimbus_client.hpp"
#include "tests/operations/observed.hpp"

namespace bora::test {
namespace {

using testing::ContainsRegex;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

const std::string kTakesScreen = "\033[?1049h\033[?25l";
const std::string kGivesItBack = "\033[?25h\033[?1049l";
const Words kTop{"top", "it", "--interval", "0.1"};

ProcessOptions onTerminal(const TestCluster& cluster) {
  ProcessOptions options = cluster.options();
  options.environment.emplace_back("TERM=xterm");
  options.outOnTerminal = options.errOnTerminal = true;
  options.terminalColumns = 60;
  return options;
}

TEST(Top, PrintsOnceInAPipe) {
  const ObservedCluster cluster;
  std::string table;
  EXPECT_TRUE(eventually([&] {
    table = cluster.require({"top", "it"}).out;
    return table.find("Bottleneck: 'slow'") != std::string::npos;
  })) << table;
  EXPECT_THAT(table, ContainsRegex("\nslow \\* +2 +[1-9]"));
  EXPECT_THAT(table, ContainsRegex("\n127.0.0.1:[0-9]+ +[0-9]+% +[.0-9]+MiB +active"));
  EXPECT_THAT(table, Not(HasSubstr("\033")));
  const Json slow = cluster.json({"top", "it"}).at("components").at(1);
  EXPECT_EQ(slow.at("executor_count"), 2);
  EXPECT_EQ(slow.at("totals").at("timed_out"), 0);
  EXPECT_THAT(slow.dump(), Not(ContainsRegex("[A-Z][a-z]*\":")));
  EXPECT_TRUE(refused(cluster.run({"top", "other"}), 3, "'other'"));

  const ProcessResult once = runProcess(bora({"top", "it", "--once"}), onTerminal(cluster));
  EXPECT_THAT(once.err, testing::AllOf(HasSubstr("COMPONENT"), Not(HasSubstr("\033"))));
  for (const std::string& line : linesOf(once.err)) EXPECT_LE(line.size(), 60 + std::string_view{"\r"}.size());
}

TEST(Top, GivesTheTerminalBackHoweverItEnds) {
  const ObservedCluster cluster;
  for (const auto& [signal, status] : {std::pair{SIGINT, 0}, {SIGTERM, 0}, {SIGHUP, -SIGHUP}}) {
    Process top{bora(kTop), onTerminal(cluster)};
    top.awaitErr("COMPONENT");
    top.signal(signal);
    const ProcessResult result = top.wait();
    EXPECT_EQ(result.status, status);
    EXPECT_THAT(result.err, testing::AllOf(testing::StartsWith(kTakesScreen), EndsWith(kGivesItBack)));
  }

  Process top{bora(kTop), onTerminal(cluster)};
  top.awaitErr("Bottleneck: 'slow'");
  {
    const Frozen nimbus{cluster.daemonPids("nimbus").at(0)};
    top.awaitErr("STALE: these figures are");
  }
  cluster.require({"kill", "it", "-w", "0"});
  const ProcessResult result = top.wait();
  EXPECT_EQ(result.status, 3);
  EXPECT_THAT(result.err, HasSubstr(kGivesItBack + "bora: "));
}

TEST(Top, FollowsANewLeaderThatServesNoUi) {
  const ObservedCluster cluster;
  // Its UI's port is the leader's, so it has none.
  const std::string file = cluster.writeConfig(
      "standby", "nimbus.thrift.port: 0\nui.port: " + std::to_string(cluster.config().ui.port) + '\n');
  const Process standby{bora({"nimbus", "--config", file}), cluster.options()};
  const internal::ClusterConfig config = cluster.config();
  cli::NimbusClient nimbus{config, internal::Secret::load(config.secretFile)};
  ASSERT_TRUE(eventually([&] { return nimbus.cluster().nimbuses.size() == 2; }));
  const std::string client =
      cluster.folder().write("client.yaml", "nimbus.seeds: ['" + nimbus.cluster().nimbuses.at(1).text() + "']\n");

  EXPECT_EQ(cluster.json({"ui", "--config", client}), cluster.json({"ui"}));  // the leader's, whoever is asked first

  Process top{bora(kTop), onTerminal(cluster)};
  top.awaitErr("Bottleneck: 'slow'");
  ::kill(cluster.daemonPids("nimbus").at(0), SIGKILL);
  top.awaitErr("STALE: these figures are");
  cluster.require({"deactivate", "it", "--config", client});
  top.awaitErr("it  INACTIVE");
  EXPECT_TRUE(refused(cluster.run({"ui", "--config", client}), 1, "serves no web UI: cannot serve the web UI at"));
}

TEST(Top, QuitsByAKeyAndLeavesTheKeyboardAsItWas) {
  const ObservedCluster cluster;
  ProcessOptions options = onTerminal(cluster);
  options.environment.push_back("PROGRAM=" + bora({}).front());
  options.environment.emplace_back("SHELL=/bin/sh");
  // script(1) types its input on a terminal of its own.
  Process session{
      {"script", "--quiet", "--command",
       R"sh(before=$(stty -g); "$PROGRAM" top it && [ "$before" = "$(stty -g)" ] && echo restored)sh", "/dev/null"},
      options};
  session.awaitErr("COMPONENT");
  session.write("q");
  session.awaitErr(kGivesItBack + "restored");
}

TEST(Peek, ShowsTuplesOfAllWorkersAsText) {
  const ObservedCluster cluster;
  std::set<int> tasks;
  EXPECT_TRUE(eventually([&] {
    tasks.clear();
    for (const Json& item : cluster.json({"peek", "it", "slow", "--stream", "default", "-n", "4"})) {
      EXPECT_EQ(item.at("tuple").at("text"), "\033[31m\u009b31mred");
      tasks.insert(item.at("task").get<int>());
    }
    return tasks.size() == 2;
  }));

  const std::string plain = cluster.require({"peek", "it", "slow", "-s", "default", "-n", "3"}).out;
  EXPECT_EQ(linesOf(plain).size(), 3);
  EXPECT_THAT(plain, ContainsRegex("Z  task [0-9]  default  .\"number\":[0-9]+,"));
  EXPECT_THAT(plain, Not(testing::AnyOf(HasSubstr("\033"), HasSubstr("\u009b"))));

  const Json large = cluster.json({"peek", "it", "slow", "-s", "large", "-n", "1"}).at(0);
  EXPECT_TRUE(large.at("tuple").is_null());
  EXPECT_THAT(large.at("start").get<std::string>(), testing::StartsWith("{\"text\":\"xxx"));
}

TEST(Peek, SaysWhyItShowsNothing) {
  const ObservedCluster cluster;
  EXPECT_TRUE(refused(cluster.run({"peek", "other", "slow"}), 3, "'other'"));
  EXPECT_TRUE(refused(cluster.run({"peek", "it", "slov"}), 1, "did you mean 'slow'?"));
  EXPECT_TRUE(refused(cluster.run({"peek", "it", "slow", "-s", "lage"}), 1, "did you mean 'large'?"));
  const ProcessResult silent = cluster.require({"peek", "it", "slow", "-s", "silent"});
  EXPECT_EQ(silent.out, "");
  EXPECT_THAT(silent.err, HasSubstr("'slow' has emitted nothing on 'silent'"));
}

TEST(LogLevel, ReachesOneComponentAndOutlivesItsWorker) {
  const ObservedCluster cluster;
  const auto logs = [&] { return cluster.require({"logs", "it"}).out; };
  const auto logsDetail = [&](int pid) {
    return logs().find("detail from " + std::to_string(pid)) != std::string::npos;
  };
  EXPECT_EQ(cluster.json({"log-level", "it"}), Json::array());
  EXPECT_TRUE(refused(cluster.run({"log-level", "it", "-l", "slov=debug"}), 1, "did you mean 'slow'?"));
  EXPECT_TRUE(refused(cluster.run({"log-level", "other"}), 3, "'other'"));
  EXPECT_THAT(logs(), Not(HasSubstr("detail")));

  EXPECT_THAT(cluster.require({"log-level", "it", "-l", "slow=DEBUG"}).out, ContainsRegex("slow +debug +-"));
  const int first = cluster.workerPids("it").at(0);
  ASSERT_TRUE(eventually([&] { return logsDetail(first); }));
  ::kill(first, SIGKILL);
  EXPECT_TRUE(eventually([&] {
    const std::vector<int> pids = cluster.workerPids("it");
    return pids.size() == 2 && std::ranges::count(pids, first) == 0 && std::ranges::all_of(pids, logsDetail);
  }));
  EXPECT_THAT(logs(), Not(HasSubstr("sunk")));

  const Json levels = cluster.json({"log-level", "it", "-r", "slow", "-l", "ROOT=warn:1"});
  ASSERT_EQ(levels.size(), 1);
  EXPECT_EQ(levels[0].at("level"), "warn");
  EXPECT_TRUE(levels[0].at("until").is_string());
  EXPECT_TRUE(eventually([&] { return cluster.json({"log-level", "it"}).empty(); }));
}

TEST(Ui, GivesALinkWhoseTokenOpensTheRoutes) {
  const TestCluster cluster{1};
  const Json admin = cluster.json({"ui"});
  const Json reader = cluster.json({"ui", "--read-only"});
  const std::string url = admin.at("url");
  EXPECT_THAT(url, testing::MatchesRegex("http://127.0.0.1:[0-9]+"));
  EXPECT_EQ(admin.at("link"), url + "/#token=" + admin.at("token").get<std::string>());
  EXPECT_EQ(cluster.require({"ui"}).out, admin.at("link").get<std::string>() + '\n');
  EXPECT_NE(admin.at("token"), reader.at("token"));

  const auto overview = [&](const Json& signIn) {
    return Json::parse(
        runProcess({"curl", "--silent", "--noproxy", "*", "--header",
                    "Authorization: Bearer " + signIn.at("token").get<std::string>(), url + "/api/bora/v1/overview"})
            .out);
  };
  EXPECT_EQ(overview(admin).at("isAdmin"), true);
  EXPECT_EQ(overview(reader).at("isAdmin"), false);
}

}  // namespace
}  // namespace bora::test
