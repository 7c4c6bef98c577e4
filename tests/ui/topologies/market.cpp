// Made-up trades with a bolt that is too slow for them, and quotes with an estimator that has a goal.
// Given a text, it also uses that wherever a user's text can go: in names, values, errors and logs.
#include <cmath>
#include <random>
#include <thread>

#include <bora/bora.hpp>

using namespace std::chrono_literals;

namespace {

// As many as are taken, up to 5,000 a second. Prices swing slowly, with much noise.
class Feed : public bora::Spout {
 public:
  explicit Feed(std::vector<std::string> tickers) : tickers_(std::move(tickers)) {}

  void declareOutputFields(bora::OutputDeclarer& out) override { out.declare({"id", "ticker", "price"}); }

  void nextTuple(bora::SpoutCollector& out) override {
    const auto now = std::chrono::system_clock::now();
    if (now < due_) return out.wakeAfter(due_ - now + 5ms);
    due_ = std::max(due_, now - 20ms) + 200us;

    const std::size_t ticker = random_() % tickers_.size();
    const double seconds = std::chrono::duration<double>(now.time_since_epoch()).count();
    const double level = (100 + 40 * static_cast<double>(ticker)) * (1 + 0.08 * std::sin(seconds / 11));
    const double price = std::round(level * noise_(random_) * 100) / 100;
    out.at(now).emitReliable(static_cast<bora::MessageId>(id_), id_, tickers_[ticker], price);
    ++id_;
  }

 private:
  std::vector<std::string> tickers_;
  std::chrono::system_clock::time_point due_;
  // Too large for a double to hold exactly.
  std::int64_t id_ = 4'611'686'018'427'387'904;
  // NOLINTNEXTLINE(bugprone-random-generator-seed): runs are to be alike.
  std::mt19937 random_{1};
  std::uniform_real_distribution<double> noise_{0.85, 1.15};
};

// It sleeps, so more executors help even on a machine that has no core to spare.
class Enrich : public bora::BasicBolt {
 public:
  void declareOutputFields(bora::OutputDeclarer& out) override { out.declare({"ticker", "price"}); }

  void execute(const bora::Tuple& in, bora::BasicCollector& out) override {
    std::this_thread::sleep_for(4ms);
    out.emit(in.get<std::string_view>("ticker"), in.get<double>("price"));
  }
};

class Positions : public bora::BasicBolt {
 public:
  void prepare(bora::TaskContext& context) override { updates_ = context.state().value<std::int64_t>("updates"); }

  void execute(const bora::Tuple& in, bora::BasicCollector& /*out*/) override {
    ++updates_[in.get<std::string_view>("ticker")];
  }

 private:
  bora::ValueState<std::int64_t> updates_;
};

class Parrot : public bora::BasicBolt {
 public:
  explicit Parrot(std::string text) : text_(std::move(text)) {}

  void declareOutputFields(bora::OutputDeclarer& out) override { out.declareStream(text_, {text_}); }

  void prepare(bora::TaskContext& context) override {
    context.log().warn("logged " + text_);
    context.reportError("reported " + text_);
    context.metrics().counter(text_).add();
  }

  void execute(const bora::Tuple& /*in*/, bora::BasicCollector& out) override { out.stream(text_).emit(text_); }

 private:
  std::string text_;
};

}  // namespace

BORA_TOPOLOGY(builder, config, args) {
  const std::vector<std::string> tickers{args.empty() ? "ACME" : args[0], "GLOBEX"};
  builder.setSpout("trades", Feed{tickers});
  builder.setSpout("quotes", Feed{tickers}).setWatermarkDelay(0ms);
  builder.setBolt("enrich", Enrich{}).shuffleGrouping("trades");
  builder
      .setBolt("prices",
               bora::Estimator{}.groupBy({"ticker"}).window(bora::Tumbling{1s}).mean("price").within(0.02, 0.95))
      .fieldsGrouping("quotes", {"ticker"});
  builder.setBolt("positions", Positions{}, 2)
      .fieldsGrouping("enrich", {"ticker"})
      .fieldsGrouping("prices", {"ticker"});
  if (!args.empty()) builder.setBolt(args[0], Parrot{args[0]}).shuffleGrouping("prices");
  config.setNumWorkers(2);
}
