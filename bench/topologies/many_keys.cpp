// Puts distinct keys into managed state, in no order, and at the end reads them all back.
#include <array>

#include "bench/topologies/support.hpp"

namespace bora::bench {
namespace {

/// Sixteen hex digits, and other ones for each number.
class ScrambledKey {
 public:
  explicit ScrambledKey(std::int64_t number) {
    std::uint64_t bits = scrambled(number);
    for (char& digit : digits_) {
      digit = "0123456789abcdef"[bits >> 60];
      bits <<= 4;
    }
  }

  [[nodiscard]] std::string_view text() const { return {digits_.data(), digits_.size()}; }

 private:
  std::array<char, 16> digits_{};
};

class Keys : public SequenceSpout {
 public:
  explicit Keys(std::int64_t count) : SequenceSpout(count, 0) {}

  void declareOutputFields(OutputDeclarer& out) override {
    out.declare({"key", "number"});
    out.declareRewindable();
  }

 private:
  void emitNumber(std::int64_t number, std::int64_t /*dueNanos*/, SpoutCollector& out) override {
    out.emitReliable(static_cast<MessageId>(number), ScrambledKey{number}.text(), number);
  }
};

class Store : public BasicBolt {
 public:
  void declareOutputFields(OutputDeclarer& out) override { out.declare({"keys", "wrong", "checksum", "peak_rss_kb"}); }
  void prepare(TaskContext& context) override { numbers_ = context.state().value<std::int64_t>("numbers"); }

  // Adding reads the key first, as a count would, and shows a tuple that came twice.
  void execute(const Tuple& in, BasicCollector& /*out*/) override {
    numbers_[in.get<std::string_view>(0)] += in.get<std::int64_t>(1);
  }

  void finish(BasicCollector& out) override {
    std::int64_t keys = 0;
    std::int64_t wrong = 0;
    std::int64_t checksum = 0;
    numbers_.forEach([&](const Key& key, std::int64_t number) {
      ++keys;
      if (key.get<std::string_view>() != ScrambledKey{number}.text()) ++wrong;
      checksum += number;
    });
    out.emit(keys, wrong, checksum, peakResidentKiB());
  }

 private:
  ValueState<std::int64_t> numbers_;
};

void build(TopologyBuilder& builder, const std::vector<std::string>& args) {
  expectArguments(args, 1, "KEYS");
  builder.setSpout("keys", Keys{wholeNumber(args[0])}, kParallelism);
  builder.setBolt("store", Store{}, kParallelism).fieldsGrouping("keys", {"key"});
  builder.setBolt("print", PrintBolt{}).globalGrouping("store");
}

}  // namespace
}  // namespace bora::bench

BORA_TOPOLOGY(builder, config, args) {
  bora::bench::build(builder, args);
}
