// How often the intervals of a sampled word count hold the true count.
//
//   sampling_coverage FILE SEEDS
//
// Runs the topology once for each seed, on 5% of the lines, and prints one line of JSON.

#include <charconv>
#include <fstream>
#include <iostream>
#include <iterator>
#include <map>
#include <unordered_map>

#include <bora/bernoulli_sampler.hpp>
#include <bora/estimator.hpp>
#include <bora/line_spout.hpp>
#include <bora/testing.hpp>

namespace {

constexpr double kRate = 0.05;

using WordCounts = std::unordered_map<std::string, std::int64_t>;

template <class Visit>
void forEachWord(std::string_view text, const Visit& visit) {
  std::size_t start = 0;
  for (std::size_t end = 0; end <= text.size(); ++end) {
    if (end < text.size() && static_cast<unsigned char>(text[end]) > ' ') continue;
    if (end > start) visit(text.substr(start, end - start));
    start = end + 1;
  }
}

class Split : public bora::BasicBolt {
 public:
  void declareOutputFields(bora::OutputDeclarer& out) override { out.declare({"word"}); }
  void execute(const bora::Tuple& in, bora::BasicCollector& out) override {
    forEachWord(in.get<std::string_view>("line"), [&](std::string_view word) { out.emit(word); });
  }
};

/// Counted without the engine, so that its mistakes cannot cancel.
WordCounts trueCounts(const std::string& path) {
  std::ifstream file{path, std::ios::binary};
  if (!file) throw bora::Error{"cannot open " + path};
  std::string text{std::istreambuf_iterator<char>{file}, {}};
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  WordCounts counts;
  forEachWord(text, [&](std::string_view word) { ++counts[std::string{word}]; });
  return counts;
}

std::vector<bora::Tuple> sampledCounts(const std::string& path, int seed) {
  const bora::CaptureBolt rows;
  bora::TopologyBuilder builder;
  builder.setSpout("lines", bora::LineSpout{path});
  builder.setBolt("sample", bora::BernoulliSampler{kRate}, 2).shuffleGrouping("lines");
  builder.setBolt("split", Split{}, 2).shuffleGrouping("sample");
  builder.setBolt("count", bora::Estimator{}.groupBy({"word"}).count(), 2).fieldsGrouping("split", {"word"});
  builder.setBolt("rows", rows).globalGrouping("count");
  bora::LocalCluster{builder, bora::Config{}.set("topology.seed", seed)}.wait();
  return rows.tuples();
}

class Score {
 public:
  void add(const bora::Tuple& row, double truth) {
    const auto low = row.get<double>("count_low");
    const auto high = row.get<double>("count_high");
    ++intervals_;
    if (low <= truth && truth <= high) ++held_;
    widths_ += (high - low) / row.get<double>("count");
  }

  /// As members of a JSON object. A width is relative to its estimate.
  void print(std::string_view prefix) const {
    std::cout << '"' << prefix << "coverage\":" << average(static_cast<double>(held_)) << ",\"" << prefix
              << "intervals\":" << intervals_ << ",\"" << prefix << "mean_width\":" << average(widths_);
  }

 private:
  [[nodiscard]] std::string average(double total) const {
    return intervals_ == 0 ? "null" : std::to_string(total / static_cast<double>(intervals_));
  }

  std::int64_t intervals_ = 0;
  std::int64_t held_ = 0;
  double widths_ = 0;
};

std::int64_t powerOfTenBelow(std::int64_t count) {
  std::int64_t power = 1;
  while (power * 10 <= count) power *= 10;
  return power;
}

void measure(const std::string& path, int seeds) {
  const WordCounts counts = trueCounts(path);
  Score all;
  Score reliable;
  std::map<std::int64_t, Score> bands;
  for (int seed = 0; seed < seeds; ++seed) {
    for (const bora::Tuple& row : sampledCounts(path, seed)) {
      const auto word = counts.find(row.get<std::string>("word"));
      if (word == counts.end()) throw bora::Error{"a word was counted that the file lacks: " + row.toJson()};
      const auto truth = static_cast<double>(word->second);
      all.add(row, truth);
      bands[powerOfTenBelow(word->second)].add(row, truth);
      if (row.get<bool>("reliable")) reliable.add(row, truth);
    }
  }

  std::cout << "{\"seeds\":" << seeds << ",\"rate\":" << kRate << ',';
  all.print("");
  std::cout << ',';
  reliable.print("reliable_");
  std::cout << ",\"bands\":[";
  const char* separator = "";
  for (const auto& [from, score] : bands) {
    std::cout << std::exchange(separator, ",") << "{\"true_count_from\":" << from << ',';
    score.print("");
    std::cout << '}';
  }
  std::cout << "]}\n";
}

std::optional<int> positiveNumber(std::string_view text) {
  int number = 0;
  const char* const end = std::to_address(text.end());
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, number);
  if (error != std::errc{} || stop != end || number < 1) return std::nullopt;
  return number;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> args{argv, argv + argc};
  const std::optional<int> seeds = args.size() == 3 ? positiveNumber(args[2]) : std::nullopt;
  if (!seeds) {
    std::cerr << "usage: sampling_coverage FILE SEEDS, where SEEDS is a whole number above 0\n";
    return 2;
  }
  measure(args[1], *seeds);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "sampling_coverage: " << error.what() << '\n';
  return 1;
}
