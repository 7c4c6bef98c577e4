// Samplers that are pushed into file sources.
#include <fstream>

#include <bora/file_spout.hpp>
#include <bora/line_spout.hpp>

#include "tests/samplers/support.hpp"
#include "tests/support/temp_dir.hpp"
#include "topology-api/topology.hpp"

namespace bora::test {
namespace {

using testing::HasSubstr;

constexpr int kRows = 4'000;

/// Each '#' of a pattern stands for the row's number. The patterns take turns.
std::string rowsLike(const std::vector<std::string>& patterns, int begin = 0, int end = kRows) {
  std::string text;
  for (int row = begin; row < end; ++row) {
    for (const char byte : patterns[static_cast<std::size_t>(row) % patterns.size()]) {
      text += byte == '#' ? std::to_string(row) : std::string(1, byte);
    }
  }
  return text;
}

/// Admits every third record, with the number of its decision as weight.
class CountingGate : public SourceGate {
 public:
  double admit(std::uint64_t /*identity*/) override { return ++asked_ % 3 == 0 ? asked_ : 0; }

 private:
  int asked_ = 0;
};

class Pushdown : public testing::Test {
 protected:
  [[nodiscard]] TopologyBuilder topology(const FileSpout& spout, double rate, int tasks = 1) const {
    TopologyBuilder builder;
    builder.setSpout("file", spout, tasks);
    builder.setBolt("sample", BernoulliSampler{rate}, 2).shuffleGrouping("file");
    builder.setBolt("output", output).globalGrouping("sample");
    return builder;
  }

  template <class Source>
  static void expectTheSameSample(const Source& spout) {
    std::array<std::multiset<std::string>, 2> samples;
    for (const bool isPushed : {false, true}) {
      const CaptureBolt kept;
      TopologyBuilder builder;
      builder.setSpout("file", spout, isPushed ? 3 : 1);
      builder.setBolt("sample", BernoulliSampler{0.1}, 2).shuffleGrouping("file");
      builder.setBolt("output", kept).globalGrouping("sample");
      Config config = seeded();
      if (!isPushed) config.set("sampling.pushdown", false);
      ComponentStats read = run(builder, config).components.at("file");
      for (const Tuple& tuple : kept.tuples()) {
        EXPECT_EQ(tuple.weight(), 10);
        samples[isPushed ? 1 : 0].insert(tuple.toJson() + std::to_string(tuple.lineage().unit));
      }
      EXPECT_EQ(read.emitted, isPushed ? kept.tuples().size() : kRows);
      EXPECT_EQ(static_cast<double>(read.emitted) + read.metrics["skipped_records"], kRows);
    }
    EXPECT_NEAR(static_cast<double>(samples[1].size()), 400, 80);
    EXPECT_EQ(samples[0], samples[1]);
  }

  void expectToResume(const std::function<FileSpout(FileSpout)>& slowed, Config config = seeded()) {
    const std::filesystem::path path = folder.write("a.csv", "id\n" + rowsLike({"#\n"}));
    config.set("topology.guarantee", "exactly-once").set("state.dir", (folder.path() / "state").native());
    double read = 0;
    const auto count = [&](TopologyStats stats) {
      read += static_cast<double>(stats.spouts.emitted) + stats.components["file"].metrics["skipped_records"];
    };
    {
      LocalCluster cluster{topology(slowed(FileSpout{path}), 0.1), config};
      ASSERT_TRUE(output.waitFor(10, kPatience));
      cluster.suspend();
      count(cluster.wait());
    }
    count(run(topology(FileSpout{path}, 0.1, 2), config));
    EXPECT_EQ(read, kRows);
    const Sample resumed = std::exchange(output, {}).tuples();
    run(topology(FileSpout{path}, 0.1), seeded());
    EXPECT_EQ(weightsById(resumed), weightsById(output.tuples()));
  }

