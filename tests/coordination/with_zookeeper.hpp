// A real ZooKeeper for each test, and stores that connect to it.
#pragma once

#include "coordination/cluster_store.hpp"
#include "coordination/layout.hpp"
#include "coordination/zookeeper_server.hpp"
#include "tests/coordination/relay.hpp"
#include "tests/coordination/samples.hpp"
#include "tests/support/process.hpp"
#include "tests/support/temp_dir.hpp"
#include "tests/support/waiting.hpp"

namespace bora::internal {

inline const std::string kPassword = "right";
inline const Address kFirst{"first", 1};

inline bool comesToSay(const ClusterStore& store, std::string_view problem) {
  return test::eventually([&] { return says(store.view()->problem, problem); }) && !store.view()->connected;
}

class WithZooKeeper : public testing::Test {
 protected:
  void SetUp() override {
    config.zooKeepers = {address};
    config.sessionTimeout = std::chrono::seconds{60};  // so that only the tests that want it see a session expire
    startServer();
  }

  void startServer(const std::string& folder = "zoo keeper\\é") {
    server.emplace(prepareZooKeeperServer(scratch.path() / folder, address.port),
                   test::ProcessOptions{.environment = {"LC_ALL=C"}});
    waitUntil([&] { return zooKeeperAnswers(address); }, "ZooKeeper did not start");
  }

  std::unique_ptr<ClusterStore> connect(ClusterStore::Options options = {}) {
    auto store = std::make_unique<ClusterStore>(config, kPassword, std::move(options));
    waitUntil([&] { return store->view()->connected; }, "the store did not connect");
    return store;
  }

  /// Connects through `relay`, with a session that expires soon once that is cut.
  std::unique_ptr<ClusterStore> connectThrough(const Relay& relay, ClusterStore::Options options = {}) {
    const ClusterConfig direct = config;
    config.zooKeepers = {{address.host, relay.port()}};
    config.sessionTimeout = std::chrono::seconds{2};
    auto store = connect(std::move(options));
    config = direct;
    return store;
  }

  std::unique_ptr<zk::Session> openSession(const std::string& password = kPassword) {
    auto session = std::make_unique<zk::Session>(std::vector{address}, std::chrono::seconds{60}, password,
                                                 [](std::string_view) {});
    waitUntil([&] { return session->connection() != 0; }, "the session did not connect");
    return session;
  }

  static void waitUntil(const std::function<bool()>& condition, const char* failure) {
    if (!test::eventually(condition)) throw std::runtime_error{failure};
  }

  test::TempDir scratch;
  const Address address{"127.0.0.1", freePort()};
  std::optional<test::Process> server;
  ClusterConfig config;
  TopologyRecord record = sampleRecord();
};

}  // namespace bora::internal
