#include <set>

#include <gmock/gmock.h>

#include <bora/line_spout.hpp>
#include <bora/testing.hpp>

#include "tests/connectors/descriptors.hpp"
#include "tests/support/temp_dir.hpp"
#include "tests/support/text.hpp"
#include "tests/support/waiting.hpp"

namespace bora {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;
using testing::UnorderedElementsAre;
using Texts = std::vector<std::string>;

/// Passes lines on, but fails the first `failures` that read "bad".
class Picky : public BasicBolt {
 public:
  explicit Picky(int failures) : failures_(failures) {}

  void declareOutputFields(OutputDeclarer& out) override { out.declare({"line"}); }
  void execute(const Tuple& in, BasicCollector& out) override {
    const auto line = in.get<std::string_view>("line");
    if (line.starts_with("bad") && failures_-- > 0) throw FailedException{};
    out.emit(line);
  }

 private:
  int failures_;
};

/// Acks nothing before it is flushed.
class Hoarder : public Bolt {
 public:
  void execute(const Tuple& in, Collector& /*out*/) override { held_.push_back(in); }
  void flush(Collector& out) override {
    for (const Tuple& tuple : std::exchange(held_, {})) out.ack(tuple);
  }

 private:
  std::vector<Tuple> held_;
};

/// Shows the unit that a sampler would decide by.
class Units : public BasicBolt {
 public:
  void declareOutputFields(OutputDeclarer& out) override {
    out.declareSampler();
    out.declare({"line", "unit"});
  }
  void execute(const Tuple& in, BasicCollector& out) override { out.emit(in.get<Encoded>(0), in.lineage().unit); }
};

Texts textsOf(const CaptureBolt& capture) {
  Texts texts;
  for (const Tuple& tuple : capture.tuples()) texts.push_back(tuple.get<std::string>("line"));
  return texts;
}

Texts readAll(const LineSpout& spout, int tasks = 1, const Config& config = {}) {
  const CaptureBolt capture;
  TopologyBuilder builder;
  builder.setSpout("lines", spout, tasks);
  builder.setBolt("capture", capture).globalGrouping("lines");
  LocalCluster{builder, config}.wait();
  return textsOf(capture);
}

class LineSpoutTest : public testing::Test {
 protected:
  LineSpoutTest() { config.set("topology.replay.backoff.millis", 1).set("topology.max.replays", 2); }

  void addPickyPipeline(const LineSpout& spout, int failures) {
    builder.setSpout("lines", spout);
    builder.setBolt("picky", Picky{failures}).shuffleGrouping("lines");
    builder.setBolt("capture", capture).globalGrouping("picky");
  }

  TopologyStats run() { return LocalCluster{builder, config}.wait(); }

