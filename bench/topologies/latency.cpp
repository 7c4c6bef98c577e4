// The latency workload of flink/FlinkBench.java: paced events over one keyed hop. Latency runs from
// when an event was due, so a stalled spout counts against it.
#include <map>

#include "bench/topologies/support.hpp"

namespace bora::bench {
namespace {

class Events : public SequenceSpout {
 public:
  using SequenceSpout::SequenceSpout;

  void declareOutputFields(OutputDeclarer& out) override { out.declare({"key", "number", "due_ns"}); }

 private:
  void emitNumber(std::int64_t number, std::int64_t dueNanos, SpoutCollector& out) override {
    out.emitReliable(static_cast<MessageId>(number), number % 1000, number, dueNanos);
  }
};

/// Reports how many events took each number of microseconds, rounded up. The first half of each
/// spout task's events is warm-up.
class Stopwatch : public BasicBolt {
 public:
  explicit Stopwatch(std::int64_t eventsPerSpoutTask) : share_(eventsPerSpoutTask) {}

  void declareOutputFields(OutputDeclarer& out) override { out.declare({"events", "checksum", "histogram_us"}); }
  void prepare(TaskContext& /*context*/) override { nanos_.reserve(static_cast<std::size_t>(share_)); }

  void execute(const Tuple& in, BasicCollector& /*out*/) override {
    const std::int64_t latency = nowNanos() - in.get<std::int64_t>(2);
    const auto number = in.get<std::int64_t>(1);
    if (number % share_ >= share_ / 2) nanos_.push_back(latency);
    checksum_ += number;
    ++events_;
  }

  void finish(BasicCollector& out) override {
    std::map<std::int64_t, std::int64_t> histogram;
    for (const std::int64_t nanos : nanos_) ++histogram[(nanos + 999) / 1000];
    out.emit(events_, checksum_, histogram);
  }

 private:
  std::int64_t share_;
  std::vector<std::int64_t> nanos_;
  std::int64_t events_ = 0;
  std::int64_t checksum_ = 0;
};

void build(TopologyBuilder& builder, const std::vector<std::string>& args) {
  expectArguments(args, 2, "EVENTS_PER_SECOND SECONDS");
  const std::int64_t rate = wholeNumber(args[0]);
  const std::int64_t share = rate * wholeNumber(args[1]) / kParallelism;
  builder.setSpout("events", Events{share * kParallelism, static_cast<double>(rate)}, kParallelism);
  builder.setBolt("stopwatch", Stopwatch{share}, kParallelism).fieldsGrouping("events", {"key"});
  builder.setBolt("print", PrintBolt{}).globalGrouping("stopwatch");
}

}  // namespace
}  // namespace bora::bench

BORA_TOPOLOGY(builder, config, args) {
  bora::bench::build(builder, args);
}
