// A paced spout before a bolt that waits. The args are a folder, and one of:
//   hidden  nothing shows how much input waits
//   lag     the spout tells its lag
//   counted as lag, but on two workers and exactly once: the bolt counts each number in state, and tells at the end
//   goal    an estimator with a latency goal follows
//   keyed   the bolt keeps state by key, which it can do only as a single task
//   split   an estimator follows whose groups a second task would split
//
// Each line of FOLDER/pace has a time, in microseconds since 1970, and the tuples in a second from then on. A pace of
// -1 ends the input. The bolt appends each number to FOLDER/seen, and the spout writes their count to FOLDER/total.
#include <fstream>
#include <thread>

#include <bora/bora.hpp>

namespace {

using namespace std::chrono_literals;
using std::chrono::microseconds;
using Clock = std::chrono::system_clock;

constexpr auto kWait = 40ms;

/// Its input arises whether or not it runs, as a broker's does.
class Tide : public bora::Spout {
 public:
  Tide(std::string folder, bool tellsLag) : folder_(std::move(folder)), tellsLag_(tellsLag) {}

  void declareOutputFields(bora::OutputDeclarer& out) override {
    out.declare({"n"});
    out.declareRewindable();
  }

  void open(bora::TaskContext& context) override {
    if (tellsLag_) lag_ = &context.metrics().gauge("lag");
    const auto& saved = context.savedProgress();
    if (const auto next = saved.find("next"); next != saved.end()) next_ = std::stoull(next->second);
  }

  void tick() override {
    arisen_.clear();
    std::ifstream file{folder_ + "/pace"};
    std::int64_t time = 0;
    std::int64_t pace = 0;
    file >> time >> pace;
    const std::int64_t now = std::chrono::duration_cast<microseconds>(Clock::now().time_since_epoch()).count();
    while (pace > 0) {
      std::int64_t until = 0;
      std::int64_t nextPace = 0;
      if (!(file >> until >> nextPace)) until = now;
      for (; time < std::min(until, now); time += 1'000'000 / pace) arisen_.emplace_back(microseconds{time});
      pace = until > now ? 0 : nextPace;
    }
    hasEnded_ = pace < 0;
    if (lag_ != nullptr) lag_->set(static_cast<double>(arisen_.size() - std::min<std::size_t>(next_, arisen_.size())));
  }

  void nextTuple(bora::SpoutCollector& out) override {
    if (next_ < arisen_.size()) {
      out.at(arisen_[next_]).emitReliable(next_, static_cast<std::int64_t>(next_));
      ++next_;
    } else if (hasEnded_) {
      std::ofstream{folder_ + "/total"} << next_;
      out.finish();
    }
  }

  /// What is in flight counts as done, so any tuple that a rebalance does not wait for is lost.
  void saveProgress(bora::SplitProgress& changes) override { changes["next"] = std::to_string(next_); }

 private:
  std::string folder_;
  bool tellsLag_;
  bora::Gauge* lag_ = nullptr;
  std::vector<bora::Time> arisen_;
  bool hasEnded_ = false;
  std::uint64_t next_ = 0;
};

void noteSeen(const std::string& folder, std::int64_t n) {
  std::ofstream{folder + "/seen", std::ios::app} << std::to_string(n) + '\n';
}

class Wait : public bora::BasicBolt {
 public:
  Wait(std::string folder, bool isKeyed) : folder_(std::move(folder)), isKeyed_(isKeyed) {}
  void prepare(bora::TaskContext& context) override {
    if (isKeyed_) std::ignore = context.state().value<std::int64_t>("unused");
  }
  void declareOutputFields(bora::OutputDeclarer& out) override { out.declare({"n"}); }
  void execute(const bora::Tuple& in, bora::BasicCollector& out) override {
    std::this_thread::sleep_for(kWait);
    const auto n = in.get<std::int64_t>(0);
    noteSeen(folder_, n);
    out.emit(n);
  }

 private:
  std::string folder_;
  bool isKeyed_;
};

class Count : public bora::BasicBolt {
 public:
  explicit Count(std::string folder) : folder_(std::move(folder)) {}
  void prepare(bora::TaskContext& context) override { counts_ = context.state().value<std::int64_t>("counts"); }
  void execute(const bora::Tuple& in, bora::BasicCollector& /*out*/) override {
    std::this_thread::sleep_for(kWait);
    ++counts_[in.get<std::int64_t>(0)];
  }
  void finish(bora::BasicCollector& /*out*/) override {
    counts_.forEach([&](const bora::Key& n, std::int64_t count) {
      for (; count > 0; --count) noteSeen(folder_, n.get<std::int64_t>());
    });
  }

 private:
  std::string folder_;
  bora::ValueState<std::int64_t> counts_;
};

}  // namespace

BORA_TOPOLOGY(builder, config, args) {
  const std::string& kind = args.at(1);
  config.set("topology.autoscale.max.executors", 24).set("topology.autoscale.settling.secs", 2);
  const bool tellsLag = kind == "lag" || kind == "counted";
  builder.setSpout("tide", Tide{args.at(0), tellsLag}).setTickInterval(20ms).setWatermarkDelay(0ms);
  if (kind == "counted") {
    config.set("topology.guarantee", "exactly-once").set("topology.workers", 2);
    builder.setBolt("wait", Count{args.at(0)}, 2).fieldsGrouping("tide", {"n"});
    return;
  }
  builder.setBolt("wait", Wait{args.at(0), kind == "keyed"}, kind == "keyed" ? 1 : 2).shuffleGrouping("tide");
  auto mean = bora::Estimator{}.window(bora::Tumbling{1s}).mean("n");
  if (kind == "goal") builder.setBolt("mean", mean.withLatency(1s)).globalGrouping("wait");
  if (kind == "split") builder.setBolt("mean", mean).shuffleGrouping("wait");
}