  test::TempDir folder;
  TopologyBuilder builder;
  Config config;
  CaptureBolt capture;
};

TEST_F(LineSpoutTest, TakesPathsInEveryUsualWay) {
  const std::filesystem::path one = folder.write("one", "a\n\nb");
  const std::string two = folder.write("two", "c\r\n");
  EXPECT_THAT(readAll(LineSpout{one}), ElementsAre("a", "", "b"));
  EXPECT_THAT(readAll(LineSpout{std::string_view{two}}), ElementsAre("c"));
  EXPECT_THAT(readAll(LineSpout{one.c_str(), two.c_str()}), ElementsAre("a", "", "b", "c"));
  EXPECT_THAT(readAll(LineSpout{{one.c_str(), two.c_str()}}), ElementsAre("a", "", "b", "c"));
  EXPECT_THAT(readAll(LineSpout{Texts{two, two}}), ElementsAre("c", "c"));
  EXPECT_THROW(LineSpout{one}.splitBytes(0), TopologyError);
}

TEST_F(LineSpoutTest, SharesAFileAmongTasksUnderEitherGuarantee) {
  const LineSpout spout = LineSpout{folder.write("numbers", test::numberedLines(30'000))}.splitBytes(1000);
  Texts expected = readAll(spout);
  ASSERT_EQ(expected.size(), 30'000);
  EXPECT_TRUE(std::ranges::is_sorted(expected, {}, [](const std::string& text) { return std::stoi(text); }));
  std::ranges::sort(expected);
  for (const char* guarantee : {"at-least-once", "at-most-once"}) {
    Texts found = readAll(spout, 3, config.set("topology.guarantee", guarantee));
    std::ranges::sort(found);
    EXPECT_EQ(found, expected) << guarantee;
  }
}

TEST_F(LineSpoutTest, EmitsNothingIfAnyPathIsBad) {
  const std::string good = folder.write("good", "a\n");
  addPickyPipeline(LineSpout{good, folder.path() / "missing"}, 0);
  EXPECT_THAT([&] { run(); }, ThrowsMessage<Error>(HasSubstr("missing': No such file or directory")));
  EXPECT_THAT(textsOf(capture), IsEmpty());
  EXPECT_THAT([&] { readAll(LineSpout{good, folder.path()}, 2); }, ThrowsMessage<Error>(HasSubstr("is a directory")));
}

TEST_F(LineSpoutTest, NamesALineThatIsTooLong) {
  config.set("topology.max.tuple.bytes", 100);
  EXPECT_THAT(readAll(LineSpout{folder.write("fits", std::string(98, 'x') + "\r\n")}, 1, config),
              ElementsAre(std::string(98, 'x')));
  for (const std::size_t size : {100U, 1'000'000U}) {
    const LineSpout spout{folder.write("wide", "short\n" + std::string(size, 'x') + "\n")};
    EXPECT_THAT([&] { readAll(spout, 1, config); },
                ThrowsMessage<Error>(AllOf(HasSubstr("line 2 of '"), HasSubstr("topology.max.tuple.bytes"))));
  }
  const LineSpout spout = LineSpout{folder.write("wide", "short\n" + std::string(500, 'x'))}.splitBytes(4);
  EXPECT_THAT([&] { readAll(spout, 2, config); }, ThrowsMessage<Error>(HasSubstr("the line at byte 6 of '")));
}

TEST_F(LineSpoutTest, ReadsMoreLargeLinesThanItMayHold) {
  const std::string line(std::size_t{5} << 20, 'x');
  std::string text;
  for (int i = 0; i < 8; ++i) text += line + '\n';
  EXPECT_TRUE(readAll(LineSpout{folder.write("large", text)}) == Texts(8, line));
}

TEST_F(LineSpoutTest, ReplaysWhatFails) {
  addPickyPipeline(LineSpout{folder.write("input", "a\nbad\nb\n")}, 2);
  const TopologyStats stats = run();
  EXPECT_THAT(textsOf(capture), UnorderedElementsAre("a", "bad", "b"));
  EXPECT_EQ(stats.spouts.failed, 2);
  EXPECT_EQ(stats.spouts.acked, 3);
}

TEST_F(LineSpoutTest, FailsTheRunWithALineThatKeepsFailing) {
  addPickyPipeline(LineSpout{folder.write("input", "a\nbad\x1b" + std::string(5000, 'x'))}, 1000);
  EXPECT_THAT([&] { run(); },
              ThrowsMessage<Error>(AllOf(HasSubstr("line 2 of '"), HasSubstr("input' failed 3 times: 'bad\\x1bxxx"),
                                         HasSubstr("x..."))));
}

TEST_F(LineSpoutTest, SendsSuchALineToTheDeadLetterStream) {
  const std::string path = folder.write("input", "a\nbad\nb\n");
  addPickyPipeline(LineSpout{path}, 1000);
  const CaptureBolt dead;
  builder.setBolt("dead", dead).shuffleGrouping("lines", kDeadLetterStream);
  EXPECT_EQ(run().spouts.failed, 3);
  EXPECT_THAT(textsOf(capture), ElementsAre("a", "b"));
  EXPECT_THAT(dead.rows(), ElementsAre(Values{"bad", path, 2}));
}

TEST_F(LineSpoutTest, FailsTheRunIfTheDeadLetterFailsToo) {
  addPickyPipeline(LineSpout{folder.write("input", "bad\n")}, 1000);
  builder.setBolt("dead", Picky{1000}).shuffleGrouping("lines", kDeadLetterStream);
  EXPECT_THAT([&] { run(); }, ThrowsMessage<Error>(HasSubstr("on the dead-letter stream too")));
}

TEST_F(LineSpoutTest, FinishesWithItsLastLineThoughThatFillsThePendingLimit) {
  builder.setSpout("lines", LineSpout{folder.write("input", "a\nb\nc\n")});
  builder.setBolt("hoarder", Hoarder{}).shuffleGrouping("lines");
  const TopologyStats stats = LocalCluster{builder, config.setMaxSpoutPending(3)}.wait();
  EXPECT_EQ(stats.spouts.acked, 3);
  EXPECT_EQ(stats.spouts.failed, 0);
}

TEST_F(LineSpoutTest, EmitsAndReplaysWhileAPipeIsOpen) {
  test::Channel pipe;
  addPickyPipeline(LineSpout{pipe.readerPath()}, 1);
  LocalCluster cluster{builder, config};
  pipe.write("bad\nha");
  ASSERT_TRUE(capture.waitFor(1, test::kPatience));
  pipe.write("lf");
  pipe.closeWriter();
  cluster.wait();
  EXPECT_THAT(textsOf(capture), ElementsAre("bad", "half"));
}

TEST_F(LineSpoutTest, DrainsTheLinesThatItHasTakenFromAPipe) {
  const test::Channel pipe;
  pipe.write(test::numberedLines(500));
  builder.setSpout("lines", LineSpout{pipe.readerPath()}, 2);
  builder.setBolt("capture", capture).globalGrouping("lines");
  builder.setBolt("hoarder", Hoarder{}).globalGrouping("lines");
  LocalCluster cluster{builder, config.setMaxSpoutPending(10)};
  ASSERT_TRUE(capture.waitFor(10, test::kPatience));
  cluster.drain();
  EXPECT_EQ(cluster.wait().spouts.failed, 0);
  EXPECT_EQ(capture.tuples().size(), 500);
}

TEST_F(LineSpoutTest, ResumesAPipeAfterAPause) {
  test::Channel pipe;
  pipe.write("a\nb\nha");
  builder.setSpout("lines", LineSpout{pipe.readerPath()});
  builder.setBolt("capture", capture).globalGrouping("lines");
  builder.setBolt("hoarder", Hoarder{}).globalGrouping("lines");
  LocalCluster cluster{builder, config.setMaxSpoutPending(1)};
  ASSERT_TRUE(capture.waitFor(1, test::kPatience));
  cluster.deactivate();
  ASSERT_TRUE(capture.waitFor(2, test::kPatience));
  // A pause that is too short to have the hoarder flushed would leave the spout at its pending limit.
  ASSERT_TRUE(test::eventually([&] { return cluster.stats().spouts.acked == 2; }));
  pipe.write("lf");
  pipe.closeWriter();
  cluster.activate();
  cluster.wait();
  EXPECT_THAT(textsOf(capture), ElementsAre("a", "b", "half"));
}

std::set<std::pair<std::string, std::uint64_t>> unitsOf(const LineSpout& spout, int tasks) {
  const CaptureBolt capture;
  TopologyBuilder builder;
  builder.setSpout("lines", spout, tasks);
  builder.setBolt("units", Units{}).shuffleGrouping("lines");
  builder.setBolt("capture", capture).globalGrouping("units");
  LocalCluster{builder}.wait();
  std::set<std::pair<std::string, std::uint64_t>> units;
  for (const Tuple& tuple : capture.tuples()) units.emplace(tuple.get<std::string>(0), tuple.get<std::uint64_t>(1));
  return units;
}

TEST_F(LineSpoutTest, GivesUnitsThatDependOnlyOnTheFilesNameAndTheOffset) {
  const std::string text = test::numberedLines(100);
  const std::string here = folder.write("here/book", text);
  const std::string there = folder.write("there/book", text);
  EXPECT_EQ(unitsOf(LineSpout{here}, 1), unitsOf(LineSpout{there}.splitBytes(16), 3));

  std::set<std::uint64_t> distinct;
  for (const auto& [line, unit] : unitsOf(LineSpout{here, there, folder.write("other", text)}, 2))
    distinct.insert(unit);
  EXPECT_EQ(distinct.size(), 300);
}

}  // namespace
}  // namespace bora
