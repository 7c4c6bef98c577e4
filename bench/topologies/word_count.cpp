// The word count of flink/FlinkBench.java: lines cycled in memory, a tuple for each word, and a
// running count by key. Each counting task prints its own figures, so they may be in any process.
#include <fstream>

#include <absl/container/flat_hash_map.h>

#include "bench/topologies/support.hpp"

namespace bora::bench {
namespace {

using Lines = std::vector<std::string>;

template <class Visit>
void forEachWord(std::string_view line, const Visit& visit) {
  for (std::size_t i = 0; i < line.size(); ++i) {
    const std::size_t start = i;
    while (i < line.size() && static_cast<unsigned char>(line[i]) > ' ') ++i;
    if (i > start) visit(std::string_view{line.data() + start, i - start});
  }
}

Lines readLines(const std::string& path) {
  std::ifstream file{path};
  Lines lines;
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  if (lines.empty()) throw TopologyError{"cannot read any line from '" + path + "'"};
  return lines;
}

std::int64_t peakResidentKiB() {
  constexpr std::string_view kKey = "VmHWM:";
  std::ifstream status{"/proc/self/status"};
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(kKey)) return std::stoll(line.substr(kKey.size()));
  }
  throw Error{"/proc/self/status does not tell the peak memory"};
}

class CycledLines : public SequenceSpout {
 public:
  CycledLines(const std::shared_ptr<const Lines>& lines, std::int64_t passes, double linesPerSecond)
      : SequenceSpout(passes * std::ssize(*lines), linesPerSecond), lines_(lines) {}

  void declareOutputFields(OutputDeclarer& out) override { out.declare({"line"}); }

 private:
  void emitNumber(std::int64_t number, std::int64_t /*dueNanos*/, SpoutCollector& out) override {
    const auto id = static_cast<MessageId>(number);
    out.emitReliable(id, (*lines_)[id % lines_->size()]);
  }

  std::shared_ptr<const Lines> lines_;
};

class Split : public BasicBolt {
 public:
  void declareOutputFields(OutputDeclarer& out) override { out.declare({"word"}); }
  void execute(const Tuple& in, BasicCollector& out) override {
    forEachWord(in.get<std::string_view>(0), [&](std::string_view word) { out.emit(word); });
  }
};

/// Notes the time at its first word and each `step` words after it, from which the harness finds
/// when all tasks together were halfway.
class Count : public BasicBolt {
 public:
  explicit Count(std::int64_t step) : step_(step) {}

  void declareOutputFields(OutputDeclarer& out) override {
    out.declare({"words", "checksum", "step", "marks_ns", "end_ns", "peak_rss_kb"});
  }

  void execute(const Tuple& in, BasicCollector& /*out*/) override {
    const auto word = in.get<std::string_view>(0);
    checksum_ += ++counts_[absl::string_view{word.data(), word.size()}];
    if (words_++ == nextMark_) {
      marks_.push_back(nowNanos());
      nextMark_ += step_;
    }
  }

  void finish(BasicCollector& out) override {
    const std::int64_t end = nowNanos();
    out.emit(words_, checksum_, step_, marks_, end, peakResidentKiB());
  }

 private:
  absl::flat_hash_map<std::string, std::int64_t> counts_;
  std::int64_t step_;
  std::int64_t words_ = 0;
  std::int64_t checksum_ = 0;
  std::int64_t nextMark_ = 0;
  std::vector<std::int64_t> marks_;
};

void build(TopologyBuilder& builder, const std::vector<std::string>& args) {
  constexpr std::int64_t kMarks = 4096;
  expectArguments(args, 3, "FILE PASSES WORDS_PER_SECOND, where a rate of 0 is flat out");
  const auto lines = std::make_shared<const Lines>(readLines(args[0]));
  const std::int64_t passes = wholeNumber(args[1]);
  std::int64_t words = 0;
  for (const std::string& line : *lines) forEachWord(line, [&](std::string_view) { ++words; });
  if (words == 0) throw TopologyError{"'" + args[0] + "' has no words"};
  const double linesPerSecond =
      static_cast<double>(wholeNumber(args[2])) * static_cast<double>(lines->size()) / static_cast<double>(words);

  builder.setSpout("lines", CycledLines{lines, passes, linesPerSecond}, kParallelism);
  builder.setBolt("split", Split{}, kParallelism).shuffleGrouping("lines");
  builder.setBolt("count", Count{1 + (passes * words / kMarks)}, kParallelism).fieldsGrouping("split", {"word"});
  builder.setBolt("print", PrintBolt{}).globalGrouping("count");
}

}  // namespace
}  // namespace bora::bench

BORA_TOPOLOGY(builder, config, args) {
  bora::bench::build(builder, args);
}
