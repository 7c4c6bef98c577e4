// Options reach the components: each is run, and what comes out is checked.
#include <sstream>

#include <nlohmann/json.hpp>

#include <bora/estimator.hpp>

#include "tests/kafka/brokers.hpp"
#include "tests/sockets/peer.hpp"
#include "tests/yaml/support.hpp"
#include "worker/local_run.hpp"

namespace bora::test {
namespace {

using Json = nlohmann::json;
using Rows = std::vector<std::string>;
using testing::ElementsAre;

class YamlComponents : public YamlTest {
 protected:
  YamlComponents() {
    // One row a second: a has the even values, and b the odd.
    std::string rows = "time,key,value\n";
    for (int value = 0; value < 60; ++value) {
      rows += "2024-01-01T00:00:" + std::to_string(100 + value).substr(1) + "Z," + (value % 2 == 0 ? "a," : "b,") +
              std::to_string(value) + '\n';
    }
    folder.write("rows.csv", rows);
  }

  static void finish(internal::LocalRun& run) {
    ASSERT_TRUE(run.waitFor(kPatience));
    EXPECT_EQ(run.failure(), std::nullopt);
  }

  /// Runs a topology that writes to the folder "out", and takes the lines from there, sorted.
  Rows linesOf(const std::string& text, const Args& args = {}) const {
    internal::LocalRun run{build(text, args, Config{}.set("topology.seed", 1))};
    finish(run);
    return takeLines();
  }

  [[nodiscard]] Rows takeLines() const {
    Rows lines;
    for (const auto& file : std::filesystem::directory_iterator{folder.path() / "out"}) {
      if (file.path().filename().native().starts_with('.')) continue;
      std::istringstream in{readFile(file)};
      for (std::string line; std::getline(in, line);) lines.push_back(line);
    }
    std::filesystem::remove_all(folder.path() / "out");
    std::ranges::sort(lines);
    return lines;
  }

  /// Sends rows.csv through the bolts in turn, and gives these fields of each result, as a JSON array.
  Rows through(const std::vector<std::pair<std::string, std::string>>& bolts, const Fields& fields) const {
    std::string text =
        "spouts: [{id: b0, className: FileSpout, options: {paths: rows.csv, eventTime: time}}]\nbolts:\n";
    std::string streams = "streams:\n";
    std::string last = "b0";
    for (const auto& [className, options] : bolts) {
      const std::string id = last + "0";
      text += "- {id: " + id + ", className: " + className + ", options: {" + options + "}}\n";
      streams += "- {from: " + std::exchange(last, id) + ", to: " + id + "}\n";
    }
    return project(linesOf(text + kSink + streams + "- {from: " + last + ", to: out}\n"), fields);
  }

  static Rows project(const Rows& lines, const Fields& fields) {
    Rows rows;
    for (const std::string& line : lines) {
      Json values = Json::array();
      for (const std::string& field : fields) values.push_back(Json::parse(line).at(field));
      rows.push_back(values.dump());
    }
    std::ranges::sort(rows);
    return rows;
  }

