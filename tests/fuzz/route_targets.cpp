// The paths, queries and bodies of the REST routes, and the cursors that they take.
#include "cli/cluster_cursor.hpp"
#include "tests/fuzz/target.hpp"
#include "tests/rest/fixture.hpp"

namespace bora::fuzz {
namespace {

/// The cluster of the routes' own tests.
class Routes final : public test::RestTest {
 public:
  /// After the choices come the path below /api/ with its query, a line end, and the body.
  bool answer(Input input) {
    const std::string method = input.oneOf({"GET", "POST"});
    isAdmin = input.choose(2) == 0;
    operations.calls.clear();
    operations.levels.clear();
    const std::string target = "/api/" + std::string{input.upTo("\n")};
    const internal::HttpResponse response = send(method, target, std::string{input.rest()});
    require(test::Json::accept(response.body), "an answer is valid JSON");
    const bool isAnswered = response.status == 200;
    require(operations.calls.empty() || (isAnswered && isAdmin), "only an admin's sound request has any effect");
    return isAnswered;
  }

 private:
  void TestBody() override {}
};

bool readRoute(Input input) {
  static Routes routes;
  return routes.answer(input);
}

Seeds routeSeeds() {
  return {
      "01v1/supervisor?host=one",
      "01v1/topology/words?window=600",
      "01v1/topology/id1/component/split it?window=:all-time",
      "01bora/v1/overview",
      "01bora/v1/topologies/id1/history?since=1700000000000",
      "00bora/v1/topologies/id1/peek?component=lines&stream=default&cursor=1",
      "10v1/topology/id1/kill/30",
      std::string{"10v1/topology/id1/rebalance/-1\n"} +
          R"({"rebalanceOptions": {"numWorkers": "2", "executors": {"split it": 3}}, "callback": "a"})",
      std::string{"10v1/topology/id1/logconfig\n"} +
          R"({"namedLoggerLevels": {"lines": {"target_level": "DEBUG", "timeout": 60}, "a": {"target_level": null}}})"};
}

bool readCursor(Input input) {
  const cli::ClusterCursor cursor = cli::cursorFromText(input.rest());
  require(cli::cursorFromText(cli::cursorText(cursor)) == cursor, "a cursor that was written is read back the same");
  return !cursor.empty();
}

Seeds cursorSeeds() {
  return {cli::cursorText({{"0a", {{"6700.1", "120"}, {"6700.2", "0"}}}, {"1b", {{"6701", "7"}}}})};
}

}  // namespace

Targets routeTargets() {
  return {{"rest", readRoute, routeSeeds}, {"cursor", readCursor, cursorSeeds}};
}

}  // namespace bora::fuzz
