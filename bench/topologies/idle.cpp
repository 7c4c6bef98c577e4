// Spouts that have nothing to emit, and bolts that wait for them. It runs until it is stopped.
#include "bench/topologies/support.hpp"

namespace bora::bench {
namespace {

class Empty : public Spout {
 public:
  void declareOutputFields(OutputDeclarer& out) override { out.declare({"value"}); }
  void open(TaskContext& context) override {
    if (context.taskIndex() + 1 == context.taskCount()) announceReady();
  }
  void nextTuple(SpoutCollector& /*out*/) override {}
};

class Waiting : public BasicBolt {
 public:
  void execute(const Tuple& /*in*/, BasicCollector& /*out*/) override {}
};

void build(TopologyBuilder& builder, const std::vector<std::string>& args) {
  expectArguments(args, 2, "SPOUT_EXECUTORS BOLT_EXECUTORS");
  builder.setSpout("empty", Empty{}, static_cast<int>(wholeNumber(args[0])));
  builder.setBolt("waiting", Waiting{}, static_cast<int>(wholeNumber(args[1]))).shuffleGrouping("empty");
}

}  // namespace
}  // namespace bora::bench

BORA_TOPOLOGY(builder, config, args) {
  bora::bench::build(builder, args);
}