  TempDir folder;
  CaptureBolt output;
};

TEST_F(Pushdown, GivesTheSameSampleOfAnyFormat) {
  const std::string csv = rowsLike({"#,plain\n", "#,\"two\nlines, \"\"quoted\"\"\"\r\n", "\n,\n#,after empty rows\n",
                                    "#," + std::string(150, 'x') + "\n", "#,a \"stray quote\n"});
  expectTheSameSample(FileSpout{folder.write("a.csv", "id,text\n" + csv)}.splitBytes(9'973));
  expectTheSameSample(FileSpout{folder.write("a.jsonl", rowsLike({"{\"id\":#}\n", "\n{\"id\":#}\n"}))}.splitBytes(997));
  const std::string array = "[{\"id\":-1}" + rowsLike({",\n {\"id\":#}"}, 1) + "]";
  expectTheSameSample(FileSpout{folder.write("a.json", array)}.splitBytes(9'973));
  expectTheSameSample(LineSpout{folder.write("a.txt", rowsLike({"line #\n"}))}.splitBytes(997));
}

TEST_F(Pushdown, SkippedRowsAreNotParsedUnlessTheBadOnesAreRead) {
  std::vector<std::string> patterns(100, "#\n");
  patterns[50] = "bad\n";
  const FileSpout spout =
      FileSpout{folder.write("a.csv", "id\n" + rowsLike(patterns))}.columns({{"id", ColumnType::Integer}});
  EXPECT_EQ(run(topology(spout, 1e-9), seeded()).components.at("file").metrics["skipped_records"], kRows);

  const CaptureBolt errors;
  TopologyBuilder builder = topology(FileSpout{spout}.emitErrors(), 1e-9);
  builder.setBolt("errors", errors).globalGrouping("file", kErrorStream);
  EXPECT_EQ(run(builder, seeded()).spouts.emitted, 40U);
  EXPECT_EQ(errors.tuples().size(), 40U);
}

TEST_F(Pushdown, AGateIsAskedOnceAndItsWeightIsKeptForAReplay) {
  FileSpout spout{folder.write("a.csv", "id\n" + rowsLike({"#\n"}, 1, 301))};
  spout.setGate([](TaskContext&) { return std::make_unique<CountingGate>(); });
  TopologyBuilder builder;
  builder.setSpout("file", spout);
  builder
      .setBolt("sample", basicBolt([seen = std::set<std::int64_t>{}](const Tuple& in, BasicCollector& out) mutable {
                 if (seen.insert(idOf(in)).second) throw FailedException{};
                 out.emitValues(in);
               }))
      .shuffleGrouping("file");
  const Sample sample = sampleIn(builder, seeded().set("topology.replay.backoff.millis", 0));
  EXPECT_EQ(sample.size(), 100U);
  for (const Tuple& tuple : sample) EXPECT_EQ(tuple.weight(), tuple.get<double>(0));
}

TEST_F(Pushdown, ARunResumesAfterTheRowsThatItSkipped) {
  expectToResume([](FileSpout spout) { return spout.rate(2'000); });
}

// With no pace to keep, rows are skipped many at a time.
TEST_F(Pushdown, ARunResumesAfterRowsThatItSkippedTogether) {
  expectToResume(std::identity{}, seeded().set("topology.max.spout.pending", 1));
}

TEST_F(Pushdown, SkippedRowsCountTowardsTheRate) {
  const FileSpout spout = FileSpout{folder.write("a.csv", "id\n" + rowsLike({"#\n"}))}.rate(20'000);
  EXPECT_GT(run(topology(spout, 0.001), seeded()).elapsed, 190ms);
}

TEST_F(Pushdown, EventTimeFollowsAFileOfWhichNothingIsKept) {
  class Watcher : public BasicBolt {
   public:
    explicit Watcher(std::atomic<Time>& latest) : latest_(&latest) {}
    void execute(const Tuple& /*in*/, BasicCollector& /*out*/) override {}
    void onWatermark(Time watermark, BasicCollector& /*out*/) override { *latest_ = watermark; }

   private:
    std::atomic<Time>* latest_;
  };
  std::atomic<Time> watermark;
  const std::filesystem::path path = folder.write("a.csv", "at\n" + rowsLike({"2024-01-01T00:00:0#Z\n"}, 0, 5));
  TopologyBuilder builder = topology(FileSpout{path}.eventTime("at").follow(), 1e-9);
  builder.setBolt("watch", Watcher{watermark}).shuffleGrouping("sample");
  const LocalCluster cluster{builder, seeded()};
  const Time start{1'704'067'200s};
  ASSERT_TRUE(eventually([&] { return watermark.load() == start + 4s; }));
  std::ofstream{path, std::ios::app} << rowsLike({"2024-01-01T00:00:0#Z\n"}, 5, 10);
  EXPECT_TRUE(eventually([&] { return watermark.load() == start + 9s; }));
  EXPECT_EQ(cluster.stats().spouts.emitted, 0U);
}

TEST_F(Pushdown, ExplainsItself) {
  const FileSpout spout{folder.write("a.csv", "id\n1\n")};
  const auto decision = [](const TopologyBuilder& builder, const Config& config = {}) {
    const internal::Decision first = internal::Topology{builder, config}.decisions().at(0);
    return first.component + " " + first.subject + " " + first.choice + ": " + first.reason;
  };
  const auto below = [&](const AnySampler& sampler, const Callback<TopologyBuilder&, BoltDeclarer>& change = {}) {
    TopologyBuilder builder;
    builder.setSpout("file", spout);
    callIfSet(change, builder, sampler.addTo(builder).shuffleGrouping("file"));
    return decision(builder);
  };
  const BernoulliSampler coins{0.1};
  EXPECT_THAT(below(coins), testing::StartsWith("sample pushdown into spout 'file'"));
  EXPECT_THAT(below(ReservoirSampler{9}), HasSubstr("not into spout 'file': this sampler has to read or count"));
  EXPECT_THAT(below(coins, [](TopologyBuilder& builder,
                              BoltDeclarer) { builder.setBolt("exact", relay()).shuffleGrouping("file"); }),
              HasSubstr("bolt 'exact' reads the same stream"));
  EXPECT_THAT(below(coins,
                    [&](TopologyBuilder& builder, BoltDeclarer sampler) {
                      builder.setSpout("other", spout);
                      sampler.shuffleGrouping("other");
                    }),
              HasSubstr("other inputs"));
  EXPECT_THAT(
      below(coins, [](TopologyBuilder&, BoltDeclarer sampler) { sampler.addConfiguration("topology.seed", 5); }),
      HasSubstr("topology.seed"));
  EXPECT_THAT(decision(topology(spout, 0.1), Config{}.set("sampling.pushdown", false)), HasSubstr("is false"));
  EXPECT_THAT(decision(AnySampler{coins}.below({})), HasSubstr("cannot skip records"));
}

}  // namespace
}  // namespace bora::test
