// The server as `bora run --ui` and `bora nimbus` have it.
#include <csignal>

#include "tests/cluster/test_cluster.hpp"
#include "tests/web/client.hpp"
#include "transport/secret.hpp"
#include "web/server.hpp"

namespace bora::test {
namespace {

using testing::HasSubstr;
using testing::Not;

/// The word that follows `lead` in a file, once its line is complete.
std::string wordAfter(const std::filesystem::path& file, const std::string& lead) {
  std::string text;
  const auto isThere = [&] {
    text = readFile(file);
    return text.find('\n', text.find(lead)) != std::string::npos;
  };
  if (!eventually(isThere)) throw std::runtime_error{"no '" + lead + "' in: " + text};
  text.erase(0, text.find(lead) + lead.size());
  return text.substr(0, text.find_first_of(" \n"));
}

/// So that standard error can be read while it runs.
Words withErrorsTo(const std::filesystem::path& file, Words command) {
  command.insert(command.begin(), {"sh", "-c", R"(exec "$@" 2>"$0")", file});
  return command;
}

class RunWithUi : public testing::Test {
 protected:
  void start(const Words& command, const std::string& topologyName) {
    process.emplace(withErrorsTo(errors, command));
    const std::string link = wordAfter(errors, "the web UI is at ");
    url = link.substr(0, link.find("/#token="));
    token = link.substr(link.find('=') + 1);
    name = topologyName;
  }

  [[nodiscard]] Json get(const std::string& route = "") const {
    const Answer answer = fetch(url + "/api/bora/v1/topologies/" + name + route, token);
    if (answer.status != 200) throw std::runtime_error{answer.head + answer.body};
    return Json::parse(answer.body);
  }

  [[nodiscard]] Answer post(const std::string& action, const std::string& body = "") const {
    return fetch(url + "/api/v1/topology/" + name + '/' + action, token, {"-d", body});
  }

  [[nodiscard]] bool becomes(const std::string& status) const {
    return eventually([&] { return get().at("status") == status; });
  }

  [[nodiscard]] std::int64_t total(const std::string& component, const std::string& count) const {
    const Json view = get();
    for (const Json& each : view.at("components")) {
      if (each.at("id") == component) return each.at("totals").at(count);
    }
    return 0;
  }

