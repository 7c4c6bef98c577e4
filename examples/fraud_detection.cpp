// Finds stolen cards. A thief tries one with three tiny payments, and within ten minutes spends much in the same
// country: the card is "drained". If the time runs out first, it was only "probed".
// The file has the columns card, time, amount and country, in any order of time. Without one, the payments are made up.
//
//   bora run fraud_detection [-- FILE]
#include <random>

#include <bora/bora.hpp>

using namespace std::chrono_literals;

// 100,000 payments with 1,000 cards, the same in every run, and up to five seconds out of order. Ten cards are stolen.
class MadeUpPayments : public bora::Spout {
 public:
  void declareOutputFields(bora::OutputDeclarer& out) override { out.declare({"card", "amount", "country"}); }

  void nextTuple(bora::SpoutCollector& out) override {
    const bora::Time now = std::chrono::sys_days{2024y / 1 / 1} + count_ * 1s;
    const auto cents = 200 + random_() % 80'000;
    out.at(now - 1s * static_cast<int>(random_() % 6)).emit(random_() % 1000, static_cast<double>(cents) / 100, "NL");

    const int thief = count_ / 10'000;
    const int second = count_ % 10'000;
    if (second == 20 || second == 40 || second == 60) out.at(now).emit(100 + thief, 0.5, "BR");
    if (second == 300 && thief % 3 != 2) out.at(now).emit(100 + thief, 900.0 + 50 * thief, "BR");
    if (++count_ == 100'000) out.finish();
  }

 private:
  std::mt19937 random_{1};
  int count_ = 0;
};

static bool isTiny(const bora::Tuple& payment) {
  return payment.get<double>("amount") < 1;
}

static bool isLargeAndNearby(const bora::Tuple& payment, const bora::Match& soFar) {
  return payment.get<double>("amount") >= 500 &&
         payment.get<std::string_view>("country") == soFar.last("probes").get<std::string_view>("country");
}

static void alert(const bora::Match& match, bora::BasicCollector& out) {
  if (match.events("probes").size() < 3) return;
  const bora::Tuple& first = match.first("probes");
  const auto card = first.get<bora::Value>("card");
  if (match.events("spend").empty()) return out.emit(card, "probed", first.eventTime(), nullptr);
  out.emit(card, "drained", first.eventTime(), match.first("spend").get<double>("amount"));
}

BORA_TOPOLOGY(builder, config, args) {
  if (args.size() > 1) throw bora::TopologyError{"fraud_detection takes one file at most"};
  if (args.empty()) {
    builder.setSpout("payments", MadeUpPayments{}).setWatermarkDelay(5s);
  } else {
    builder.setSpout("payments", bora::FileSpout{args[0]}.columns({"card", "amount", "country"}).eventTime("time"));
  }

  bora::Pattern theft = bora::Pattern::begin("probes").where(isTiny).times(3);
  theft.followedBy("spend").where(isLargeAndNearby);
  theft.within(10min).skipPastLastEvent();

  const bora::Fields row{"card", "alert", "since", "amount"};
  builder
      .setBolt("thefts", bora::PatternMatcher{theft}.groupBy({"card"}).select(row, alert).selectPartial(row, alert), 2)
      .fieldsGrouping("payments", {"card"});
  builder.setBolt("print", bora::PrintBolt{}).globalGrouping("thefts").globalGrouping("thefts", bora::kTimedOutStream);
}
