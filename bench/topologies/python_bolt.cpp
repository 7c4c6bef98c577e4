// Sends numbered lines of ten words through one shell bolt, and counts the tuples that come back.
#include "bench/topologies/support.hpp"

namespace bora::bench {
namespace {

class Lines : public SequenceSpout {
 public:
  explicit Lines(std::int64_t total) : SequenceSpout(total, 0) {}

  void declareOutputFields(OutputDeclarer& out) override { out.declare({"number", "line"}); }

 private:
  void emitNumber(std::int64_t number, std::int64_t /*dueNanos*/, SpoutCollector& out) override {
    out.emitReliable(static_cast<MessageId>(number), number, "a cold wind comes down from the hills at night");
  }
};

class Total : public BasicBolt {
 public:
  void declareOutputFields(OutputDeclarer& out) override { out.declare({"tuples"}); }
  void execute(const Tuple& /*in*/, BasicCollector& /*out*/) override { ++tuples_; }
  void finish(BasicCollector& out) override { out.emit(tuples_); }

 private:
  std::int64_t tuples_ = 0;
};

void build(TopologyBuilder& builder, const std::vector<std::string>& args) {
  if (args.size() < 2) throw TopologyError{"this topology takes LINES COMMAND..."};
  builder.setSpout("lines", Lines{wholeNumber(args[0])});
  builder.setBolt("python", ShellBolt{std::vector(args.begin() + 1, args.end()), {"value"}}).shuffleGrouping("lines");
  builder.setBolt("total", Total{}).globalGrouping("python");
  builder.setBolt("print", PrintBolt{}).globalGrouping("total");
}

}  // namespace
}  // namespace bora::bench

BORA_TOPOLOGY(builder, config, args) {
  bora::bench::build(builder, args);
}