  static inline const std::string kSink = "- {id: out, className: FileSink, options: {folder: out}}\n";
  static inline const std::string kIntoSink = "\nbolts:\n" + kSink + "streams: [{from: in, to: out}]";
};

TEST_F(YamlComponents, LineSpoutTakesGlobsBesideTheFileAndArguments) {
  folder.write("a.txt", "one\n");
  const TempDir elsewhere;
  const std::string text = "spouts: [{id: in, className: LineSpout, options: {paths: ['*.txt', '${@}'], rate: 1e6}}]";
  EXPECT_THAT(
      project(linesOf(text + kIntoSink, {elsewhere.write("b", "two\n"), elsewhere.write("c", "3\n")}), {"line"}),
      ElementsAre(R"(["3"])", R"(["one"])", R"(["two"])"));
}

TEST_F(YamlComponents, TheFoldersNameIsNoGlob) {
  folder.write("[x]/a.csv", "name\nann\n");
  const auto file = folder.write("[x]/t.yaml", "spouts: [{id: in, className: FileSpout, options: {paths: '*.csv'}}]");
  EXPECT_EQ(yaml::YamlTopology(file, file.parent_path()).build({}, {}, {})->component("in").streams[0]->fields,
            Fields{"name"});
}

TEST_F(YamlComponents, FileSpoutTakesAFormatAndFileSinkWritesCsv) {
  folder.write("sales", "Sales\n03/04/2024|00501|1,5|-\n");
  EXPECT_THAT(
      linesOf(R"(
spouts:
  - id: in
    className: FileSpout
    options:
      paths: sales
      columns: [day: Time, zip: text, amount, note: Text]
      splitBytes: 1 MiB
      format: {kind: Csv, encoding: UTF-8, delimiter: "|", decimalMark: ",", skipLines: 1, dateOrder: day-first,
               header: [day, zip, amount, note], nulls: "-", timeZone: Asia/Tokyo}
bolts: [{id: out, className: FileSink, options: {folder: out, csv: true, rollAt: 1KiB, rollEvery: 1min}}]
streams: [{from: in, to: out}]
)"),
      ElementsAre(testing::MatchesRegex("2024-04-02T15:00:00.*Z,00501,1.5,\r?"), testing::StartsWith("day,zip")));
}

TEST_F(YamlComponents, SocketsCarryLines) {
  Server source;
  Server sink;
  internal::LocalRun run{build(R"(
spouts: [{id: in, className: SocketSpout, options: {host: 127.0.0.1, port: '${1}', finishAtEof: yes, maxLineBytes: 5}}]
bolts: [{id: out, className: SocketSink, constructorArgs: [127.0.0.1, '${2}'], options: {text: line}}]
streams: [{from: in, to: out}]
)",
                               {std::to_string(source.port()), std::to_string(sink.port())})};
  source.accept().send("one\nfar too long\ntwo\n");
  EXPECT_EQ(sink.accept().receive(2), "one\ntwo\n");
  finish(run);
}

TEST_F(YamlComponents, SocketSpoutListens) {
  // A socket that is bound and does not listen keeps the port for this test.
  const Server reserved{false};
  internal::LocalRun run{build(R"(
spouts: [{id: in, className: SocketSpout, options: {listen: {port: '${1}', address: 127.0.0.2}, finishAtEof: on}}]
bolts: [{id: out, className: FileSink, options: {folder: out}}]
streams: [{from: in, to: out}]
)",
                               {std::to_string(reserved.port())})};
  const auto address = internal::tcp::resolveNumeric({"127.0.0.2", static_cast<std::uint16_t>(reserved.port())});
  ASSERT_TRUE(eventually([&] {
    const internal::Descriptor client = internal::tcp::startConnecting(address.endpoints.at(0));
    return client && isReady(client, POLLOUT) && ::send(client.get(), "hi\n", 3, MSG_NOSIGNAL) == 3;
  }));
  finish(run);
  EXPECT_THAT(project(takeLines(), {"line"}), ElementsAre(R"(["hi"])"));
}

TEST_F(YamlComponents, FileSpoutKeepsAPace) {
  const auto start = std::chrono::steady_clock::now();
  const std::string options = "{paths: rows.csv, columns: {value: Text, key: Auto}, eventTime: time, speedUp: 100}";
  const Rows lines = linesOf("spouts: [{id: in, className: FileSpout, options: " + options + "}]" + kIntoSink);
  EXPECT_GE(std::chrono::steady_clock::now() - start, std::chrono::milliseconds{550});
  EXPECT_THAT(lines, testing::Contains(R"({"value":"59","key":"b"})"));
}

