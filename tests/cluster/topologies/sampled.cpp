// Topologies on two workers that use the board. The first arg picks one:
//   gossip FOLDER  two tasks post their process ids, and write what they see of each other to FOLDER/seen-INDEX
//   goal           an endless stream of values from 0 to 200 for four keys, with sketches, and a goal for their means
//   plain          the same with no sketches and no goal
//   ended          an estimator with a goal whose input has ended, beside a sketched spout with four awkward tuples
//   reservoir      ten windows of 1,000 numbers each, counted and averaged from 100
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <fstream>
#include <random>
#include <set>
#include <utility>

#include <bora/board.hpp>
#include <bora/bora.hpp>
#include <bora/samplers.hpp>

namespace {

using namespace std::chrono_literals;

class Silent : public bora::Spout {
 public:
  void declareOutputFields(bora::OutputDeclarer& out) override { out.declare({"nothing"}); }
  void nextTuple(bora::SpoutCollector& /*out*/) override {}
};

class Gossip : public bora::BasicBolt {
 public:
  explicit Gossip(std::string folder) : file_(std::move(folder)) {}
  void prepare(bora::TaskContext& context) override {
    file_ += "/seen-" + std::to_string(context.taskIndex());
    board_ = &context.board();
    std::string note = std::to_string(getpid());
    note.resize(bora::Board::kMaxNoteBytes, ' ');
    board_->post("pid", std::move(note));
  }
  void execute(const bora::Tuple& /*in*/, bora::BasicCollector& /*out*/) override {}
  void tick(bora::BasicCollector& /*out*/) override {
    std::set<int> pids;
    for (const bora::Note& note : board_->read("pid")) pids.insert(std::stoi(note.bytes));
    std::string seen;
    for (const int pid : pids) seen += std::to_string(pid) + ' ';
    for (const bora::Load& load : board_->loads()) seen += load.idle > 0s ? load.component + ' ' : "";
    std::ofstream{file_ + ".new"} << seen;
    std::rename((file_ + ".new").c_str(), file_.c_str());
  }

 private:
  std::string file_;
  bora::Board* board_ = nullptr;
};

class Awkward : public bora::Spout {
 public:
  void declareOutputFields(bora::OutputDeclarer& out) override { out.declare({"key", "millis", "ratio"}); }
  void nextTuple(bora::SpoutCollector& out) override {
    if (std::exchange(hasEmitted_, true)) return;
    std::int64_t millis = 1'700'000'000'001;
    for (const std::string& key : {std::string(80, '/') + "one", std::string(80, '/') + "two", std::string(90, 'z'),
                                   std::string{"\x1b[2J\xc2\x9b\xff"}}) {
      out.emit(key, millis++, HUGE_VAL);
    }
  }

 private:
  bool hasEmitted_ = false;
};

/// Each task emits its share of the numbers below `end`, one for each `step` of event time and no faster.
class Numbers : public bora::Spout {
 public:
  Numbers(std::int64_t end, std::chrono::nanoseconds step) : end_(end), step_(step) {}
  void declareOutputFields(bora::OutputDeclarer& out) override {
    out.declare({"n", "key", "value"});
    out.declareRewindable();
  }
  void open(bora::TaskContext& context) override {
    stride_ = static_cast<std::int64_t>(context.taskCount());
    next_ = context.state().byTask<std::int64_t>("next");
    if (next_->empty()) next_->push_back(static_cast<std::int64_t>(context.taskIndex()));
    random_.seed(static_cast<std::uint64_t>(next_->front()));
  }
  void activate() override { zero_ = std::chrono::steady_clock::now() - next_->front() * step_; }
  void nextTuple(bora::SpoutCollector& out) override {
    std::int64_t& n = next_->front();
    if (n >= end_) return out.finish();
    if (std::chrono::steady_clock::now() < zero_ + n * step_) return;
    out.at(bora::Time{n * step_}).unit(static_cast<std::uint64_t>(n)).emit(n, n % 4, random_() % 201);
    n += stride_;
  }

 private:
  std::int64_t end_;
  std::chrono::nanoseconds step_;
  std::int64_t stride_ = 1;
  bora::TaskState<std::vector<std::int64_t>> next_;
  std::mt19937_64 random_;
  std::chrono::steady_clock::time_point zero_;
};

}  // namespace

BORA_TOPOLOGY(builder, config, args) {
  std::puts("the entry point speaks");
  config.setNumWorkers(2);
  config.set("topology.seed", 1);
  if (args.at(0) == "gossip") {
    builder.setSpout("silent", Silent{});
    builder.setBolt("gossip", Gossip{args.at(1)}, 2).setTickInterval(20ms).shuffleGrouping("silent");
    return;
  }
  if (args.at(0) == "ended") {
    builder.setSpout("awkward", Awkward{}).addConfiguration("sketch.fields", "*");
    builder.setSpout("numbers", Numbers{10, 5us});
    builder.setBolt("means", bora::Estimator{}.mean("value").withCpu(2)).globalGrouping("numbers");
    builder.setBolt("print", bora::PrintBolt{}).globalGrouping("means");
    return;
  }
  config.set("topology.guarantee", "exactly-once");
  if (args.at(0) != "reservoir") {
    auto numbers = builder.setSpout("numbers", Numbers{INT64_MAX, 5us}, 2);
    numbers.setWatermarkDelay(0ms);
    auto means = bora::Estimator{}.groupBy({"key"}).window(bora::Tumbling{200ms}).mean("value");
    if (args.at(0) == "goal") {
      numbers.addConfiguration("sketch.fields", "key, value");
      means.within(0.1);
    }
    builder.setBolt("means", means, 2).fieldsGrouping("numbers", {"key"});
  } else {
    const bora::Tumbling windows{10ms};
    builder.setSpout("numbers", Numbers{10'000, 10us}, 2).setWatermarkDelay(0ms);
    builder.setBolt("sample", bora::ReservoirSampler{100}.window(windows), 2).shuffleGrouping("numbers");
    builder.setBolt("means", bora::Estimator{}.window(windows).count().mean("n")).globalGrouping("sample");
  }
  builder.setBolt("print", bora::PrintBolt{}).globalGrouping("means");
}
