// A user's own test program: it links the library, and runs a topology without `bora`.
#include <bora/bora.hpp>

class Once : public bora::Spout {
 public:
  void declareOutputFields(bora::OutputDeclarer& out) override { out.declare({"number"}); }
  void nextTuple(bora::SpoutCollector& out) override {
    out.emit(42);
    out.finish();
  }
};

int main() {
  bora::TopologyBuilder builder;
  builder.setSpout("once", Once{});
  builder.setBolt("print", bora::PrintBolt{}).shuffleGrouping("once");
  bora::LocalCluster{builder}.wait();
}
