// The topologies of the soak test. Both follow a folder of files that have a number on each line.
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "bench/topologies/support.hpp"

namespace bora::bench {
namespace {

class Parse : public BasicBolt {
 public:
  void declareOutputFields(OutputDeclarer& out) override { out.declare({"number", "key"}); }

  void execute(const Tuple& in, BasicCollector& out) override {
    constexpr std::int64_t kKeys = 200;  // as in soaks/jobs.py
    const std::int64_t number = wholeNumber(in.get<std::string_view>(0));
    out.emit(number, number % kKeys);
  }
};

class CountByKey : public BasicBolt {
 public:
  void declareOutputFields(OutputDeclarer& out) override { out.declare({"number", "count"}); }
  void prepare(TaskContext& context) override { counts_ = context.state().value<std::int64_t>("counts"); }

  void execute(const Tuple& in, BasicCollector& out) override {
    out.emit(in.get<std::int64_t>(0), ++counts_[in.get<std::int64_t>(1)]);
  }

 private:
  ValueState<std::int64_t> counts_;
};

/// Appends each number to a file, and only then is the tuple acked.
class Append : public BasicBolt {
 public:
  explicit Append(std::string path) : path_(std::move(path)) {}

  void prepare(TaskContext& /*context*/) override {
    file_ = ::open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    if (file_ < 0) throw std::system_error{errno, std::generic_category(), "cannot open '" + path_ + "'"};
  }

  void execute(const Tuple& in, BasicCollector& /*out*/) override {
    // A line never spans two pages, between which kill -9 or a full disk could cut a write.
    constexpr int kLineBytes = 16;
    std::array<char, 2 * kLineBytes> line{};
    std::snprintf(line.data(), line.size(), "%15lld\n", static_cast<long long>(in.get<std::int64_t>(0)));
    if (::write(file_, line.data(), kLineBytes) != kLineBytes) {
      throw std::system_error{errno, std::generic_category(), "cannot write to '" + path_ + "'"};
    }
  }

  void cleanup() override { ::close(file_); }

 private:
  std::string path_;
  int file_ = -1;
};

void build(TopologyBuilder& builder, const std::vector<std::string>& args) {
  const std::string usage = "copy|count INPUT OUTPUT, which are folders";
  expectArguments(args, 3, usage);
  builder.setSpout("lines", LineSpout{args[1]}.follow(), kParallelism);
  if (args[0] == "copy") {
    builder.setBolt("parse", Parse{}, kParallelism).shuffleGrouping("lines");
    builder.setBolt("sink", Append{args[2] + "/appended"}, kParallelism).fieldsGrouping("parse", {"key"});
  } else if (args[0] == "count") {
    // A key's numbers are in one file, so with a single task between they are counted in order.
    builder.setBolt("parse", Parse{}).globalGrouping("lines");
    builder.setBolt("count", CountByKey{}, kParallelism).fieldsGrouping("parse", {"key"});
    builder.setBolt("sink", FileSink{args[2]}, kParallelism).shuffleGrouping("count");
  } else {
    throw TopologyError{"this topology takes " + usage};
  }
}

}  // namespace
}  // namespace bora::bench

BORA_TOPOLOGY(builder, config, args) {
  bora::bench::build(builder, args);
}
