// Prints the lines of the resource data/names.txt, each after the words of a library among the resources.
#include <bora/bora.hpp>

extern "C" const char* greeterWords();

namespace {

class Greet : public bora::BasicBolt {
 public:
  void declareOutputFields(bora::OutputDeclarer& out) override { out.declare({"greeting", "name"}); }
  void execute(const bora::Tuple& in, bora::BasicCollector& out) override {
    out.emit(greeterWords(), in.get<std::string_view>("line"));
  }
};

}  // namespace

BORA_TOPOLOGY(builder, config, args) {
  builder.setSpout("names", bora::LineSpout{"data/names.txt"});
  builder.setBolt("greet", Greet{}).shuffleGrouping("names");
  builder.setBolt("print", bora::PrintBolt{}).shuffleGrouping("greet");
}