TEST_F(YamlComponents, KafkaTopicsAreChosenByFieldAndByPattern) {
  Brokers kafka;
  const std::string first = kafka.createTopic("part-a", 1);
  const std::string second = kafka.createTopic("part-b", 1);
  const std::string other = kafka.createTopic("other", 1);
  folder.write("routes.csv", "to,n\n" + first + ",1\n" + second + ",2\n" + other + ",3\n");
  internal::LocalRun writing{build(R"(
spouts: [{id: in, className: FileSpout, options: {paths: routes.csv}}]
bolts: [{id: out, className: KafkaSink, options: {brokers: ["${1}", "${1}"], topicFrom: to, messagePack: n}}]
streams: [{from: in, to: out}]
)",
                                   {kafka.address()})};
  finish(writing);
  EXPECT_THAT(kafka.read(other), ElementsAre("\x81\xa1n\x03"));
  const std::string options = "{brokers: '${1}', matching: '${2}.', messagePack: n, finishAtEnd: true, eventTime: Yes}";
  EXPECT_THAT(linesOf("spouts: [{id: in, className: KafkaSpout, options: " + options + "}]" + kIntoSink,
                      {kafka.address(), kafka.name("part-")}),
              ElementsAre(R"({"n":1})", R"({"n":2})"));
}

TEST_F(YamlComponents, KafkaStartsAtATime) {
  Brokers kafka;
  const std::string topic = kafka.createTopic("timed", 1);
  kafka.write(topic, 0, {"old"});
  const auto linesFrom = [&](const std::string& start) {
    const std::string options = "{brokers: '${1}', topics: '${2}', finishAtEnd: true, startAt: " + start + "}";
    return linesOf("spouts: [{id: in, className: KafkaSpout, options: " + options + "}]" + kIntoSink,
                   {kafka.address(), topic});
  };
  EXPECT_THAT(linesFrom("Committed"), ElementsAre(R"({"value":"old"})"));
  EXPECT_THAT(linesFrom("2200-01-01T00:00:00Z"), ElementsAre());
}

TEST_F(YamlComponents, KafkaIsReadAndWritten) {
  Brokers kafka;
  const std::string from = kafka.createTopic("from", 1);
  const std::string to = kafka.createTopic("to", 1);
  kafka.write(from, 0, {"ann;1", "bob;x", "cy;3"});
  internal::LocalRun run{build(R"(
spouts:
  - id: in
    className: KafkaSpout
    options:
      brokers: ${1}
      topics: ${2}
      startAt: Earliest
      finishAtEnd: true
      csv: [name, age: Integer]
      format: {delimiter: ;}
      with: [Partition, {field: Offset, name: at}]
      eventTime: true
      emitErrors: true
      set: {fetch.wait.max.ms: 10}
bolts:
  - id: out
    className: KafkaSink
    constructorArgs: ["${1}", "${3}"]
    options: {key: name, header: {origin: at}, json: [age, partition], keepEventTime: true}
streams: [{from: in, to: out}]
)",
                               {kafka.address(), from, to})};
  finish(run);
  EXPECT_THAT(kafka.read(to, "%k %h %s"),
              ElementsAre(R"(ann origin=0 {"age":1,"partition":0})", R"(cy origin=2 {"age":3,"partition":0})"));
}

