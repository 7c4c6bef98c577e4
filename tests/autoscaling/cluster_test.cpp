// Autoscaling on a real cluster, with tidal.cpp.
#include <fstream>
#include <future>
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

/// One topology, which is named after its kind.
class Tidal {
 public:
  Tidal(const TestCluster& cluster, std::string kind)
      : cluster_(cluster),
        kind_(std::move(kind)),
        nimbus_(internal::Secret::load(cluster.config().secretFile), cluster.config().nimbusSeeds.at(0)) {
    std::filesystem::create_directory(cluster.file(kind_));
  }

  [[nodiscard]] Words submission() const {
    return {"submit", paths().build + "/tests/autoscaling/tidal.so", "--name", kind_, "--", cluster_.file(kind_),
            kind_};
  }

  [[nodiscard]] const LiveView& view() const { return view_; }
  [[nodiscard]] std::string file(const std::string& name) const { return cluster_.file(kind_ + '/' + name); }

  void setPace(int pace) const {
    const auto now = std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now());
    // A little ahead, so that the spout has not yet gone past it at the old pace.
    std::ofstream{file("pace"), std::ios::app}
        << std::to_string((now + 500ms).time_since_epoch().count()) + ' ' + std::to_string(pace) + '\n';
  }

  /// Looks about four times a second.
  [[nodiscard]] bool await(const std::function<bool()>& condition) {
    return eventually(
        [&] {
          std::this_thread::sleep_for(250ms);
          view_ = internal::liveViewFromJson(nimbus_.call(internal::nimbus_rpc::kLive, kind_, kPatience));
          return condition();
        },
        2 * kPatience);
  }

  [[nodiscard]] const ComponentView& component(const std::string& id) const {
    return *std::ranges::find(view_.components, id, &ComponentView::id);
  }

  [[nodiscard]] std::vector<ScalingStep> steps() const {
    std::vector<ScalingStep> taken = view_.scaling;
    std::erase_if(taken, [](const ScalingStep& step) { return step.from == step.to; });
    return taken;
  }

  [[nodiscard]] std::string story() const {
    std::string text;
    for (const ScalingStep& step : view_.scaling) {
      text += kind_ + ": " + step.component + ' ' + std::to_string(step.from) + " -> " + std::to_string(step.to) +
              ": " + step.reason;
      text += '\n';
    }
    return text;
  }

  /// Whether the bolt comes to take `pace` with time to spare, and then goes through `kCalm` without a step.
  [[nodiscard]] bool settlesAt(int pace) {
    std::size_t known = steps().size();
    std::optional<internal::Moment> calmSince;
    return await([&] {
      const bool keepsUp = view_.status == "ACTIVE" &&
                           std::abs(component("wait").rates.executed - pace) < 0.25 * pace &&
                           component("wait").busy < 0.9;
      if (std::exchange(known, steps().size()) != steps().size()) calmSince.reset();
      if (keepsUp && !calmSince) calmSince = view_.time;
      const bool isTrimmed = component("wait").busy > 0.4;
      return keepsUp && isTrimmed && view_.time - *calmSince >= kCalm;
    });
  }

  void followsARiseAndAFall() {
    SCOPED_TRACE(kind_);
    cluster_.require(submission());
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
    expectEachOnceAtTheEnd();
  }

  void growsAndShrinks() {
    SCOPED_TRACE(kind_);
    cluster_.require(submission());
    setPace(kHighPace);
    ASSERT_TRUE(await([&] { return !steps().empty(); })) << story();
    setPace(1);
    ASSERT_TRUE(await([&] { return steps().back().to < steps().back().from; })) << story();
    std::cout << story();
    expectEachOnceAtTheEnd();
  }

  void expectEachOnceAtTheEnd() {
    setPace(-1);
    ASSERT_TRUE(await([&] { return view_.status == "FINISHED"; }));
    std::vector<std::size_t> seen;
    for (const std::string& line : linesOf(readFile(file("seen")))) seen.push_back(std::stoul(line));
    std::ranges::sort(seen);
    std::vector<std::size_t> all(std::stoul(readFile(file("total"))));
    std::iota(all.begin(), all.end(), 0);
    EXPECT_EQ(seen, all);
    EXPECT_EQ(component("tide").totals.acked, all.size());
    EXPECT_EQ(component("wait").totals.executed, all.size());
  }

 private:
  const TestCluster& cluster_;
  std::string kind_;
  internal::RpcClient nimbus_;
  LiveView view_;
};

