// A matcher between the steps of a typed stream, as docs/patterns.md shows it.
#include <gmock/gmock.h>

#include <bora/pattern.hpp>
#include <bora/streams.hpp>
#include <bora/testing.hpp>

namespace bora::test {

struct CardPayment {
  std::string card;
  double amount = 0;
  Time time;
};

struct CardAlert {
  std::string card;
  double amount = 0;
};

namespace {

using namespace std::chrono_literals;

TEST(PatternInAStream, TakesAndGivesStructs) {
  const std::vector<CardPayment> payments{{"stolen", 900, Time{3s}},
                                          {"stolen", 0.5, Time{1s}},
                                          {"probed", 0.25, Time{2s}},
                                          {"sound", 700, Time{4s}},
                                          {"probed", 800, Time{1h}}};
  Pattern theft = Pattern::begin("probe").where([](const Tuple& event) { return event.get<double>("amount") < 1; });
  theft.followedBy("spend").where([](const Tuple& event) { return event.get<double>("amount") > 500; }).within(10min);
  const Fields alert{"card", "amount"};
  const auto lastPayment = [](const Match& match, BasicCollector& out) {
    const Tuple& last = match.events().back();
    out.emit(last.get<std::string>("card"), last.get<double>("amount"));
  };
  const auto matcher =
      PatternMatcher{theft}.groupBy({"card"}).select(alert, lastPayment).selectPartial(alert, lastPayment);

  const CaptureBolt thefts;
  const CaptureBolt probes;
  TopologyBuilder builder;
  const StreamBuilder streams{builder};
  streams.fromRange("payments", payments, 2)
      .eventTime(&CardPayment::time, 5s)
      .through<CardAlert>("thefts", matcher, {"card"})
      .map([](const CardAlert& found) { return found.card; })
      .to("alerts", thefts);
  streams.from<CardAlert>("thefts", kTimedOutStream).to("suspicions", probes);
  LocalCluster{builder}.wait();

  EXPECT_THAT(thefts.rows(), testing::ElementsAre(Values{"stolen"}));
  EXPECT_THAT(probes.rows(), testing::ElementsAre(Values{"probed", 0.25}));
}

}  // namespace
}  // namespace bora::test
