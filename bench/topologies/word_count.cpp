// The word count of flink/FlinkBench.java: lines cycled in memory, a tuple for each word, and a
// running count by key. Each counting task prints its own figures, so they may be in any process.
#include "bench/topologies/text.hpp"

namespace bora::bench {
namespace {

class CycledLines : public SequenceSpout {
 public:
  CycledLines(const std::shared_ptr<const CycledText>& text, double linesPerSecond)
      : SequenceSpout(text->lines(), linesPerSecond), text_(text) {}

  void declareOutputFields(OutputDeclarer& out) override {
    out.declare({"line"});
    out.declareRewindable();
  }

 private:
  void emitNumber(std::int64_t number, std::int64_t /*dueNanos*/, SpoutCollector& out) override {
    const auto id = static_cast<MessageId>(number);
    out.emitReliable(id, text_->line(id));
  }

  std::shared_ptr<const CycledText> text_;
};

class Split : public BasicBolt {
 public:
  void declareOutputFields(OutputDeclarer& out) override { out.declare({"word"}); }
  void execute(const Tuple& in, BasicCollector& out) override {
    forEachWord(in.get<std::string_view>(0), [&](std::string_view word) { out.emit(word); });
  }
};

class MapCounts {
 public:
  void open(TaskContext& /*context*/) {}
  void add(std::string_view word) { ++counts_[absl::string_view{word.data(), word.size()}]; }
  void forEach(const std::function<void(std::int64_t)>& visit) const {
    for (const auto& [word, count] : counts_) visit(count);
  }

 private:
  WordCounts counts_;
};

class ManagedCounts {
 public:
  void open(TaskContext& context) { counts_ = context.state().value<std::int64_t>("counts"); }
  void add(std::string_view word) { ++counts_[word]; }
  void forEach(const std::function<void(std::int64_t)>& visit) const {
    counts_.forEach([&](const Key& /*word*/, std::int64_t count) { visit(count); });
  }

 private:
  ValueState<std::int64_t> counts_;
};

/// Notes the time at its first word and each `step` words after it, from which the harness finds
/// when all tasks together were halfway.
template <class Counts>
class Count : public BasicBolt {
 public:
  explicit Count(std::int64_t step) : step_(step) {}

  void declareOutputFields(OutputDeclarer& out) override {
    out.declare({"words", "checksum", "step", "marks_ns", "end_ns", "peak_rss_kb"});
  }

  void prepare(TaskContext& context) override { counts_.open(context); }

  void execute(const Tuple& in, BasicCollector& /*out*/) override {
    counts_.add(in.get<std::string_view>(0));
    if (words_++ == nextMark_) {
      marks_.push_back(nowNanos());
      nextMark_ += step_;
    }
  }

  void finish(BasicCollector& out) override {
    const std::int64_t end = nowNanos();
    std::int64_t words = 0;
    std::int64_t checksum = 0;
    counts_.forEach([&](std::int64_t count) {
      words += count;
      checksum += sumUpTo(count);
    });
    out.emit(words, checksum, step_, marks_, end, peakResidentKiB());
  }

 private:
  Counts counts_;
  std::int64_t step_;
  std::int64_t words_ = 0;
  std::int64_t nextMark_ = 0;
  std::vector<std::int64_t> marks_;
};

/// Reads the metrics stream, and says at the end how many percentiles it had.
class Watch : public BasicBolt {
 public:
  void declareOutputFields(OutputDeclarer& out) override { out.declare({"percentiles"}); }
  void execute(const Tuple& in, BasicCollector& /*out*/) override {
    if (in.get<std::string_view>("name").ends_with(".p50")) ++percentiles_;
  }
  void finish(BasicCollector& out) override { out.emit(percentiles_); }

 private:
  std::int64_t percentiles_ = 0;
};

void build(TopologyBuilder& builder, const Config& config, const std::vector<std::string>& args) {
  constexpr std::int64_t kMarks = 4096;
  const bool namesTasks = args.size() > 4;
  expectArguments(args, namesTasks ? 7 : 4,
                  "FILE PASSES WORDS_PER_SECOND map|managed [SPOUTS SPLITS COUNTS], where a rate of 0 is flat out");
  const auto tasks = [&](std::size_t arg) {
    return namesTasks ? static_cast<int>(wholeNumber(args[arg])) : kParallelism;
  };
  if (args[3] != "map" && args[3] != "managed") throw TopologyError{"'" + args[3] + "' is neither map nor managed"};
  const auto text = std::make_shared<const CycledText>(args[0], wholeNumber(args[1]));
  const double linesPerSecond = static_cast<double>(wholeNumber(args[2])) * static_cast<double>(text->lines()) /
                                static_cast<double>(text->words());

  builder.setSpout("lines", CycledLines{text, linesPerSecond}, tasks(4));
  builder.setBolt("split", Split{}, tasks(5)).shuffleGrouping("lines");
  const std::int64_t step = 1 + (text->words() / kMarks);
  if (args[3] == "managed") {
    builder.setBolt("count", Count<ManagedCounts>{step}, tasks(6)).fieldsGrouping("split", {"word"});
  } else {
    builder.setBolt("count", Count<MapCounts>{step}, tasks(6)).fieldsGrouping("split", {"word"});
  }
  builder.setBolt("print", PrintBolt{}).globalGrouping("count");
  if (!config.get("bench.watched", false)) return;
  builder.setSpout("metrics", MetricsSpout{std::chrono::seconds{1}});
  builder.setBolt("watch", Watch{}).globalGrouping("metrics");
  builder.setBolt("report", PrintBolt{}).globalGrouping("watch");
}

}  // namespace
}  // namespace bora::bench

BORA_TOPOLOGY(builder, config, args) {
  bora::bench::build(builder, config, args);
}
