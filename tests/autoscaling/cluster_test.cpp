// Autoscaling on a real cluster, with tidal.cpp.
#include <fstream>
#include <iostream>
#include <numeric>

#include "coordination/protocol.hpp"
#include "monitor/live_json.hpp"
#include "tests/cluster/test_cluster.hpp"
#include "transport/rpc.hpp"

namespace bora::test {
namespace {

using namespace std::chrono_literals;
using internal::ComponentView;
using internal::LiveView;
using internal::ScalingStep;
using testing::HasSubstr;

/// It keeps the bolt's two executors 60% busy.
constexpr int kLowPace = 30;
constexpr int kHighPace = 4 * kLowPace;
/// Six settling times.
constexpr auto kCalm = 12s;

class ClusterAutoscaling : public testing::Test {
 protected:
  [[nodiscard]] Words submission(const std::string& kind) const {
    return {"submit", paths().build + "/tests/autoscaling/tidal.so", "--name", "it", "--", cluster.folder().path(),
            kind};
  }

  void setPace(int pace) const {
    const auto now = std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now());
    // A little ahead, so that the spout has not yet gone past it at the old pace.
    std::ofstream{cluster.file("pace"), std::ios::app}
        << std::to_string((now + 500ms).time_since_epoch().count()) + ' ' + std::to_string(pace) + '\n';
  }

  /// Looks about four times a second.
  [[nodiscard]] bool await(const std::function<bool()>& condition) {
    return eventually(
        [&] {
          std::this_thread::sleep_for(250ms);
          view = internal::liveViewFromJson(nimbus.call(internal::nimbus_rpc::kLive, "it", kPatience));
          return condition();
        },
        2 * kPatience);
  }

  [[nodiscard]] const ComponentView& component(const std::string& id) const {
    return *std::ranges::find(view.components, id, &ComponentView::id);
  }

  [[nodiscard]] std::vector<ScalingStep> steps() const {
    std::vector<ScalingStep> taken = view.scaling;
    std::erase_if(taken, [](const ScalingStep& step) { return step.from == step.to; });
    return taken;
  }

  [[nodiscard]] std::string story() const {
    std::string text;
    for (const ScalingStep& step : view.scaling) {
      text += step.component + ' ' + std::to_string(step.from) + " -> " + std::to_string(step.to) + ": " + step.reason;
      text += '\n';
    }
    return text;
  }

  /// Whether the bolt comes to take `pace` with time to spare, and then goes through `kCalm` without a step.
  [[nodiscard]] bool settlesAt(int pace) {
    std::size_t known = steps().size();
    std::optional<internal::Moment> calmSince;
    return await([&] {
      const bool keepsUp = view.status == "ACTIVE" && std::abs(component("wait").rates.executed - pace) < 0.25 * pace &&
                           component("wait").busy < 0.9;
      if (std::exchange(known, steps().size()) != steps().size()) calmSince.reset();
      if (keepsUp && !calmSince) calmSince = view.time;
      const bool isTrimmed = component("wait").busy > 0.4;
      return keepsUp && isTrimmed && view.time - *calmSince >= kCalm;
    });
  }

  void followsARiseAndAFall(const std::string& kind) {
    cluster.require(submission(kind));
    setPace(kLowPace);
    ASSERT_TRUE(await([&] { return component("wait").totals.executed > 2 * kLowPace; }));

    setPace(kHighPace);
    ASSERT_TRUE(settlesAt(kHighPace)) << story();
    const std::size_t up = steps().size();
    EXPECT_THAT(up, testing::AllOf(testing::Ge(1), testing::Le(3))) << story();

    setPace(kLowPace);
    ASSERT_TRUE(settlesAt(kLowPace)) << story();
    EXPECT_LE(steps().size() - up, 3) << story();
    for (std::size_t i = up; i < steps().size(); ++i) EXPECT_LT(steps()[i].to, steps()[i].from) << story();
    std::cout << story();

    setPace(-1);
    ASSERT_TRUE(await([&] { return view.status == "FINISHED"; }));
    expectEachOnce();
  }

  void expectEachOnce() const {
    std::vector<std::size_t> seen;
    for (const std::string& line : linesOf(readFile(cluster.file("seen")))) seen.push_back(std::stoul(line));
    std::ranges::sort(seen);
    std::vector<std::size_t> all(std::stoul(readFile(cluster.file("total"))));
    std::iota(all.begin(), all.end(), 0);
    EXPECT_EQ(seen, all);
    EXPECT_EQ(component("tide").totals.acked, all.size());
    EXPECT_EQ(component("wait").totals.executed, all.size());
  }

  TestCluster cluster{1};
  internal::RpcClient nimbus{internal::Secret::load(cluster.config().secretFile), cluster.config().nimbusSeeds.at(0)};
  LiveView view;
};

TEST_F(ClusterAutoscaling, FollowsARiseAndAFallWhoseDemandIsHidden) {
  followsARiseAndAFall("hidden");
  EXPECT_THAT(story(), HasSubstr("hides the true demand"));
  EXPECT_THAT(readFile(cluster.home() / "cluster" / "nimbus.log"),
              HasSubstr("autoscaling 'it': 'wait' goes from 2 to"));
}

TEST_F(ClusterAutoscaling, FollowsARiseAndAFallByTheSourcesLag) {
  followsARiseAndAFall("lag");
  EXPECT_THAT(story(), HasSubstr("records wait at the source of 'tide'"));
}

TEST_F(ClusterAutoscaling, ShedsThenScalesThenReturnsToExact) {
  const auto rate = [&] { return component("mean").sampling.value_or(internal::SamplingView{}).rate; };
  cluster.require(submission("goal"));
  setPace(kHighPace);
  ASSERT_TRUE(await([&] { return rate() < 0.7; }));
  EXPECT_THAT(steps(), testing::IsEmpty());

  ASSERT_TRUE(settlesAt(kHighPace)) << story();
  EXPECT_TRUE(await([&] { return rate() == 1; }));
  EXPECT_LE(steps().size(), 3) << story();
  EXPECT_THAT(story(), HasSubstr("to meet a latency goal"));
  std::cout << story();
}

TEST_F(ClusterAutoscaling, RefusesBoundsThatABoltCannotGrowTo) {
  EXPECT_TRUE(refused(cluster.run(submission("split")), 1, "cannot grow to topology.autoscale.max.executors"));
}

TEST_F(ClusterAutoscaling, LeavesABoltAloneOnceItsGrowthIsUndone) {
  cluster.require(submission("keyed"));
  setPace(kHighPace);
  ASSERT_TRUE(await([&] { return view.scaling.size() == 2; })) << story();
  EXPECT_THAT(view.scaling.back().reason, HasSubstr("the last step was undone")) << story();
  EXPECT_EQ(component("wait").executorCount, 1);
  EXPECT_TRUE(await([&] { return component("wait").rates.executed > 0; }));
}

TEST_F(ClusterAutoscaling, AShortRunKeepsItsExactTotals) {
  cluster.folder().write("pace", "1000000 10\n2000000 -1\n");
  cluster.require(submission("hidden"));
  ASSERT_TRUE(await([&] { return view.status == "FINISHED"; }));
  EXPECT_EQ(component("tide").totals.emitted, 10);
  expectEachOnce();
}

}  // namespace
}  // namespace bora::test
