// What the web API asks of a real cluster.
#include <future>
#include <set>
#include <sstream>

#include "cli/cluster_cursor.hpp"
#include "cli/cluster_operations.hpp"
#include "cli/nimbus_client.hpp"
#include "tests/operations/observed.hpp"

namespace bora::test {
namespace {

using namespace std::chrono_literals;
using internal::LogLevel;
using testing::HasSubstr;
using testing::ThrowsMessage;

class ClusterOperations : public testing::Test {
 protected:
  [[nodiscard]] internal::TopologyReport listed() const {
    const internal::ClusterConfig config = cluster.config();
    return cli::NimbusClient{config, internal::Secret::load(config.secretFile)}
        .call(internal::nimbus_rpc::kList, {})
        .at(0);
  }

  /// Whether tuples of "slow" come from so many tasks.
  bool peeksAt(std::size_t taskCount) {
    std::set<TaskId> tasks;
    std::string cursor;
    return eventually([&] {
      const auto page = operations->peek(topology, "slow", "default", cursor);
      cursor = page.cursor;
      for (const internal::PeekedTuple& tuple : page.items) tasks.insert(tuple.task);
      return tasks.size() == taskCount;
    });
  }

  ObservedCluster cluster;
  std::unique_ptr<internal::Operations> operations = cli::clusterOperations(cluster.config());
  internal::TopologyReport topology = listed();
};

TEST_F(ClusterOperations, ChangeATopology) {
  EXPECT_EQ(operations->configuration().at("nimbus.thrift.port"), std::to_string(cluster.config().nimbusPort));
  EXPECT_FALSE(operations->configuration().contains("bora.secret.file"));
  operations->setActive(topology, false);
  cluster.awaitStatus("it", "INACTIVE");
  operations->setActive(topology, true);
  cluster.awaitStatus("it", "ACTIVE");

  const auto unknown = [&] { operations->rebalance(topology, {{}, {{"slov", 3}}}, 0s); };
  EXPECT_THAT(unknown, ThrowsMessage<Error>(HasSubstr("'slov'")));
  operations->rebalance(topology, {{}, {{"slow", 3}}}, 0s);
  EXPECT_TRUE(eventually([&] { return cluster.describe("it").at("executor_count") == 5; }));

  internal::LogLevels many;
  for (int i = 0; i < 100; ++i) many[std::string(100, 'x') + std::to_string(i)] = {};
  EXPECT_THAT([&] { operations->setLogLevels(topology, many); }, ThrowsMessage<Error>(HasSubstr("remove some")));

  operations->kill(topology, 0s);
  EXPECT_TRUE(eventually([&] { return cluster.run({"describe", "it"}).status == 3; }));
}

TEST_F(ClusterOperations, LogsComeOnceByCursor) {
  const internal::LogLevels levels{{"slow", {LogLevel::Debug}}};
  operations->setLogLevels(topology, levels);
  EXPECT_EQ(operations->logLevels(topology), levels);

  std::string cursor = "not a cursor";
  std::map<internal::Address, std::string> logs;
  const auto readOn = [&] {
    const auto page = operations->logs(topology, cursor);
    cursor = page.cursor;
    for (const internal::LogPiece& piece : page.items) logs[piece.worker] += piece.text;
    return page.items.size();
  };
  const auto hasDetail = [](const auto& log) { return log.second.find("detail from") != std::string::npos; };
  EXPECT_TRUE(eventually([&] { return readOn() > 0 && std::ranges::count_if(logs, hasDetail) == 2; }));
  operations->setLogLevels(topology, {});
  EXPECT_TRUE(eventually([&] { return readOn() == 0; }));
  for (const auto& [worker, text] : logs) EXPECT_EQ(text.find("a complaint"), text.rfind("a complaint"));
}

TEST_F(ClusterOperations, WhatIsSilentHidesNothingElse) {
  ASSERT_TRUE(eventually([&] { return operations->errors(topology).size() == 2; }));
  ASSERT_TRUE(peeksAt(2));
  {
    const Frozen worker{cluster.workerPids("it").at(0)};
    EXPECT_THAT(operations->peek(topology, "slow", "", "").items, testing::Not(testing::IsEmpty()));
  }
  {
    const Frozen supervisor{cluster.daemonPids("supervisor").at(0)};
    auto errors = std::async(std::launch::async, [&] { return operations->errors(topology); });
    auto logs = std::async(std::launch::async, [&] { return operations->logs(topology, ""); });
    EXPECT_TRUE(peeksAt(1));
    EXPECT_EQ(errors.get().size(), 1);
    EXPECT_EQ(logs.get().items.size(), 1);
  }
  const Frozen nimbus{cluster.daemonPids("nimbus").at(0)};
  EXPECT_THROW(operations->logLevels(topology), internal::Unavailable);
}

TEST(ClusterConfiguration, ShowsEveryKeyOfTheManualThatIsNotWithheld) {
  const TempDir folder;
  const auto configOf = [&](const std::string& lines) {
    return internal::ClusterConfig::load(folder.write("bora.yaml", "bora.secret.file: secret\n" + lines));
  };
  internal::Secret::loadOrCreate(configOf("").secretFile);
  // The first is part of each server's address.
  std::set<std::string> keys{"storm.zookeeper.port", "bora.secret.file", "ui.https.key"};
  for (const auto& [key, value] : cli::clusterOperations(configOf(""))->configuration()) {
    EXPECT_TRUE(keys.insert(key).second) << key;
    EXPECT_THAT([&] { configOf(key + ": {}"); }, ThrowsMessage<Error>(HasSubstr(key + " takes ")));
  }

  std::string section = readFile(paths().source + "/docs/configuration.md");
  section.erase(0, section.find("## `bora.yaml`"));
  std::set<std::string> documented;
  for (const std::string& line : linesOf(section.substr(0, section.find("\n## ")))) {
    if (!line.starts_with("| `")) continue;
    std::istringstream cell{line.substr(0, line.find(" |"))};
    for (std::string gap, key; std::getline(cell, gap, '`') && std::getline(cell, key, '`');) documented.insert(key);
  }
  EXPECT_EQ(keys, documented);
}

TEST(ClusterCursor, OneThatIsNotUnderstoodIsEmpty) {
  const cli::ClusterCursor cursor{{"0a", {{"6700.1", "15"}, {"6700.2", "0"}}}, {"1b", {{"6701", "7"}}}};
  EXPECT_EQ(cli::cursorFromText(cli::cursorText(cursor)), cursor);
  for (const char* bad : {"", "2~0a_1-1", "1~0a_1-", "1~0a_1--1", "1~\xff_1-1", "1~0a_1-99999999999999999999"}) {
    EXPECT_TRUE(cli::cursorFromText(bad).empty()) << bad;
  }
}

}  // namespace
}  // namespace bora::test