class ClusterAutoscaling : public testing::Test {
 protected:
  const TestCluster cluster{1};
};

// They mostly wait, and so run side by side.
TEST_F(ClusterAutoscaling, FollowsARiseAndAFall) {
  Tidal hidden{cluster, "hidden"};
  Tidal lag{cluster, "lag"};
  Tidal counted{cluster, "counted"};
  std::array runs{std::async(std::launch::async, &Tidal::followsARiseAndAFall, &hidden),
                  std::async(std::launch::async, &Tidal::followsARiseAndAFall, &lag),
                  std::async(std::launch::async, &Tidal::growsAndShrinks, &counted)};
  for (std::future<void>& run : runs) run.get();

  EXPECT_THAT(hidden.story(), HasSubstr("hides the true demand"));
  EXPECT_THAT(lag.story(), HasSubstr("records wait at the source of 'tide'"));
  EXPECT_THAT(readFile(cluster.home() / "cluster" / "nimbus.log"),
              HasSubstr("autoscaling 'hidden': 'wait' goes from 2 to"));
}

TEST_F(ClusterAutoscaling, ShedsThenScalesThenReturnsToExact) {
  Tidal it{cluster, "goal"};
  const auto rate = [&] { return it.component("mean").sampling.value_or(internal::SamplingView{}).rate; };
  cluster.require(it.submission());
  it.setPace(kHighPace);
  ASSERT_TRUE(it.await([&] { return rate() < 0.7; }));
  EXPECT_THAT(it.steps(), testing::IsEmpty());

  ASSERT_TRUE(it.settlesAt(kHighPace)) << it.story();
  EXPECT_TRUE(it.await([&] { return rate() == 1; }));
  EXPECT_LE(it.steps().size(), 3) << it.story();
  EXPECT_THAT(it.story(), HasSubstr("to meet a latency goal"));
  std::cout << it.story();
}

TEST_F(ClusterAutoscaling, SubmitSaysWhatScalesAndRefusesWhatCannot) {
  const std::string told = cluster.require(Tidal{cluster, "hidden"}.submission()).err;
  EXPECT_THAT(told, HasSubstr("autoscaling sets the executors of 'wait' (1 to 24)\n"));
  EXPECT_THAT(told, HasSubstr("only managed state is kept"));
  EXPECT_TRUE(
      refused(cluster.run(Tidal{cluster, "split"}.submission()), 1, "cannot grow to topology.autoscale.max.executors"));
}

TEST_F(ClusterAutoscaling, LeavesABoltAloneOnceItsGrowthIsUndone) {
  Tidal it{cluster, "keyed"};
  cluster.require(it.submission());
  it.setPace(kHighPace);
  ASSERT_TRUE(it.await([&] { return it.view().scaling.size() == 2; })) << it.story();
  EXPECT_THAT(it.view().scaling.back().reason, HasSubstr("the last step was undone")) << it.story();
  EXPECT_EQ(it.component("wait").executorCount, 1);
  EXPECT_TRUE(it.await([&] { return it.component("wait").rates.executed > 0; }));
}

TEST_F(ClusterAutoscaling, AShortRunKeepsItsExactTotals) {
  Tidal it{cluster, "hidden"};
  std::ofstream{it.file("pace")} << "1000000 10\n2000000 -1\n";
  cluster.require(it.submission());
  it.expectEachOnceAtTheEnd();
  EXPECT_EQ(it.component("tide").totals.emitted, 10);
}

}  // namespace
}  // namespace bora::test
