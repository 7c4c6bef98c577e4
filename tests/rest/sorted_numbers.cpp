// A topology whose true counts are known. With the argument "stay", it idles once all numbers are acked.
#include <deque>

#include <bora/bora.hpp>

namespace {

constexpr std::uint64_t kNumbers = 10'000;

class Numbers : public bora::Spout {
 public:
  explicit Numbers(bool stays) : stays_(stays) {}
  void declareOutputFields(bora::OutputDeclarer& out) override { out.declare({"number", "again"}); }
  void nextTuple(bora::SpoutCollector& out) override {
    if (!failed_.empty()) {
      out.emitReliable(failed_.front(), static_cast<std::int64_t>(failed_.front()), true);
      failed_.pop_front();
    } else if (next_ < kNumbers) {
      out.emitReliable(next_, static_cast<std::int64_t>(next_), false);
      ++next_;
    } else if (acked_ == kNumbers && !stays_) {
      out.finish();
    }
  }
  void ack(bora::MessageId /*id*/) override { ++acked_; }
  void fail(bora::MessageId id) override { failed_.push_back(id); }

 private:
  bool stays_;
  std::uint64_t next_ = 0;
  std::uint64_t acked_ = 0;
  std::deque<std::uint64_t> failed_;
};

/// Fails every tenth number once, and sends every fourth to a stream of its own.
class Sort : public bora::BasicBolt {
 public:
  void declareOutputFields(bora::OutputDeclarer& out) override {
    out.declareStream("fourth", {"number"});
    out.declareStream("rest", {"number"});
  }
  void execute(const bora::Tuple& in, bora::BasicCollector& out) override {
    const auto number = in.get<std::int64_t>("number");
    if (number % 10 == 0 && !in.get<bool>("again")) throw bora::FailedException{};
    out.stream(number % 4 == 0 ? "fourth" : "rest").emit(number);
  }
};

class Sink : public bora::BasicBolt {
 public:
  void prepare(bora::TaskContext& context) override { context.reportError("a sink's complaint"); }
  void execute(const bora::Tuple& /*in*/, bora::BasicCollector& /*out*/) override {}
};

}  // namespace

BORA_TOPOLOGY(builder, config, args) {
  builder.setSpout("numbers", Numbers{!args.empty()});
  builder.setBolt("sort", Sort{}, 2).shuffleGrouping("numbers");
  builder.setBolt("sink", Sink{}, 2).allGrouping("sort", "fourth").shuffleGrouping("sort", "rest");
  // No tree may time out, however busy the machine is.
  config.setNumWorkers(2).setMessageTimeoutSecs(300);
}