TEST_F(YamlComponents, FluxsShellWrappersCarryOver) {
  const auto topology = build(R"(
spouts:
  - id: "sentences"
    className: "org.apache.storm.flux.wrappers.spouts.FluxShellSpout"
    constructorArgs:
      - ["node", "sentences.js"]
      - ["sentence"]
    options: {declareDirectStream: {aimed: [x]}}
bolts:
  - id: "split"
    className: "org.apache.storm.flux.wrappers.bolts.FluxShellBolt"
    constructorArgs: [["python3", "split.py"]]
    configMethods:
      - {name: setDefaultStream, args: [[word]]}
      - {name: setNamedStream, args: [long, [word, length]]}
      - {name: setNamedStream, args: [short, [word]]}
      - {name: addComponentConfig, args: [split.limit, 7]}
streams:
  - {from: sentences, to: split, grouping: {type: SHUFFLE}}
  - {from: sentences, to: split, grouping: {type: DIRECT, streamId: aimed}}
)");
  const internal::ComponentSpec& split = topology->component("split");
  EXPECT_EQ(topology->component("sentences").streams[0]->fields, Fields{"sentence"});
  EXPECT_EQ(split.streams[0]->fields, Fields{"word"});
  EXPECT_EQ(split.streams[split.findStream("long")]->fields, (Fields{"word", "length"}));
  EXPECT_EQ(split.streams[split.findStream("short")]->fields, Fields{"word"});
  EXPECT_EQ(split.config.get<int>("split.limit"), 7);
  EXPECT_EQ(split.inputs.at(1).grouping, Grouping::Direct);
}

TEST_F(YamlComponents, SamplersKeepWhatTheyAreAskedTo) {
  const auto kept = [&](const std::string& className, const std::string& options) {
    return through({{className, options}}, {"key"}).size();
  };
  EXPECT_THAT(kept("BernoulliSampler", "rate: 50%"), testing::AllOf(testing::Gt(15), testing::Lt(45)));
  EXPECT_EQ(kept("SystematicSampler", "period: 10, fixedStride: true"), 6);
  EXPECT_EQ(kept("KeyHashSampler", "keys: key, rate: 0.5, named: mine") % 30, 0);
  EXPECT_EQ(kept("ReservoirSampler", "size: 5, window: {Tumbling: 20s}"), 15);
  EXPECT_EQ(kept("ReservoirSampler", "size: {share: 1}"), 60);
  EXPECT_EQ(kept("ReservoirSampler", "size: 100%"), 60);
  EXPECT_EQ(kept("StratifiedSampler", "keys: [key], size: 4, equal: true, atLeast: 7"), 14);
  EXPECT_EQ(kept("StratifiedSampler", "keys: [key], size: 10, neyman: value"), 10);
  EXPECT_EQ(kept("CongressionalSampler", "keys: [key], size: 12"), 12);
  EXPECT_EQ(kept("PrioritySampler", "field: value, size: 9"), 9);
  EXPECT_THAT(through({{"QuotaSampler", "keys: key, quota: 2"}}, {"value"}), ElementsAre("[0]", "[1]", "[2]", "[3]"));
}

TEST_F(YamlComponents, EstimatorGivesEachAggregate) {
  const std::string options =
      R"(groupBy: key, window: {Tumbling: 1min}, confidence: 99%, aggregates: [count, sum: value,
      mean: {field: value}, variance: value, min: value, max: value, distinct: value, quantile: {field: value, rank: 90%}])";
  const Rows rows = through({{"Estimator", options}}, {"key", "count", "sum_value", "mean_value", "variance_value",
                                                       "min_value", "max_value", "distinct_value", "p90_value"});
  ASSERT_EQ(rows.size(), 2);
  const Json expected = Json::parse(R"(["a", 30, 870, 29, 310, 0, 58, 30, 52])");
  const Json found = Json::parse(rows[0]);
  for (std::size_t i = 1; i < expected.size(); ++i) EXPECT_NEAR(found[i], expected[i], 1e-9) << i;
}

TEST_F(YamlComponents, GoalsRankInTheOrderOfTheFile) {
  const auto goalOf = [&](const std::string& goals) {
    const auto topology = build(kLineSpout + "bolts: [{id: it, className: Estimator, options: {aggregates: count, " +
                                goals + "}}]\nstreams: [{from: in, to: it}]");
    EXPECT_GT(topology->components().size(), 2) << "no sampler was added";
    return dynamic_cast<Estimator&>(*topology->component("it").instantiate()).query().goal;
  };
  using enum Goal::Kind;
  EXPECT_EQ(goalOf("withLatency: 200ms, withCpu: 150%, within: {error: 2%, level: 0.9}"),
            (Goal{0.02, 0.9, std::chrono::milliseconds{200}, 1.5, {Latency, Cpu, Error}}));
  EXPECT_THAT(goalOf("within: 1%, withCpu: 2").ranking, ElementsAre(Error, Cpu));
}

