// An endless spout before a bolt that never returns from its first tuple. It runs until it is killed.
#include <thread>

#include "bench/topologies/support.hpp"

namespace bora::bench {
namespace {

class Endless : public Spout {
 public:
  explicit Endless(double perSecond) : pacer_(perSecond) {}

  void declareOutputFields(OutputDeclarer& out) override { out.declare({"text"}); }
  void nextTuple(SpoutCollector& out) override {
    if (pacer_.takeTurn(out)) out.emitReliable(next_++, text_);
  }

 private:
  Pacer pacer_;
  std::string text_ = std::string(100, 'x');
  MessageId next_ = 0;
};

class Stalled : public BasicBolt {
 public:
  void execute(const Tuple& /*in*/, BasicCollector& /*out*/) override {
    announceReady();
    for (;;) std::this_thread::sleep_for(std::chrono::hours{1});
  }
};

void build(TopologyBuilder& builder, const std::vector<std::string>& args) {
  expectArguments(args, 1, "TUPLES_PER_SECOND, where 0 is flat out");
  builder.setSpout("endless", Endless{static_cast<double>(wholeNumber(args[0])) / kParallelism}, kParallelism);
  builder.setBolt("stalled", Stalled{}, kParallelism).shuffleGrouping("endless");
}

}  // namespace
}  // namespace bora::bench

BORA_TOPOLOGY(builder, config, args) {
  bora::bench::build(builder, args);
}
