// A real Prometheus scrapes a real cluster.
#include "tests/cluster/test_cluster.hpp"
#include "tests/coordination/relay.hpp"
#include "tests/web/client.hpp"

namespace bora::test {
namespace {

/// On a free loopback port, with its data in the cluster's scratch folder.
class Prometheus {
 public:
  explicit Prometheus(const TestCluster& cluster)
      : address_("127.0.0.1:" + std::to_string(internal::freePort())),
        process_({"prometheus", "--config.file=" + writeConfig(cluster), "--web.listen-address=" + address_,
                  "--storage.tsdb.path=" + cluster.file("series")}) {
    process_.awaitErr("Server is ready to receive web requests");
  }

  /// Unset unless the query has exactly one result.
  [[nodiscard]] std::optional<double> valueOf(const std::string& query) const {
    const Answer answer = fetch("http://" + address_ + "/api/v1/query", "", {"--data-urlencode", "query=" + query});
    const Json results = Json::parse(answer.body).at("data").at("result");
    if (results.size() != 1) return std::nullopt;
    return std::stod(results[0].at("value").at(1).get<std::string>());
  }

 private:
  static std::string writeConfig(const TestCluster& cluster) {
    const Json ui = cluster.json({"ui", "--read-only"});
    cluster.folder().write("bora.token", ui.at("token").get<std::string>() + '\n');
    return cluster.folder().write("prometheus.yml", R"(
scrape_configs:
  - job_name: bora
    scrape_interval: 1s
    authorization:
      credentials_file: bora.token
    static_configs:
      - targets: ['127.0.0.1:)" + std::to_string(portOf(ui.at("url"))) +
                                                        "']\n");
  }

  std::string address_;
  Process process_;
};

TEST(PrometheusScrape, HasTheTrueCountsOfABoundedRun) {
  constexpr int kLines = 50'000;
  const TestCluster cluster{1};
  const Prometheus prometheus{cluster};
  const std::string text = cluster.folder().write("text", sampleText(kLines));
  const WordCounts counts = countsByCoreutils(text);
  double words = 0;
  for (const auto& [word, count] : counts) words += static_cast<double>(count);

  cluster.require({"submit", "word_count", "--name", "words", "--wait", "-c", "topology.workers=2", "--", text});
  ASSERT_TRUE(eventually([&] { return prometheus.valueOf(R"(bora_topology_info{status="FINISHED"})") == 1; }));
  const std::map<std::string, double> truths{
      {R"(bora_tuples_emitted_total{topology="words",component="lines",stream="default"})", kLines},
      {R"(bora_trees_acked_total{component="lines",stream="default"})", kLines},
      {R"(bora_tuples_executed_total{component="split",source="lines"})", kLines},
      {R"(bora_tuples_emitted_total{component="split"})", words},
      {R"(bora_tuples_transferred_total{component="split"})", words},
      {R"(bora_tuples_executed_total{component="count"})", words},
      {R"(bora_tuples_acked_total{component="count"})", words},
      {R"(bora_tuples_executed_total{component="print"})", static_cast<double>(counts.size())},
      {"sum(bora_trees_failed_total) + sum(bora_tuples_failed_total)", 0}};
  for (const auto& [query, truth] : truths) EXPECT_EQ(prometheus.valueOf(query), truth) << query;
  EXPECT_GT(prometheus.valueOf("histogram_quantile(0.99, sum by (le) (bora_complete_latency_seconds_bucket))"), 0);
  EXPECT_GT(prometheus.valueOf("bora_checkpoints_committed_total"), 0);
}

}  // namespace
}  // namespace bora::test
