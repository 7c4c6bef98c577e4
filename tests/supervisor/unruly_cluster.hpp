// A cluster of one supervisor that runs topologies/unruly.cpp.
#pragma once

#include <csignal>
#include <fstream>

#include "tests/cluster/test_cluster.hpp"

namespace bora::test {

class UnrulyCluster : public testing::Test {
 protected:
  struct Start {
    int pid = 0;
    std::int64_t milliseconds = 0;
  };

  static std::string library() { return paths().build + "/tests/supervisor/topologies/unruly.so"; }

  /// Returns the worker's pid.
  int submit() const {
    cluster.require({"submit", library(), "--name", "unruly", "--", cluster.folder().path()});
    return awaitStart(1);
  }

  [[nodiscard]] std::vector<Start> starts() const {
    std::vector<Start> all;
    std::ifstream file{cluster.file("starts")};
    for (Start start; file >> start.pid >> start.milliseconds;) all.push_back(start);
    return all;
  }

  /// The pid of the worker that was the `count`th to start.
  int awaitStart(std::size_t count) const {
    if (eventually([&] { return starts().size() >= count; })) return starts()[count - 1].pid;
    throw std::runtime_error{"no worker started:\n" + readFile(daemon("supervisor-1").at("log"))};
  }

  /// Returns once the bolt has taken the order.
  void order(const std::string& what) const {
    const std::filesystem::path file = cluster.folder().write(what, "");
    ASSERT_TRUE(eventually([&] { return !std::filesystem::exists(file); }));
  }

  /// Has the worker start some processes, and returns their pids.
  [[nodiscard]] std::vector<int> breed() const {
    const std::filesystem::path list = cluster.folder().write("children", "");
    order("breed");
    EXPECT_TRUE(eventually([&] { return linesOf(readFile(list)).size() == 3; }));
    std::vector<int> pids;
    for (const std::string& line : linesOf(readFile(list))) pids.push_back(std::stoi(line));
    EXPECT_THAT(pids, testing::Each(testing::Truly(isRunning)));
    return pids;
  }

  [[nodiscard]] Json daemon(const std::string& name) const {
    const Json status = cluster.json({"cluster", "status"});
    for (const Json& each : status.at("daemons")) {
      if (each.at("name") == name) return each;
    }
    throw std::runtime_error{"there is no " + name};
  }

  static void end(int pid, int signal = SIGKILL) {
    ASSERT_EQ(::kill(pid, signal), 0);
    ASSERT_TRUE(eventually([&] { return !isRunning(pid); }));
  }

  /// Waits for all its threads too, which hold its port and its lock.
  void endDaemon(const std::string& name, int signal = SIGKILL) const {
    end(daemon(name).at("pid"), signal);
    ASSERT_TRUE(eventually([&] { return daemon(name).at("pid").is_null(); }));
  }

  void up() const { cluster.require({"cluster", "up"}); }

  void configureSupervisor(const std::string& settings) const {
    std::ofstream{daemon("supervisor-1").at("config").get<std::string>(), std::ios::app} << settings << '\n';
    endDaemon("supervisor-1", SIGTERM);
    up();
  }

  [[nodiscard]] std::filesystem::path supervisorFolder() const {
    return cluster.home() / "cluster/supervisor-1/data/supervisor";
  }

  /// The first error whose message has `text`.
  Json awaitError(const std::string& text) const {
    Json errors;
    const auto hasText = [&](const Json& error) {
      return error.at("message").get<std::string>().find(text) != text.npos;
    };
    if (eventually([&] { return std::ranges::any_of(errors = cluster.json({"errors", "unruly"}), hasText); })) {
      return *std::ranges::find_if(errors, hasText);
    }
    throw std::runtime_error{"no error says " + text + ": " + errors.dump()};
  }

  TestCluster cluster{1};
};

}  // namespace bora::test
