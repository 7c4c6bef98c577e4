// The least of topologies, for the tests that build one against other releases.
#include <bora/entry_point.hpp>

namespace {

class Once : public bora::Spout {
 public:
  void declareOutputFields(bora::OutputDeclarer& out) override { out.declare({"n"}); }
  void nextTuple(bora::SpoutCollector& out) override {
    out.emit(1);
    out.finish();
  }
};

}  // namespace

BORA_TOPOLOGY(builder, config, args) {
  builder.setSpout("once", Once{});
}