TEST_F(YamlComponents, WindowsHaveTheirShapes) {
  const auto counts = [&](const std::string& window) {
    return through({{"WindowAggregate", "aggregates: count, window: " + window}}, {"count"});
  };
  EXPECT_THAT(counts("{Tumbling: {size: 1min, offset: -10s}}"), ElementsAre("[10]", "[50]"));
  EXPECT_THAT(counts("{Sliding: {size: 1min, slide: 30s}}"), ElementsAre("[30]", "[30]", "[60]"));
  EXPECT_EQ(counts("{Session: 500ms}").size(), 60);
  EXPECT_THAT(counts("{CalendarDays: America/Chicago}"), ElementsAre("[60]"));
  EXPECT_THAT(counts("GlobalWindow"), ElementsAre("[60]"));
  EXPECT_THAT(counts("{TumblingCount: 30}"), ElementsAre("[30]", "[30]"));
  EXPECT_THAT(counts("{SlidingCount: {size: 40, slide: 30}}"), ElementsAre("[30]", "[40]"));
}

TEST_F(YamlComponents, WindowAggregateGivesEachAggregateAndPane) {
  const std::string all = R"(window: GlobalWindow, groupBy: key, aggregates: [count: value, sum: value, mean: value,
      min: value, max: value, top: {k: 1, field: value, carried: key}, ApproxDistinct: key,
      ApproxQuantile: {field: value, rank: 0.9}])";
  EXPECT_THAT(through({{"WindowAggregate", all}}, {"count_value", "sum_value", "mean_value", "min_value", "max_value",
                                                   "top_value", "distinct_key", "p90_value"}),
              ElementsAre(R"([30,870,29,0,58,[{"key":"a","value":58}],1,52])", testing::StartsWith("[30,900,")));
  EXPECT_THAT(through({{"WindowAggregate", "window: GlobalWindow, aggregates: [ApproxTop: {field: key, k: 1}]"}},
                      {"frequent_key_rest_high"}),
              ElementsAre("[30]"));

  const std::string panes = "window: {Tumbling: 1h}, aggregates: count, allowLateness: 1min, refine: Discarding, ";
  EXPECT_THAT(through({{"WindowAggregate", panes + "trigger: {earlyCount: 45, latePeriod: 1s}"}}, {"count", "timing"}),
              ElementsAre(R"([15,"on-time"])", R"([45,"early"])"));
}

TEST_F(YamlComponents, SketchesRollUp) {
  for (const std::string empty : {"HyperLogLog", "{KllQuantiles: 2%}", "{CountMin: {error: 10%, seed: 7}}",
                                  "FrequentItems", "{BloomFilter: {capacity: 100, error: 1%}}"}) {
    const Rows rows = through(
        {{"WindowAggregate", "window: {Tumbling: 10s}, aggregates: [SketchOf: {field: value, empty: " + empty + "}]"},
         {"WindowAggregate",
          "window: GlobalWindow, aggregates: [count, MergedSketch: {field: sketch_value, empty: " + empty + "}]"}},
        {"count", "sketch_value"});
    EXPECT_THAT(rows, ElementsAre(testing::StartsWith("[6,"))) << empty;
  }
}

TEST_F(YamlComponents, TableJoinLooksRowsUp) {
  folder.write("names.csv", "code;name;size\na;Ann;1\n");
  const std::string options = "path: names.csv, on: [{field: key, column: {code: Text}}], columns: name, prefix: t_, ";
  const Rows rows = through({{"TableJoin", options + "left: true, maxBytes: 1MiB, format: Csv"}}, {"key", "t_name"});
  EXPECT_EQ(std::ranges::count(rows, R"(["a","Ann"])"), 30);
  EXPECT_EQ(std::ranges::count(rows, R"(["b",null])"), 30);
}

