// Streams on a real cluster, with topology.cpp.
#include <csignal>
#include <map>

#include "tests/cluster/test_cluster.hpp"
#include "tests/streams/visits.hpp"

namespace bora::test {
namespace {

Words expectedRows() {
  Words rows;
  std::map<std::pair<std::string, std::int64_t>, std::int64_t> sums;
  std::map<std::string, std::int64_t> counts;
  for (std::int64_t id = 0; id < kVisits; ++id) {
    const Visit visit = visitAt(id);
    sums[{visit.page, visit.time.time_since_epoch() / std::chrono::seconds{1}}] += id;
    ++counts[visit.page];
    const bool isLeft = id % kLeftStep == 0;
    const bool isRight = id % kRightStep == 0;
    if (isLeft || isRight) rows.push_back(describeRow("pair", "", {id, isLeft, isRight}));
  }
  for (const auto& [group, sum] : sums) rows.push_back(describeRow("sum", group.first, {group.second, sum}));
  for (const auto& [page, count] : counts) rows.push_back(describeRow("count", page, {count}));
  std::ranges::sort(rows);
  return rows;
}

class StreamCluster : public testing::TestWithParam<std::string> {
 protected:
  void submit(const std::string& pace, const Words& options = {}) const {
    Words words{"submit", paths().build + "/tests/streams/stream_topology.so", "--name", "visits"};
    words.insert(words.end(), {"-c", "topology.state.provider=" + GetParam()});
    words.insert(words.end(), {"-c", "state.work.dir=" + cluster.file("work")});
    words.insert(words.end(), options.begin(), options.end());
    words.insert(words.end(), {"--", cluster.file("out"), pace});
    cluster.require(words);
  }

  /// Those that are committed, sorted.
  [[nodiscard]] Words rows() const {
    Words all;
    std::error_code noFolderYet;
    for (const auto& file : std::filesystem::directory_iterator{cluster.file("out"), noFolderYet}) {
      if (file.path().filename().string().starts_with('.')) continue;
      for (const std::string& line : linesOf(readFile(file))) all.push_back(Json::parse(line).at("text"));
    }
    std::ranges::sort(all);
    return all;
  }

  [[nodiscard]] bool commitsMoreRows() const {
    return eventually([&, before = rows().size()] { return rows().size() > before; });
  }

  TestCluster cluster;
};

TEST_P(StreamCluster, IsExactlyOnceThroughAKilledWorkerAndAReplacement) {
  submit("slow");
  ASSERT_TRUE(commitsMoreRows());
  const std::vector<int> workers = cluster.workerPids("visits");
  ASSERT_EQ(workers.size(), 2U);
  ASSERT_EQ(kill(workers.front(), SIGKILL), 0);
  ASSERT_TRUE(eventually([&] { return cluster.describe("visits").at("checkpoints").at("rollbacks") > 0; }));
  ASSERT_TRUE(commitsMoreRows());

  submit("fast", {"--replace"});
  cluster.awaitStatus("visits", "FINISHED");
  EXPECT_EQ(rows(), expectedRows());
}

INSTANTIATE_TEST_SUITE_P(Streams, StreamCluster, testing::Values("memory", "rocksdb"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace bora::test
