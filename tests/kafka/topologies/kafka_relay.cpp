// Copies a topic to another, or to the files of FOLDER/out. It only trickles unless FOLDER/hurry exists.
// The brokers and the group come from the config.
#include <filesystem>
#include <thread>

#include <bora/entry_point.hpp>
#include <bora/file_sink.hpp>
#include <bora/kafka.hpp>

namespace {

class Valve : public bora::BasicBolt {
 public:
  explicit Valve(std::filesystem::path order) : order_(std::move(order)) {}

  void declareOutputFields(bora::OutputDeclarer& out) override { out.declare(out.inputFields()); }

  void execute(const bora::Tuple& in, bora::BasicCollector& out) override {
    if (tuples_++ % 100 == 0) hurries_ = exists(order_);
    if (!hurries_) std::this_thread::sleep_for(std::chrono::milliseconds{1});
    out.emitValues(in);
  }

 private:
  std::filesystem::path order_;
  std::int64_t tuples_ = 0;
  bool hurries_ = false;
};

}  // namespace

// Its args are FOLDER, the topic to read, and perhaps the one to write.
BORA_TOPOLOGY(builder, config, args) {
  const std::filesystem::path folder = args.at(0);
  builder.setSpout("in", bora::KafkaSpout{"", args.at(1)}.csv({{"n", bora::ColumnType::Integer}}), 2);
  builder.setBolt("valve", Valve{folder / "hurry"}, 2).shuffleGrouping("in");
  if (args.size() > 2) {
    builder.setBolt("out", bora::KafkaSink{"", args[2]}.key("n").text("n"), 2).shuffleGrouping("valve");
  } else {
    builder.setBolt("out", bora::FileSink{folder / "out"}.csv(), 2).shuffleGrouping("valve");
  }
  config.setNumWorkers(2);
}