TEST_F(YamlComponents, ATableMayBeOnTheWorkersAlone) {
  for (const char* const path : {"absent.csv", "absent/*.csv"}) {
    const auto topology = build(kLineSpout + R"(
bolts: [{id: it, className: TableJoin, options: {path: '${1}', on: line, columns: name}}]
streams: [{from: in, to: it}])",
                                {folder.path() / path});
    EXPECT_EQ(topology->component("it").streams[0]->fields, (Fields{"line", "name"}));
  }
}

TEST_F(YamlComponents, JoinsPairStreams) {
  folder.write("marks.csv", "time,who\n2024-01-01T00:00:10Z,a\n2024-01-01T00:00:10Z,z\n");
  const auto joined = [&](const std::string& className, const std::string& options) {
    return project(linesOf(R"(
spouts:
- {id: marks, className: FileSpout, options: {paths: marks.csv, eventTime: time}}
- {id: rows, className: FileSpout, options: {paths: rows.csv, eventTime: time}}
streams:
- {from: marks, to: join, grouping: {type: FIELDS, args: who}}
- {from: rows, to: join, grouping: {type: FIELDS, args: key}}
- {from: join, to: out}
bolts:
- {id: join, parallelism: 2, className: )" +
                           className + ", options: {left: {component: marks, keys: who}, " +
                           "right: {component: rows, stream: default, keys: [key]}, " + options + "}}\n" + kSink),
                   {"who", "value"});
  };
  EXPECT_THAT(joined("IntervalJoin", "lower: -2s, upper: 0, kind: Left"),
              ElementsAre(R"(["a",10])", R"(["a",8])", R"(["z",null])"));
  EXPECT_THAT(joined("WindowJoin", "window: {Tumbling: 5s}"), ElementsAre(R"(["a",10])", R"(["a",12])", R"(["a",14])"));
}

TEST_F(YamlComponents, DeclarersAndGroupingsAreSet) {
  const auto topology = build(R"(
spouts:
- {id: in, className: LineSpout, parallelism: 2, numTasks: 4, tickInterval: 500ms, watermarkDelay: 2s,
   idleTimeout: 1min, useIngestionTime: true, config: {topology.max.spout.pending: 7, topology.seed: 3}}
)");
  EXPECT_EQ(topology->component("in").executorCount, 2);
  EXPECT_EQ(topology->component("in").config.entries(), (Config::Entries{{"topology.tasks", "4"},
                                                                         {"topology.tick.tuple.freq.secs", "0.5"},
                                                                         {"topology.watermark.delay.ms", "2000"},
                                                                         {"topology.watermark.idle.ms", "60000"},
                                                                         {"topology.ingestion.time", "true"},
                                                                         {"topology.max.spout.pending", "7"},
                                                                         {"topology.seed", "3"}}));

  for (const auto& [text, grouping] :
       std::map<std::string, Grouping>{{"SHUFFLE", Grouping::Shuffle},
                                       {"LOCAL_OR_SHUFFLE", Grouping::LocalOrShuffle},
                                       {"NONE", Grouping::None},
                                       {"all", Grouping::All},
                                       {"GLOBAL, args: []", Grouping::Global},
                                       {"FIELDS, args: line", Grouping::Fields},
                                       {"PARTIAL_KEY, args: line", Grouping::PartialKey}}) {
    const std::string stream = "streams: [{name: a --> b, from: in, to: out, grouping: {type: " + text + "}}]";
    EXPECT_EQ(build(kLineSpout + "bolts:\n" + kSink + stream)->component("out").inputs.at(0).grouping, grouping)
        << text;
  }
}

}  // namespace
}  // namespace bora::test
