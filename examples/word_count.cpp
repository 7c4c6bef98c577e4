// Counts the words of some files, or of standard input.
//
//   bora run word_count [-- FILE...]
#include <unordered_map>

#include <bora/bora.hpp>

#include "split.hpp"

class Count : public bora::BasicBolt {
 public:
  void declareOutputFields(bora::OutputDeclarer& out) override { out.declare({"word", "count"}); }

  void execute(const bora::Tuple& in, bora::BasicCollector& /*out*/) override { ++counts_[in.get<std::string>(0)]; }

  // Called once the input has ended, or after Ctrl-C.
  void finish(bora::BasicCollector& out) override {
    for (const auto& [word, count] : counts_) out.emit(word, count);
  }

 private:
  std::unordered_map<std::string, std::int64_t> counts_;
};

BORA_TOPOLOGY(builder, config, args) {
  builder.setSpout("lines", args.empty() ? bora::LineSpout{"-"} : bora::LineSpout{args}, 2);
  builder.setBolt("split", Split{}, 2).shuffleGrouping("lines");
  builder.setBolt("count", Count{}, 2).fieldsGrouping("split", {"word"});  // equal words meet in one task
  builder.setBolt("print", bora::PrintBolt{}).globalGrouping("count");
}
