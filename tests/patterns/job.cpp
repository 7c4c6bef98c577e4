// Matches a scene under exactly-once. It either goes slowly, tells of each commit and never ends, or prints its rows.
//
//   pattern_job STATE_DIR memory|rocksdb TASKS endless|finish
#include <iostream>

#include "tests/patterns/scene.hpp"

int main(int argc, char** argv) {
  using namespace bora::test;
  const std::vector<std::string> args{argv + 1, argv + argc};
  const bool isEndless = args.at(3) == "endless";
  bora::Config config;
  config.set("state.dir", args.at(0)).set("topology.guarantee", "exactly-once");
  config.set("topology.state.checkpoint.interval.ms", 10);

  Outcome outcome;
  const Pace pace = isEndless ? Pace{20, bora::Time::min()} : Pace{};
  bora::LocalCluster cluster{sceneOfJob().topology(1, std::stoi(args.at(2)), outcome, pace),
                             onStore(config, args.at(1) == "rocksdb")};
  for (int told = 0; isEndless && !cluster.waitFor(1ms);) {
    while (told < outcome.commits) std::cout << "commit " << ++told << '\n' << std::flush;
  }
  std::cerr << "read " << cluster.wait().spouts.emitted << '\n';
  for (const std::string& row : outcome.rows) std::cout << row << '\n';
}
