// Appends the lines of one file to another, a millisecond's work for each: slow enough to watch on a cluster.
//
//   bora submit slow_copy --name copy -- /path/to/FROM /path/to/TO
#include <fstream>
#include <thread>

#include <bora/bora.hpp>

class Work : public bora::BasicBolt {
 public:
  void declareOutputFields(bora::OutputDeclarer& out) override { out.declare({"line"}); }

  void execute(const bora::Tuple& in, bora::BasicCollector& out) override {
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
    out.emit(in.get<std::string_view>("line"));
  }
};

class Append : public bora::BasicBolt {
 public:
  explicit Append(std::string path) : path_(std::move(path)) {}

  void prepare(bora::TaskContext& /*context*/) override {
    file_.open(path_, std::ios::app);
    if (!file_) throw bora::Error{"cannot open '" + path_ + "' to append to it"};
  }

  // The line is acked on return, so by then it must have left this process.
  void execute(const bora::Tuple& in, bora::BasicCollector& /*out*/) override {
    file_.clear();
    file_ << in.get<std::string_view>("line") << '\n' << std::flush;
    if (!file_) throw bora::Error{"cannot write to '" + path_ + "'"};
  }

 private:
  std::string path_;
  std::ofstream file_;
};

BORA_TOPOLOGY(builder, config, args) {
  if (args.size() != 2) throw bora::TopologyError{"slow_copy takes two files: one to read and one to append to"};

  builder.setSpout("lines", bora::LineSpout{args[0]});
  builder.setBolt("work", Work{}, 2).shuffleGrouping("lines");
  // A stream cannot be copied, so this bolt is given as a factory.
  builder.setBolt("append", [to = args[1]] { return std::make_unique<Append>(to); }).globalGrouping("work");
  config.setNumWorkers(2).setMaxSpoutPending(200);
}
