// An endless topology with the metrics that the frozen programs lack, for interface.py.
#include <bora/bora.hpp>

namespace {

using namespace std::chrono_literals;

class Ticks : public bora::Spout {
 public:
  void declareOutputFields(bora::OutputDeclarer& out) override { out.declare({"n"}); }

  void open(bora::TaskContext& context) override {
    context.metrics().gauge("lag").set(1);
    context.metrics().histogram("sizes").record(1);
  }

  void nextTuple(bora::SpoutCollector& out) override {
    const bora::Time now = std::chrono::system_clock::now();
    if (now < due_) return;
    due_ = now + 50ms;
    out.at(now).emit(++count_ % 10);
    out.watermark(now);
  }

 private:
  bora::Time due_;
  int count_ = 0;
};

}  // namespace

BORA_TOPOLOGY(builder, config, args) {
  builder.setSpout("ticks", Ticks{});
  builder.setBolt("count", bora::Estimator{}.groupBy({"n"}).count().withLatency(10s).withCpu(1), 2)
      .fieldsGrouping("ticks", {"n"});
}
