// Numbered lines, from a file through a slow bolt into another file. Both groupings are by key, so
// the flow needs every task, and stops when any worker does.
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <thread>

#include "bench/topologies/support.hpp"

namespace bora::bench {
namespace {

using namespace std::chrono_literals;

/// The harness steers it with two files: it stands still while "hold" exists, and runs flat out once "hurry" does.
class Pace : public BasicBolt {
 public:
  explicit Pace(const std::string& folder) : hold_(folder + "/hold"), hurry_(folder + "/hurry") {}

  void declareOutputFields(OutputDeclarer& out) override { out.declare({"number"}); }

  void execute(const Tuple& in, BasicCollector& out) override {
    hurrying_ = hurrying_ || ::access(hurry_.c_str(), F_OK) == 0;
    while (!hurrying_) {
      std::this_thread::sleep_for(3ms);
      if (::access(hold_.c_str(), F_OK) != 0) break;
    }
    out.emit(wholeNumber(in.get<std::string_view>(0)));
  }

 private:
  std::string hold_;
  std::string hurry_;
  bool hurrying_ = false;
};

/// Appends each number with the time, and only then is the tuple acked.
class Sink : public BasicBolt {
 public:
  explicit Sink(const std::string& folder) : path_(folder + "/output") {}

  void prepare(TaskContext& /*context*/) override {
    file_ = ::open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    if (file_ < 0) throw Error{"cannot open '" + path_ + "'"};
  }

  void execute(const Tuple& in, BasicCollector& /*out*/) override {
    // A line never spans two pages, between which kill -9 could cut a write.
    constexpr int kLineBytes = 32;
    std::array<char, 2 * kLineBytes> line{};
    std::snprintf(line.data(), line.size(), "%10lld %20lld\n", static_cast<long long>(in.get<std::int64_t>(0)),
                  static_cast<long long>(nowNanos()));
    if (::write(file_, line.data(), kLineBytes) != kLineBytes) throw Error{"cannot write to '" + path_ + "'"};
  }

  void cleanup() override { ::close(file_); }

 private:
  std::string path_;
  int file_ = -1;
};

void build(TopologyBuilder& builder, const std::vector<std::string>& args) {
  constexpr std::uint64_t kSplitBytes = 16'384;
  expectArguments(args, 1, "FOLDER, which has the files input and output");
  const std::string& folder = args[0];
  builder.setSpout("lines", LineSpout{folder + "/input"}.splitBytes(kSplitBytes));
  builder.setBolt("pace", Pace{folder}, 3).fieldsGrouping("lines", {"line"});
  builder.setBolt("sink", Sink{folder}, 2).fieldsGrouping("pace", {"number"});
}

}  // namespace
}  // namespace bora::bench

BORA_TOPOLOGY(builder, config, args) {
  bora::bench::build(builder, args);
}
