// Reads a Kafka topic to its end, with one spout task and one bolt.
#include <ctime>

#include "bench/kafka_tally.hpp"
#include "bench/topologies/support.hpp"

namespace bora::bench {
namespace {

class Total : public BasicBolt {
 public:
  explicit Total(std::int64_t expected) : tally_(expected) {}

  void declareOutputFields(OutputDeclarer& out) override { out.declare({"records", "sum", "seconds", "cpu_seconds"}); }
  void execute(const Tuple& in, BasicCollector& /*out*/) override { tally_.add(in.get<std::string_view>(0)); }
  void finish(BasicCollector& out) override {
    out.emit(tally_.records(), tally_.sum(), tally_.seconds(), static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  }

 private:
  KafkaTally tally_;
};

void build(TopologyBuilder& builder, const std::vector<std::string>& args) {
  expectArguments(args, 3, "BROKERS TOPIC RECORDS");
  builder.setSpout("records", KafkaSpout{args[0], args[1]}.finishAtEnd());
  builder.setBolt("total", Total{wholeNumber(args[2])}).shuffleGrouping("records");
  builder.setBolt("print", PrintBolt{}).globalGrouping("total");
}

}  // namespace
}  // namespace bora::bench

BORA_TOPOLOGY(builder, config, args) {
  bora::bench::build(builder, args);
}
