#include <bora/bora.hpp>

using namespace std::chrono_literals;

class Split : public bora::BasicBolt {  // anchors and acks for you
 public:
  void declareOutputFields(bora::OutputDeclarer& out) override { out.declare({"word"}); }
  void execute(const bora::Tuple& in, bora::BasicCollector& out) override {
    std::string_view line = in.get<std::string_view>("line");  // or by position: get<T>(0)
    out.emit(line.substr(0, line.find(' ')));                  // emit(values...)
  }
};

bora::Estimator withAGoal() {
  return bora::Estimator{}.groupBy({"ticker"}).window(bora::Tumbling{1min}).mean("price").within(0.02, 0.95);
}

BORA_TOPOLOGY(builder, config, args) {
  builder.setSpout("lines", bora::LineSpout{args.at(0)}, 2);
  builder.setBolt("sample", bora::BernoulliSampler{0.05}, 2).shuffleGrouping("lines");
  builder.setBolt("split", Split{}, 2).shuffleGrouping("sample");
  builder.setBolt("count", bora::Estimator{}.groupBy({"word"}).count(), 2)  // also .sum("f"), .mean("f")
      .fieldsGrouping("split", {"word"});
  // emits word, count, count_low, count_high, ...; .sum("f") gives sum_f, sum_f_low, sum_f_high
  builder.setBolt("print", bora::PrintBolt{}).globalGrouping("count");
}
