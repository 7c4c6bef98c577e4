#include <bora/bora.hpp>
#include <unordered_map>

class Split : public bora::BasicBolt {  // anchors and acks for you
 public:
  void declareOutputFields(bora::OutputDeclarer& out) override { out.declare({"word"}); }
  void execute(const bora::Tuple& in, bora::BasicCollector& out) override {
    std::string_view line = in.get<std::string_view>("line");  // or by position: get<T>(0)
    out.emit(line.substr(0, line.find(' ')));                  // emit(values...)
  }
};

class Count : public bora::BasicBolt {
 public:
  void declareOutputFields(bora::OutputDeclarer& out) override { out.declare({"word", "count"}); }
  void execute(const bora::Tuple& in, bora::BasicCollector&) override {
    ++counts_[in.get<std::string>(0)];
  }
  void finish(bora::BasicCollector& out) override {  // every input has ended
    for (const auto& [word, count] : counts_) out.emit(word, count);
  }

 private:
  std::unordered_map<std::string, std::int64_t> counts_;
};

// builder: TopologyBuilder&, config: Config&, args: const std::vector<std::string>&
BORA_TOPOLOGY(builder, config, args) {
  builder.setSpout("lines", bora::LineSpout{args.at(0)}, 2);
  builder.setBolt("split", Split{}, 2).shuffleGrouping("lines");
  builder.setBolt("count", Count{}, 2).fieldsGrouping("split", {"word"});
  builder.setBolt("print", bora::PrintBolt{}).globalGrouping("count");
  config.setNumWorkers(2);
}
