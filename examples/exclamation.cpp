// Storm's first topology: words pass through two bolts, and each adds "!!!".
//
//   bora run exclamation [-- WORD...]
#include <bora/bora.hpp>

class Words : public bora::Spout {
 public:
  explicit Words(std::vector<std::string> words) : words_(std::move(words)) {}

  void declareOutputFields(bora::OutputDeclarer& out) override { out.declare({"word"}); }

  void nextTuple(bora::SpoutCollector& out) override {
    if (next_ == words_.size()) {
      out.finish();
    } else {
      out.emitReliable(next_, words_[next_]);  // Bora will call ack or fail with this id
      ++next_;
    }
  }

 private:
  std::vector<std::string> words_;
  std::size_t next_ = 0;
};

// A Bolt anchors and acks by hand. A BasicBolt, as in word_count.cpp, leaves both to Bora.
class Exclaim : public bora::Bolt {
 public:
  void declareOutputFields(bora::OutputDeclarer& out) override { out.declare({"word"}); }

  void execute(const bora::Tuple& in, bora::Collector& out) override {
    out.anchored(in).emit(in.get<std::string>("word") + "!!!");
    out.ack(in);
  }
};

BORA_TOPOLOGY(builder, config, args) {
  const std::vector<std::string> winds{"bora", "mistral", "sirocco", "levanter", "meltemi"};

  builder.setSpout("words", Words{args.empty() ? winds : args});
  builder.setBolt("exclaim1", Exclaim{}, 3).shuffleGrouping("words");
  builder.setBolt("exclaim2", Exclaim{}, 2).shuffleGrouping("exclaim1");
  builder.setBolt("print", bora::PrintBolt{}).globalGrouping("exclaim2");
}
