// An endless topology on two workers, with a slow bolt that logs, and text that would colour a terminal.
#include <unistd.h>

#include <thread>

#include <bora/bora.hpp>

namespace {

class Numbers : public bora::Spout {
 public:
  void declareOutputFields(bora::OutputDeclarer& out) override { out.declare({"number"}); }
  void nextTuple(bora::SpoutCollector& out) override {
    ++last_;
    out.emitReliable(last_, static_cast<std::int64_t>(last_));
  }

 private:
  bora::MessageId last_ = 0;
};

class Slow : public bora::BasicBolt {
 public:
  void declareOutputFields(bora::OutputDeclarer& out) override {
    out.declare({"number", "text"});
    out.declareStream("large", {"text"});
    out.declareStream("silent", {"text"});
  }
  void prepare(bora::TaskContext& context) override {
    log_ = &context.log();
    context.reportError("a complaint");
  }
  void execute(const bora::Tuple& in, bora::BasicCollector& out) override {
    std::this_thread::sleep_for(std::chrono::milliseconds{5});
    log_->debug("detail from " + std::to_string(getpid()));
    out.emit(in.get<std::int64_t>(0), "\033[31m\u009b31mred");
    if (++executed_ % 20 == 0) out.stream("large").emit(std::string(10'000, 'x'));
  }

 private:
  const bora::Logger* log_ = nullptr;
  int executed_ = 0;
};

class Sink : public bora::BasicBolt {
 public:
  void prepare(bora::TaskContext& context) override { log_ = &context.log(); }
  void execute(const bora::Tuple& /*in*/, bora::BasicCollector& /*out*/) override { log_->debug("sunk"); }

 private:
  const bora::Logger* log_ = nullptr;
};

}  // namespace

BORA_TOPOLOGY(builder, config, args) {
  builder.setSpout("numbers", Numbers{});
  builder.setBolt("slow", Slow{}, 2).fieldsGrouping("numbers", {"number"});
  builder.setBolt("sink", Sink{}).shuffleGrouping("slow");
  config.setNumWorkers(2);
  config.set("topology.max.spout.pending", 200);
}