  TempDir folder;
  const std::filesystem::path errors = folder.write("errors", "");
  std::optional<Process> process;
  std::string url;
  std::string token;
  std::string name;
};

TEST_F(RunWithUi, ShowsTheTrueCountsOfAFinishedRunUntilItIsInterrupted) {
  constexpr int kLines = 20'000;
  const std::string file = folder.write("text", sampleText(kLines));
  const WordCounts truth = countsByCoreutils(file);
  std::int64_t words = 0;
  for (const auto& [word, count] : truth) words += count;

  start(bora({"run", "word_count", "--ui", "--", file}), "word_count");
  ASSERT_TRUE(becomes("FINISHED"));
  EXPECT_EQ(total("lines", "emitted"), kLines);
  EXPECT_EQ(total("lines", "acked"), kLines);
  EXPECT_EQ(total("split", "emitted"), words);
  EXPECT_EQ(total("count", "executed"), words);
  EXPECT_EQ(total("print", "executed"), std::ssize(truth));
  EXPECT_TRUE(eventually([&] { return get().at("flow").at("rates").at("emitted") == 0; }));
  EXPECT_EQ(get().at("isStale"), false);
  EXPECT_THAT(fetch(url + "/metrics", token).body, HasSubstr("word_count"));
  EXPECT_EQ(fetch(url + "/metrics").status, 401);
  EXPECT_EQ(post("activate").status, 400);

  process->signal(SIGINT);
  const ProcessResult result = process->wait();
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(countsIn(result.out), truth);
  EXPECT_THAT(readFile(errors), HasSubstr("bora: finished in"));
}

TEST_F(RunWithUi, ServesTheFilesThatWereCompiledIn) {
  start(scenario("finite", {"--ui"}), "scenarios");
  EXPECT_EQ(fetch(url + "/").body, readFile(paths().source + "/web/ui/index.html"));
  EXPECT_THAT(fetch(url + "/vendor/dygraph.min.js").body, HasSubstr("Dygraph"));
  EXPECT_THAT(fetch(url + "/vendor/dygraph.css").head, HasSubstr("text/css"));
  EXPECT_THAT(fetch(url + "/vendor/dagre.min.js").head, HasSubstr("text/javascript"));
  EXPECT_EQ(fetch(url + "/tsconfig.json").status, 404);
}

TEST_F(RunWithUi, IsPausedResumedAndKilled) {
  start(scenario("endless", {"--ui-port", "0", "-c", "topology.name=mine"}), "mine");
  EXPECT_EQ(post("deactivate").status, 200);
  ASSERT_TRUE(becomes("INACTIVE"));
  ASSERT_TRUE(eventually([&] { return get().at("flow").at("rates").at("emitted") == 0; }));
  const std::int64_t paused = total("numbers", "emitted");
  EXPECT_EQ(post("activate").status, 200);
  EXPECT_TRUE(eventually([&] { return total("numbers", "emitted") > paused; }));
  EXPECT_EQ(post("rebalance/0").status, 400);
  EXPECT_EQ(post("kill/0").status, 200);
  EXPECT_EQ(process->wait().status, 0);
  EXPECT_THAT(readFile(errors), HasSubstr("bora: drained in"));
}

TEST_F(RunWithUi, ShowsTuplesErrorsAndLogs) {
  start(scenario("throw", {"--ui", "-c", "topology.guarantee=at-most-once"}), "scenarios");
  Json page;
  ASSERT_TRUE(eventually([&] {
    process->write("<b>\n");
    return !(page = get("/peek?component=lines")).at("items").empty();
  }));
  EXPECT_EQ(page["items"][0].at("json"), R"({"line":"<b>"})");
  EXPECT_GE(fetch(url + "/api/bora/v1/topologies/scenarios/peek?component=none", token).status, 400);

  ASSERT_TRUE(eventually([&] { return !(page = get("/errors")).at("items").empty(); }));
  EXPECT_EQ(page["items"][0].at("component"), "action");
  EXPECT_THAT(get("/logs?cursor=nonsense").dump(), HasSubstr("error action: "));

  EXPECT_EQ(post("logconfig", R"({"namedLoggerLevels": {"action": {"target_level": "OFF", "timeout": 0}}})").status,
            200);
  EXPECT_THAT(fetch(url + "/api/v1/topology/scenarios/logconfig", token).body, HasSubstr("OFF"));
  const std::string cursor = get("/logs").at("cursor");
  const std::size_t known = get("/errors").at("items").size();
  ASSERT_TRUE(eventually([&] {
    process->write("more\n");
    return get("/errors").at("items").size() > known;
  }));
  EXPECT_THAT(get("/logs?cursor=" + cursor).at("items"), testing::IsEmpty());
}

TEST_F(RunWithUi, HidesValuesFromTheEnvironment) {
  Words command = scenario("throw", {"--ui", "-c", "topology.guarantee=at-most-once", "-c", "key=${env:HUSH}"});
  command.insert(command.begin(), {"env", "HUSH=no good"});  // what the bolt throws
  start(command, "scenarios");
  ASSERT_TRUE(eventually([&] {
    process->write("line\n");
    return !get("/errors").at("items").empty();
  }));
  for (const char* const route : {"/errors", "/logs"}) {
    EXPECT_THAT(get(route).dump(), testing::AllOf(HasSubstr("${env:HUSH}"), Not(HasSubstr("no good"))));
  }
}

TEST_F(RunWithUi, ShowsAFailureUntilItIsInterruptedEvenIfATaskIsStuck) {
  start(scenario("fail-while-stuck", {"--ui"}), "scenarios");
  ASSERT_TRUE(becomes("FAILED"));
  EXPECT_THAT(get().at("problem").get<std::string>(), HasSubstr("'wrong'"));
  ASSERT_TRUE(eventually([&] { return readFile(errors).find("stays up") != std::string::npos; }));
  EXPECT_THAT(readFile(errors), HasSubstr("'wrong'"));
  process->signal(SIGINT);
  EXPECT_EQ(process->wait().status, 1);
  EXPECT_THAT(linesOf(readFile(errors)).back(), HasSubstr("'wrong'"));
}

TEST_F(RunWithUi, CountsEachAttemptOnceAcrossRollbacks) {
  // The pauses between attempts outlast the UI's own, so it also looks while there is no worker.
  Words command = scenario("throw-at-file",
                           {"--ui", "-c", "topology.guarantee=exactly-once", "-c", "topology.max.replays=2", "-c",
                            "topology.replay.backoff.millis=600", "-c", "topology.state.checkpoint.interval.ms=600000",
                            "-c", "state.dir=" + (folder.path() / "state").native()});
  command.push_back(folder.write("text", "one line\n"));
  start(command, "scenarios");
  ASSERT_TRUE(becomes("FAILED"));
  EXPECT_TRUE(eventually([&] { return get().at("checkpoints").at("rollbacks") == 2; })) << get().dump();
  EXPECT_TRUE(eventually([&] { return total("lines", "emitted") == 3; })) << get().dump();
  EXPECT_THAT(get("/errors").dump(), HasSubstr("rolling back"));
  EXPECT_EQ(post("kill/0").status, 200);
  EXPECT_EQ(process->wait().status, 1);
}

TEST_F(RunWithUi, RunsNothingWithABadPort) {
  for (const char* port : {"65536", "http", "80x"}) {
    EXPECT_TRUE(refused(runProcess(scenario("endless-print", {"--ui-port", port})), 2, "from 0 to 65535"));
  }
  const internal::HttpServer other{{.tokens = {}}, {}};
  const ProcessResult result =
      runProcess(scenario("endless-print", {"--ui-port", std::to_string(portOf(other.url()))}));
  EXPECT_TRUE(refused(result, 1, "in use"));
  EXPECT_EQ(result.out, "");
}

TEST(NimbusWithUi, ServesWithTheSecretsTokensAndOutlivesATakenPortButNotBadTls) {
  const TestCluster cluster{1};
  const auto tokens = internal::HttpTokens::of(internal::Secret::load(cluster.home() / "secret"));
  const std::string port = std::to_string(cluster.config().ui.port);
  const std::string url = "http://127.0.0.1:" + port;
  const ProcessResult up = cluster.require({"cluster", "up"});
  ASSERT_THAT(up.err, HasSubstr(url));
  EXPECT_THAT(up.err, Not(HasSubstr(tokens.admin)));
  const std::string overview = "/api/bora/v1/overview";
  EXPECT_EQ(Json::parse(fetch(url + overview, tokens.admin).body).at("isAdmin"), true);
  EXPECT_EQ(Json::parse(fetch(url + overview, tokens.readOnly).body).at("isAdmin"), false);
  EXPECT_EQ(fetch(url + overview).status, 401);

  const auto nimbus = [&](const std::string& name, const std::string& lines) {
    return bora({"nimbus", "--config", cluster.writeConfig(name, "nimbus.thrift.port: 0\n" + lines)});
  };
  Process crowded{nimbus("crowded", "ui.port: " + port), cluster.options()};
  crowded.awaitErr("cannot serve the web UI at 127.0.0.1:" + port);
  crowded.awaitErr("listening at");

  const std::string tls = "ui.https.certificate: own.crt\nui.https.key: own.key\n";
  EXPECT_TRUE(refused(runProcess(nimbus("bad", tls), cluster.options()), 1, "ui.https.certificate"));
  makeCertificate(cluster.folder(), "own");
  const std::filesystem::path log = cluster.folder().write("log", "");
  Process secure{withErrorsTo(log, nimbus("secure", tls + "ui.allowed.hosts: [bora.example]")), cluster.options()};
  const Answer answer = fetch(wordAfter(log, "serving at ") + overview, tokens.admin,
                              {"--cacert", cluster.file("own.crt"), "-H", "Host: bora.example"});
  EXPECT_EQ(Json::parse(answer.body).at("leads"), false);
  secure.signal(SIGTERM);
  EXPECT_EQ(secure.wait().status, 0);
}

}  // namespace
}  // namespace bora::test
