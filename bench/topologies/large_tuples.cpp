// The workload of flink/LargeTuples.java: acked tuples with a payload of 1 KB cross one keyed hop to a running count.
#include "bench/topologies/meter.hpp"

namespace bora::bench {
namespace {

constexpr std::size_t kKeys = 1000;
constexpr std::size_t kPayloadBytes = 1024;

class Payloads : public SequenceSpout {
 public:
  explicit Payloads(std::int64_t tuples) : SequenceSpout(tuples, 0), byKey_(kKeys) {
    for (std::size_t key = 0; key < kKeys; ++key) {
      for (std::size_t place = 0; place < kPayloadBytes; ++place) {
        byKey_[key] += static_cast<char>(((31 * key) + (7 * place)) % 127);
      }
    }
  }

  void declareOutputFields(OutputDeclarer& out) override { out.declare({"key", "payload"}); }

 private:
  void emitNumber(std::int64_t number, std::int64_t /*dueNanos*/, SpoutCollector& out) override {
    const auto id = static_cast<MessageId>(number);
    out.emitReliable(id, id % kKeys, byKey_[id % kKeys]);
  }

  std::vector<std::string> byKey_;
};

/// Adds up each running count and the byte of the payload that it points to.
class Count : public BasicBolt {
 public:
  explicit Count(std::shared_ptr<Meter> meter) : meter_(std::move(meter)) {}

  void declareOutputFields(OutputDeclarer& out) override { out.declare({"sum"}); }
  void prepare(TaskContext& context) override { counts_ = context.state().value<std::uint64_t>("counts"); }

  void execute(const Tuple& in, BasicCollector& /*out*/) override {
    const std::uint64_t count = ++counts_[in.get<std::int64_t>(0)];
    sum_ += count + static_cast<unsigned char>(in.get<std::string_view>(1).at(count % kPayloadBytes));
    if (++tuples_ % Meter::kStep == 0) meter_->step();
  }

  void finish(BasicCollector& out) override { out.emit(sum_); }

 private:
  std::shared_ptr<Meter> meter_;
  ValueState<std::uint64_t> counts_;
  std::int64_t tuples_ = 0;
  std::uint64_t sum_ = 0;
};

void build(TopologyBuilder& builder, const std::vector<std::string>& args) {
  expectArguments(args, 1, "TUPLES");
  const std::int64_t tuples = wholeNumber(args[0]);
  const auto meter = std::make_shared<Meter>(tuples);
  builder.setSpout("payloads", Payloads{tuples}, kParallelism);
  builder.setBolt("count", Count{meter}, kParallelism).fieldsGrouping("payloads", {"key"});
  builder.setBolt("checksum", Checksum{meter, [](const Tuple& in) { return in.get<std::uint64_t>(0); }})
      .globalGrouping("count");
  builder.setBolt("print", PrintBolt{}).globalGrouping("checksum");
}

}  // namespace
}  // namespace bora::bench

BORA_TOPOLOGY(builder, config, args) {
  bora::bench::build(builder, args);
}
