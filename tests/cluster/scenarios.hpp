// Submits the topologies of topologies/cluster_scenarios.cpp.
#pragma once

#include <filesystem>

#include "tests/cluster/test_cluster.hpp"

namespace bora::test {

inline std::string clusterTopology(const std::string& name) {
  return paths().build + "/tests/cluster/topologies/" + name + ".so";
}

/// The arguments of `bora` that submit the scenario which `args` pick.
inline Words submission(const std::string& name, const Words& args, const Words& options = {}) {
  Words words{"submit", clusterTopology("cluster_scenarios"), "--name", name};
  words.insert(words.end(), options.begin(), options.end());
  words.emplace_back("--");
  words.insert(words.end(), args.begin(), args.end());
  return words;
}

/// Of a topology that idles, and obeys `order`.
inline Words puppet(const TestCluster& cluster, const std::string& name, const Words& options = {}) {
  return submission(name, {"puppet", cluster.folder().path()}, options);
}

inline void order(const TestCluster& cluster, const std::string& what) {
  cluster.folder().write(what, "");
}

/// The files of the scenario "copy", which is slow until `finish`.
class Copy {
 public:
  static constexpr std::size_t kLines = 100'000;

  explicit Copy(const TestCluster& cluster) : cluster_(cluster) {
    std::string text;
    for (std::size_t line = 0; line < kLines; ++line) text += std::to_string(line) + '\n';
    cluster.folder().write("in", text);
    cluster.folder().write("out", "");
  }

  [[nodiscard]] Words submit(const Words& options = {}, const std::string& tag = "") const {
    return submission("copy", {"copy", cluster_.folder().path(), tag}, options);
  }
  [[nodiscard]] Words output() const { return linesOf(readFile(cluster_.file("out"))); }

  [[nodiscard]] bool flows() const {
    const auto size = [&] { return std::filesystem::file_size(cluster_.file("out")); };
    return eventually([&, before = size()] { return size() > before + 500; });
  }

  /// Lets it run to its end. Returns how many lines were written how many times.
  [[nodiscard]] std::map<int, std::size_t> finish() const {
    order(cluster_, "hurry");
    cluster_.awaitStatus("copy", "FINISHED");
    std::vector<int> times(kLines);
    for (const std::string& line : output()) ++times.at(std::stoul(line));
    std::map<int, std::size_t> lines;
    for (const int count : times) ++lines[count];
    return lines;
  }
  static std::map<int, std::size_t> eachOnce() { return {{1, kLines}}; }

 private:
  const TestCluster& cluster_;
};

}  // namespace bora::test
