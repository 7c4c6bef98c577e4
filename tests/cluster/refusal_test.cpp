// Bad input, and callers without the secret: each is refused quickly and changes nothing.
#include <csignal>

#include "coordination/cluster_config.hpp"
#include "coordination/session.hpp"
#include "tests/cluster/scenarios.hpp"
#include "transport/sockets.hpp"

namespace bora::test {
namespace {

namespace fs = std::filesystem;
using internal::ClusterConfig;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

bool hasFileEndingIn(const fs::path& folder, std::string_view extension) {
  std::error_code error;
  for (fs::recursive_directory_iterator entry{folder, error}, end; !error && entry != end; entry.increment(error)) {
    if (entry->path().extension() == extension) return true;
  }
  return false;
}

TEST(ClusterUsage, MistakesAreFoundWithoutACluster) {
  const TempDir home;
  const auto run = [&](const Words& words) {
    return runProcess(bora(words), {.environment = {"BORA_HOME=" + home.path().native()}});
  };
  const std::vector<std::pair<Words, std::string>> mistakes{
      {{"submit", "word_count"}, "needs --name NAME"},
      {{"submit", "word_count", "--name", "a", "-c", "topology.worker=2"}, "did you mean 'topology.workers'?"},
      {{"describe"}, "needs NAME"},
      {{"rebalance", "a", "-n", "0"}, "-n takes a whole number from 1"},
      {{"rebalance", "a", "-n", "2x"}, "not '2x'"},
      {{"rebalance", "a", "-e", "count"}, "-e takes COMPONENT=EXECUTORS"},
      {{"rebalance", "a", "-e", "=2"}, "-e takes COMPONENT=EXECUTORS"},
      {{"rebalance", "a", "-e", "count=99999999999"}, "-e takes a whole number"},
      {{"rebalance", "a", "-e", "count=1", "-e", "count=2"}, "names 'count' twice"},
      {{"kill", "a", "-w", "-1"}, "-w takes seconds"},
      {{"kill", "a", "-w", "nan"}, "-w takes seconds"},
  };
  for (const auto& [words, cause] : mistakes) EXPECT_TRUE(refused(run(words), 2, cause)) << cause;

  for (const std::string& name : Words{"../up", "a/b", ".", "a b", "$(true)", "a\n\x1b[0m", "", std::string(65, 'a')}) {
    EXPECT_TRUE(refused(run({"submit", "word_count", "--name", name}), 2, "name")) << name;
    for (const char* verb : {"describe", "activate", "deactivate", "rebalance", "kill", "logs", "errors"}) {
      EXPECT_TRUE(refused(run({verb, name}), 2, "name")) << verb << ' ' << name;
    }
  }
  EXPECT_TRUE(refused(run({"submit", "wordcount", "--name", "a"}), 3, "did you mean 'word_count'?"));
  EXPECT_TRUE(refused(run({"list", "--json"}), 1, "bora cluster up"));
  EXPECT_TRUE(refused(run({"list", "--config", home.path() / "other.yaml"}), 1, "other.yaml"));
  EXPECT_TRUE(fs::is_empty(home.path()));
  EXPECT_THAT(run({"help"}).out, testing::AllOf(HasSubstr("  submit "), testing::Not(HasSubstr("read-graph"))));
}

TEST(ClusterRefusal, BadRequestsChangeNothing) {
  const TestCluster cluster{1};
  cluster.require(puppet(cluster, "first", {"-c", "topology.workers=2"}));
  const std::vector<int> pids = cluster.workerPids("first");

  EXPECT_TRUE(refused(cluster.run(puppet(cluster, "first")), 1, "'first' already exists"));
  EXPECT_TRUE(refused(cluster.run({"submit", "exclamation", "--name", "wide", "-c", "topology.workers=3"}), 1,
                      "too few slots"));
  EXPECT_TRUE(refused(cluster.run(puppet(cluster, "lacking", {"--resource", "absent.txt"})), 1, "absent.txt"));
  fs::resize_file(cluster.folder().write("huge", ""), ClusterConfig{}.maxCodeBytes);
  EXPECT_TRUE(
      refused(cluster.run(puppet(cluster, "huge", {"--resource", "huge"})), 1, "over the limit of 536870912 bytes"));
  EXPECT_TRUE(refused(cluster.run({"submit", "./huge", "--name", "zeros"}), 1, "'./huge'"));
  for (const char* verb : {"describe", "activate", "deactivate", "rebalance", "kill", "logs", "errors"}) {
    EXPECT_TRUE(refused(cluster.run({verb, "frist"}), 3, "did you mean 'first'?")) << verb;
  }

  EXPECT_THAT(cluster.json({"list"}), SizeIs(1));
  EXPECT_EQ(cluster.workerPids("first"), pids);
}

TEST(ClusterRefusal, CodeThatCannotBuildItsTopologyIsNamedAndNeverSent) {
  const TestCluster cluster{1};
  ProcessOptions options = cluster.options();
  fs::create_directory(cluster.file("tmp"));
  options.environment.push_back("TMPDIR=" + cluster.file("tmp"));
  const auto run = [&](const Words& words) { return runProcess(bora(words), options); };

  const ProcessResult crash = run(submission("a", {"abort"}));
  EXPECT_EQ(crash.status, 1);
  EXPECT_EQ(crash.out, "");
  EXPECT_EQ(crash.err, "last words\nbora: '" + clusterTopology("cluster_scenarios") +
                           "' crashed with SIGABRT while building its topology\n");
  EXPECT_TRUE(refused(run(submission("a", {"exit"})), 1, "cluster_scenarios.so' exited with status 0"));
  EXPECT_TRUE(refused(run(submission("a", {})), 1, "cluster_scenarios.so' seems to need more arguments"));
  EXPECT_TRUE(refused(run({"submit", paths().topology("failing_initialiser"), "--name", "a"}), 1,
                      "failing_initialiser.so' failed"));
  const std::string hasty = cluster.writeConfig("hasty", "supervisor.worker.start.timeout.secs: 0.3\n");
  EXPECT_TRUE(refused(run(submission("a", {"hang"}, {"--config", hasty})), 1,
                      "cluster_scenarios.so' has not built its topology after 0.3 s"));

  Process interrupted{bora(submission("a", {"hang"})), options};
  ASSERT_TRUE(eventually([&] { return hasFileEndingIn(cluster.file("tmp"), ".so"); }));
  interrupted.signal(SIGINT);
  EXPECT_EQ(interrupted.wait().status, -SIGINT);

  EXPECT_TRUE(fs::is_empty(cluster.file("tmp")));
  EXPECT_FALSE(hasFileEndingIn(cluster.home(), ".bundle"));
  EXPECT_THAT(cluster.json({"list"}), IsEmpty());
}

TEST(ClusterRefusal, AMissingInputFileFailsTheSubmit) {
  const TestCluster cluster{1};
  cluster.folder().write("book.txt", "one line\n");
  const ProcessResult result = cluster.run({"submit", "word_count", "--name", "book", "--", "book.txt"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(linesOf(result.err).back(), testing::ContainsRegex("'book' failed: .*'book.txt'.*--resource"));
  EXPECT_EQ(cluster.status("book"), "FAILED");
  EXPECT_TRUE(refused(cluster.run({"activate", "book"}), 1, "FAILED"));

  cluster.require(
      {"submit", "word_count", "--name", "book", "--replace", "--resource", "book.txt", "--wait", "--", "book.txt"});
  EXPECT_THAT(cluster.require({"logs", "book"}).out, HasSubstr(R"({"word":"line","count":1})"));
}

TEST(ClusterRefusal, ACutOffUploadLeavesNoTopologyAndNoCode) {
  const TestCluster cluster{1};
  fs::resize_file(cluster.folder().write("large", ""), std::size_t{64} << 20U);
  ProcessOptions options = cluster.options();
  options.environment.push_back("TMPDIR=" + cluster.folder().path().native());
  Process client{bora(puppet(cluster, "large", {"--resource", "large"})), options};
  ASSERT_TRUE(eventually([&] { return hasFileEndingIn(cluster.home(), ".part"); }));
  client.signal(SIGKILL);
  ASSERT_EQ(client.wait().status, -SIGKILL);

  EXPECT_THAT(cluster.json({"list"}), IsEmpty());
  EXPECT_FALSE(hasFileEndingIn(cluster.home(), ".bundle"));
  cluster.require(puppet(cluster, "large"));
}

TEST(ClusterHousekeeping, TheCodeOfShortLivedTopologiesGoesSoon) {
  const TestCluster cluster{1};
  for (int round = 0; round < 6; ++round) {
    cluster.folder().write("ballast", std::to_string(round));
    cluster.require(puppet(cluster, "brief", {"--resource", "ballast"}));
    cluster.require({"kill", "brief", "-w", "0"});
  }
  const fs::path code = cluster.home() / "data/nimbus/code";
  EXPECT_TRUE(eventually([&] { return fs::is_empty(code); }));
}

TEST(ClusterRefusal, ADaemonNamesAPortInUse) {
  const TestCluster cluster{1};
  const std::string taken = std::to_string(cluster.config().nimbusSeeds.at(0).port);
  const std::string nimbus = cluster.writeConfig("nimbus", "nimbus.thrift.port: " + taken + '\n');
  EXPECT_TRUE(refused(cluster.run({"nimbus", "--config", nimbus}), 1, taken + ": Address already in use"));
  const std::string supervisor =
      cluster.writeConfig("supervisor", "supervisor.thrift.port: 0\nsupervisor.slots.ports: [" + taken + "]\n");
  EXPECT_TRUE(refused(cluster.run({"supervisor", "--config", supervisor}), 1, taken + ": the port is in use"));
  EXPECT_THAT(cluster.json({"list"}), IsEmpty());
}

TEST(ClusterRefusal, WithoutTheSecretNothingGetsIn) {
  const TestCluster cluster{1};
  const Copy copy{cluster};
  cluster.require(copy.submit());
  const ClusterConfig config = cluster.config();
  const auto other = internal::Secret::loadOrCreate(cluster.file("other-secret"));

  const std::string stranger = cluster.writeConfig("stranger", "", cluster.file("other-secret"));
  EXPECT_TRUE(
      refused(cluster.run(puppet(cluster, "intruder", {"--config", stranger})), 1, "did not accept the secret"));
  EXPECT_TRUE(refused(cluster.run({"kill", "copy", "--config", stranger}), 1, "did not accept the secret"));

  const auto worker = [&] { return cluster.describe("copy").at("workers").at(0); };
  zmq::context_t context = internal::makeContext();
  const auto sendJunk = [&](const internal::CurveKeys& keys, int frames) {
    zmq::socket_t socket = internal::clientSocket(context, zmq::socket_type::push, keys, 1'024);
    socket.set(zmq::sockopt::immediate, 0);
    internal::connectTo(socket, internal::endpointOf({worker().at("host"), worker().at("port")}));
    for (int frame = 0; frame < frames; ++frame) EXPECT_TRUE(socket.send(zmq::str_buffer("junk")));
    return socket;
  };
  // Only with the secret do frames get as far as being dropped and counted.
  const zmq::socket_t outsider = sendJunk(internal::CurveKeys{other}, 1);
  const zmq::socket_t insider = sendJunk(internal::CurveKeys{internal::Secret::load(cluster.home() / "secret")}, 2);
  EXPECT_TRUE(eventually([&] { return worker().at("malformed_frames") >= 2; }));

  namespace zk = internal::zk;
  using enum zk::Operation::Kind;
  zk::Session session{config.zooKeepers, config.sessionTimeout, other.zooKeeperPassword(), [](std::string_view) {}};
  ASSERT_TRUE(eventually([&] { return session.connection() != 0; }));
  const std::string record = config.zooKeeperRoot + "/topologies/copy";
  EXPECT_EQ(session.read({zk::Request::Kind::Get, record}).status, zk::Status::NoAuth);
  for (const zk::Operation& write : std::vector<zk::Operation>{{Set, record},
                                                               {Remove, record},
                                                               {CreateOpen, record + "2"},
                                                               {CreateOpen, config.zooKeeperRoot + "/nimbuses/0"}}) {
    EXPECT_EQ(session.commit(write).status, zk::Status::NoAuth) << write.path;
  }

  EXPECT_THAT(cluster.json({"list"}), SizeIs(1));
  ASSERT_TRUE(copy.flows());
  EXPECT_EQ(worker().at("malformed_frames"), 2);
  EXPECT_EQ(copy.finish(), Copy::eachOnce());
}

}  // namespace
}  // namespace bora::test
