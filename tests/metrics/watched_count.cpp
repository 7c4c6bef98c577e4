// Passes 20,000 numbers through two workers, and appends its own metrics to a file, as JSON lines.
#include <fstream>

#include <bora/bora.hpp>

namespace {

class Numbers : public bora::Spout {
 public:
  void declareOutputFields(bora::OutputDeclarer& out) override { out.declare({"n"}); }
  void nextTuple(bora::SpoutCollector& out) override {
    if (next_ == 20'000) return out.finish();
    out.emitReliable(next_, next_);
    ++next_;
  }

 private:
  bora::MessageId next_ = 0;
};

class Sink : public bora::BasicBolt {
 public:
  void execute(const bora::Tuple& /*in*/, bora::BasicCollector& /*out*/) override {}
};

class Append : public bora::BasicBolt {
 public:
  explicit Append(std::string path) : path_(std::move(path)) {}

  void execute(const bora::Tuple& in, bora::BasicCollector& /*out*/) override {
    std::ofstream{path_, std::ios::app} << in.toJson() << '\n';
  }

 private:
  std::string path_;
};

}  // namespace

BORA_TOPOLOGY(builder, config, args) {
  builder.setSpout("numbers", Numbers{});
  builder.setBolt("sink", Sink{}, 4).fieldsGrouping("numbers", {"n"});
  builder.setSpout("metrics", bora::MetricsSpout{std::chrono::hours{1}});
  builder.setBolt("append", Append{args.at(0)}).globalGrouping("metrics");
  config.setNumWorkers(2);
}
