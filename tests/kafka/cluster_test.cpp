// Kafka on a real cluster: a million records through faults, and passwords.
#include <csignal>
#include <numeric>

#include "tests/cluster/test_cluster.hpp"
#include "tests/kafka/brokers.hpp"

namespace bora::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr int kPartitions = 12;
constexpr int kStageRecords = 200'000;
constexpr int kRecords = 5 * kStageRecords;
constexpr const char* kPassword = "correct-horse-battery";

std::int64_t sumOf(const Offsets& offsets) {
  const auto add = [](std::int64_t sum, std::int64_t offset) { return sum + std::max<std::int64_t>(offset, 0); };
  return std::accumulate(offsets.begin(), offsets.end(), std::int64_t{0}, add);
}

/// How many of the numbers came how many times.
std::map<int, int> timesOf(const Lines& numbers) {
  std::vector<int> times(kRecords);
  for (const std::string& number : numbers) ++times.at(std::stoul(number));
  std::map<int, int> counts;
  for (const int count : times) ++counts[count];
  return counts;
}

/// Drives topologies/kafka_relay.cpp.
class KafkaCluster : public testing::Test {
 protected:
  [[nodiscard]] Words submission(Words settings, const Words& moreArgs = {}) const {
    Words words{"submit", paths().build + "/tests/kafka/kafka_relay.so", "--name", "relay"};
    // Little is fetched ahead, so that a fault meets the fetching too.
    settings.insert(settings.end(), {"kafka.bootstrap.servers=" + kafka.address(), "kafka.group.id=" + group,
                                     "kafka.queued.min.messages=2000", "kafka.reconnect.backoff.max.ms=500"});
    settings.emplace_back(
        "topology.executor.receive.buffer.size=1000");  // a barrier or a drain waits for these to trickle
    for (const std::string& setting : settings) words.insert(words.end(), {"-c", setting});
    words.insert(words.end(), {"--", cluster.folder().path(), input});
    words.insert(words.end(), moreArgs.begin(), moreArgs.end());
    return words;
  }

  [[nodiscard]] std::string errors() const { return cluster.run({"errors", "relay"}).out; }
  std::int64_t committed() { return sumOf(kafka.committed(group, input, kPartitions)); }

  /// Writes a fifth of the input, and brings about the fault once some of that is through and the rest is not.
  void withRecordsFlowing(const std::function<void()>& fault) {
    fs::remove(cluster.file("hurry"));
    const int first = std::exchange(written, written + kStageRecords);
    for (int n = first; n < written; ++n) kafka.send(input, n % kPartitions, std::to_string(n));
    kafka.flush();
    ASSERT_TRUE(eventually([&] { return committed() > first; })) << errors();
    ASSERT_LT(committed(), written - (kStageRecords / 4));
    fault();
    cluster.folder().write("hurry", "");
    ASSERT_TRUE(eventually([&] { return committed() == written; }, 3 * kPatience)) << committed() << errors();
  }

  void killWorker(std::size_t index) {
    const int pid = cluster.workerPids("relay").at(index);
    ASSERT_EQ(kill(pid, SIGKILL), 0);
    ASSERT_TRUE(eventually([&] { return !isRunning(pid); }));
    ASSERT_LT(committed(), written);
  }

  /// Broker 2 goes, and its partitions have no leader until the topology has noticed.
  void loseBroker(const Lines& topics) {
    if (kafka.mock() == nullptr) return;
    const std::string address = kafka.address().substr(kafka.address().find(',') + 1);
    const std::string port = address.substr(0, address.find(','));
    ASSERT_THAT(errors(), Not(HasSubstr(port)));
    rd_kafka_mock_broker_set_down(kafka.mock(), 2);
    cluster.folder().write("hurry", "");
    ASSERT_TRUE(eventually([&] { return errors().find(port) != std::string::npos; })) << errors();
    ASSERT_LT(committed(), written);
    for (const std::string& topic : topics) {
      for (int i = 1; i < kPartitions; i += 3) rd_kafka_mock_partition_set_leader(kafka.mock(), topic.c_str(), i, 3);
    }
  }

  void rebalance(const std::string& workers, const std::string& spouts) {
    cluster.require({"rebalance", "relay", "-n", workers, "-e", "in=" + spouts, "-e", "out=" + workers});
    ASSERT_LT(committed(), written);
  }

