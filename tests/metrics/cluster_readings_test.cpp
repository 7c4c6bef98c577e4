// Readings on their way to Nimbus, and to a `MetricsSpout` in another worker.
#include <atomic>
#include <numeric>

#include "metrics/reading_wire.hpp"
#include "tests/cluster/test_cluster.hpp"
#include "worker/cluster/reading_sender.hpp"

namespace bora::test {
namespace {

using namespace std::chrono_literals;
using namespace internal;

class Sending : public testing::Test {
 protected:
  TempDir folder_;
  Secret secret_ = Secret::loadOrCreate(folder_.path() / "secret");
  std::vector<WorkerReading> heard_;
  RpcServer nimbus_{secret_, {"127.0.0.1", 0}, [this](std::string_view /*method*/, std::string_view body) {
                      heard_.push_back(decodeReading(body));
                      return std::string{};
                    }};
  std::atomic<int> tries_{0};
  /// Its note makes it too large to send.
  WorkerReading reading_{.life = "one", .notes = {{"estimates/a", 1, std::string(kMaxRpcBytes, 'x')}}};
  ReadingSender sender_{secret_, [this] { return reading_; }, [this] { ++tries_; }};
};

TEST_F(Sending, GoesOnUnaskedWithAsMuchAsFits) {
  sender_.aimAt(nimbus_.address());
  ASSERT_TRUE(eventually([this] {
    nimbus_.serve(10ms);
    return heard_.size() >= 2;
  }));
  EXPECT_EQ(heard_.back(), WorkerReading{.life = "one"});
}

TEST_F(Sending, GivesUpOnANimbusThatIsAbsentOrSilent) {
  sender_.flush();
  EXPECT_TRUE(eventually([this] { return tries_ == 1; }));
  sender_.aimAt(nimbus_.address());
  sender_.flush();
  EXPECT_TRUE(sender_.hasCaughtUp());
  EXPECT_TRUE(eventually([this] { return tries_ == 2; }));
}

TEST(ClusterMetrics, NimbusAndTheLastRoundHaveTheFinalCountsOfAllWorkers) {
  const TestCluster cluster{1};
  cluster.require({"submit", BORA_WATCHED_COUNT, "--name", "watched", "--wait", "--", cluster.file("figures")});
  std::map<std::string, Json> totals;
  const Json view = cluster.json({"top", "watched", "--once"});
  for (const Json& component : view.at("components")) totals[component.at("id")] = component.at("totals");
  EXPECT_EQ(totals["numbers"].at("acked"), 20'000);
  EXPECT_EQ(totals["sink"].at("executed"), 20'000);
  // The last round came a moment before the end.
  EXPECT_EQ(totals["append"].at("executed"), linesOf(readFile(cluster.file("figures"))).size());

  std::map<std::string, std::vector<std::int64_t>> figures;
  for (const std::string& line : linesOf(readFile(cluster.file("figures")))) {
    const Json row = Json::parse(line);
    figures[row.at("component").get<std::string>() + '/' + row.at("name").get<std::string>()].push_back(
        row.at("value"));
  }
  EXPECT_EQ(figures["__worker/resident.bytes"].size(), 2U);
  EXPECT_THAT(figures["numbers/acked"], testing::ElementsAre(20'000));
  const std::vector<std::int64_t>& executed = figures["sink/executed"];
  EXPECT_EQ(executed.size(), 4U);
  EXPECT_EQ(std::accumulate(executed.begin(), executed.end(), std::int64_t{0}), 20'000);
}

}  // namespace
}  // namespace bora::test