  void runThroughFaults(const Lines& topics) {
    ASSERT_NO_FATAL_FAILURE(withRecordsFlowing([&] { killWorker(0); }));
    ASSERT_NO_FATAL_FAILURE(withRecordsFlowing([&] { loseBroker(topics); }));
    if (kafka.mock() != nullptr) rd_kafka_mock_broker_set_up(kafka.mock(), 2);
    ASSERT_NO_FATAL_FAILURE(withRecordsFlowing([&] { rebalance("3", "5"); }));
    ASSERT_NO_FATAL_FAILURE(withRecordsFlowing([&] { killWorker(2); }));
    ASSERT_NO_FATAL_FAILURE(withRecordsFlowing([&] {
      rebalance("1", "1");
      killWorker(0);
    }));
  }

  void SetUp() override {
    if (kafka.mock() != nullptr) rd_kafka_mock_coordinator_set(kafka.mock(), "group", group.c_str(), 1);
  }

  Brokers kafka;
  std::string input = kafka.createTopic("in", kPartitions);
  std::string group = kafka.name("group");
  int written = 0;
  TestCluster cluster{2, {std::string{"BORA_TEST_PASSWORD="} + kPassword}};
};

TEST_F(KafkaCluster, AMillionRecordsReachAnotherTopicThroughFaults) {
  const std::string output = kafka.createTopic("out", kPartitions);
  cluster.require(submission({}, {output}));
  ASSERT_NO_FATAL_FAILURE(runThroughFaults({input, output}));
  const Lines numbers = kafka.read(output);
  EXPECT_FALSE(timesOf(numbers).contains(0));
  EXPECT_LT(numbers.size(), kRecords + kStageRecords) << "a restart went back much too far";
}

TEST_F(KafkaCluster, AMillionRecordsReachFilesExactlyOnceThroughFaults) {
  cluster.require(submission({"topology.guarantee=exactly-once", "topology.state.checkpoint.interval.ms=200"}));
  ASSERT_NO_FATAL_FAILURE(runThroughFaults({input}));
  EXPECT_GE(cluster.describe("relay").at("checkpoints").at("rollbacks"), 2);
  cluster.require({"savepoint", "relay", "--stop"});
  Lines numbers;
  for (const fs::directory_entry& file : fs::directory_iterator{cluster.file("out")}) {
    if (file.path().filename().native().starts_with('.')) continue;
    const Lines lines = linesOf(readFile(file));
    numbers.insert(numbers.end(), lines.begin() + 1, lines.end());
  }
  EXPECT_EQ(timesOf(numbers), (std::map<int, int>{{1, kRecords}}));
}

TEST_F(KafkaCluster, PasswordsAreNeitherStoredNorShown) {
  for (const std::string key : {"kafka.sasl.password", "kafka.sasl.pasword", "kafka.ssl.key.pem"}) {
    const ProcessResult result = cluster.run(submission({key + '=' + kPassword}));
    EXPECT_TRUE(refused(result, 1, "'" + key + "' may be a secret"));
    EXPECT_THAT(result.err, testing::AllOf(HasSubstr("${env:NAME}"), Not(HasSubstr(kPassword))));
  }
  // With the password as its rack too, librdkafka does print it.
  cluster.require(submission({"kafka.security.protocol=sasl_plaintext", "kafka.sasl.mechanism=PLAIN",
                              "kafka.sasl.username=bora", "kafka.sasl.password=${env:BORA_TEST_PASSWORD}",
                              "kafka.client.rack=${env:BORA_TEST_PASSWORD}", "kafka.debug=conf,security,broker"},
                             {input}));
  EXPECT_TRUE(eventually([&] { return errors().find("SASL") != std::string::npos; })) << errors();
  for (const std::string verb : {"describe", "errors", "logs"}) {
    EXPECT_THAT(cluster.require({verb, "relay"}).out, Not(HasSubstr(kPassword)));
  }
  // The logs and ZooKeeper's own files are in the home folder.
  const auto filesWith = [&](const std::string& text) {
    return linesOf(runProcess({"grep", "-rlF", text, cluster.home()}).out);
  };
  EXPECT_THAT(filesWith("client.rack = [hidden]"), Not(IsEmpty()));
  EXPECT_THAT(filesWith("${env:BORA_TEST_PASSWORD}"), testing::Contains(HasSubstr("/version-2/log.")));
  EXPECT_THAT(filesWith(kPassword), IsEmpty());
}

}  // namespace
}  // namespace bora::test
