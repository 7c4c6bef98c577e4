#include <random>

#include "coordination/validation.hpp"
#include "tests/coordination/samples.hpp"

namespace bora::internal {
namespace {

using namespace std::chrono_literals;

// As the first release stored them. Every later one must read these, so never edit them.
const std::string kStoredTopology = R"({"format":1,"name":"words","id":"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa",
"submittedAt":1700000000,"program":{"code":"cccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc",
"args":["in.txt","100%25%FF"],"overrides":{"token":"${env:TOKEN}"},"graph":{"components":[
{"id":"count","isSpout":false,"executors":1,"fixedTasks":false,"maxTasks":4096,"sources":[1],"rank":1},
{"id":"lines","isSpout":true,"executors":1,"fixedTasks":true,"maxTasks":4,"sources":[],"rank":0}],
"fingerprint":"f00d","workers":1,"messageTimeoutMs":30000,"seed":18446744073709551615}},
"scale":{"workers":2,"executors":{"count":2}},"phase":"running","active":true,
"change":{"kill":true,"scale":{"workers":null,"executors":{}},"program":null,"longestWaitMs":1500},
"failure":"","hasStarted":true,"epoch":3,"generation":2,"workers":[
{"slot":{"supervisor":"bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb","address":{"host":"node-1","port":6700}},
"epoch":2,"executors":[0,2]},
{"slot":{"supervisor":"bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb","address":{"host":"node-1","port":6701}},
"epoch":3,"executors":[1]}]})";
const std::string kStoredSupervisor = R"({"format":1,"id":"bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb",
"address":{"host":"node-1","port":6628},"slotPorts":[6700,6701],"topologies":["aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"]})";
const std::string kStoredCandidate = R"({"format":1,"address":{"host":"node-1","port":6627}})";
const std::string kStoredProgress = R"({"format":1,"component":"lines","split":"in.txt:0","value":"42"})";

std::string storedWith(std::string_view from, std::string_view to) {
  std::string json = kStoredTopology;
  return json.replace(json.find(from), from.size(), to);
}

template <class T>
T roundTrip(const T& value) {
  const std::string json = toJson(value);
  EXPECT_EQ(json.find('\n'), std::string::npos);
  return fromJson<T>(json);
}

TEST(Records, FormatOneIsStillRead) {
  TopologyRecord expected = sampleRecord();
  expected.change = Change{.kill = true, .longestWait = 1500ms};
  EXPECT_EQ(fromJson<TopologyRecord>(kStoredTopology), expected);
  EXPECT_EQ(fromJson<SupervisorRecord>(kStoredSupervisor), sampleSupervisor());
  EXPECT_EQ(fromJson<CandidateRecord>(kStoredCandidate).address.text(), "node-1:6627");
  const auto described = fromJson<SupervisorRecord>(R"({"daemon":{"version":"0.1.0","startedAt":1700000000},
"machine":{"memoryBytes":4096,"cores":2},)" + kStoredSupervisor.substr(1));
  EXPECT_EQ(described.daemon, (DaemonFacts{"0.1.0", sampleRecord().submittedAt}));
  EXPECT_EQ(described.machine, (MachineFacts{4096, 2}));
  const auto progress = fromJson<ProgressRecord>(kStoredProgress);
  EXPECT_EQ(progress.component + ' ' + progress.split + ' ' + progress.value, "lines in.txt:0 42");
}

TEST(Records, CheckpointMembersAreKeptAndChecked) {
  TopologyRecord record = sampleRecord();
  record.takesCheckpoints = record.probing = true;
  record.from = From{"/saved", std::string(32, 'd')};
  record.change = Change{.from = record.from, .stop = true};
  record.fallback = Fallback{record.program, record.scale, record.from, true};
  record.refusal = "why";
  record.rollbacks = 5;
  record.replays = 2;
  record.savepoints = {{"one", true, true, "full"}};
  EXPECT_EQ(roundTrip(record), record);
  record.savepoints[0].name = "../one";
  EXPECT_TRUE(says(thrown([&] { roundTrip(record); }), "cannot name the folder"));

  EXPECT_EQ(fromJson<PointerRecord>(R"({"format":1,"id":7,"folder":"seven","origin":""})"),
            (PointerRecord{7, "seven"}));
  EXPECT_TRUE(says(thrown([] { roundTrip(PointerRecord{7, "/etc"}); }), "cannot name the folder"));
}

TEST(Records, UnknownMembersAreIgnored) {
  EXPECT_EQ(fromJson<TopologyRecord>(storedWith(R"("rank":1)", R"("rank":1,"later":[{"x":-1.5}])")),
            fromJson<TopologyRecord>(kStoredTopology));
}

TEST(Records, AnyBytesSurvive) {
  std::mt19937 random{1};
  TopologyRecord record = sampleRecord();
  record.program.args = {"", "%41", "naïve 😀", "\xed\xa0\x80", "\xc0\x80", "\xf4\x90\x80\x80", std::string(99, '[')};
  for (int i = 0; i < 2'000; ++i) {
    std::string bytes(random() % 12, 0);
    for (char& byte : bytes) byte = static_cast<char>(random());
    record.program.args.push_back(bytes);
    record.program.overrides[bytes] = bytes;
  }
  record.change = Change{.scale = {3, {{"lines", 4}}}, .program = record.program, .longestWait = 5s};
  EXPECT_EQ(roundTrip(record), record);
}

TEST(Records, MessagesKeepTheirMembers) {
  const TopologyRecord record = sampleRecord();
  const Counts counts{1, 2, 3, 4, 5, 6};
  const Heartbeat beat = roundTrip(Heartbeat{"w", record.id, 1, 2, 3, WorkerState::Failed, "why", {{"c", counts}}, 7});
  EXPECT_EQ(std::tie(beat.name, beat.index, beat.epoch, beat.pid, beat.error, beat.malformedFrames),
            std::tuple("w", 1, 2, 3, "why", 7));
  EXPECT_EQ(beat.state, WorkerState::Failed);
  const Counts& got = beat.counts.at("c");
  EXPECT_EQ(std::tie(got.emitted, got.executed, got.acked, got.failed, got.timedOut, got.errors),
            std::tuple(1, 2, 3, 4, 5, 6));

  const Launch launch = roundTrip(Launch{record, 1, "/config", "/code", "/logs"});
  EXPECT_EQ(launch.topology, record);
  EXPECT_EQ(launch.configFile + launch.codeFolder + launch.logFolder, "/config/code/logs");

  EXPECT_EQ(roundTrip(ChangeRequest{"w"}).longestWait, std::nullopt);
  EXPECT_EQ(roundTrip(ChangeRequest{"w", record.scale, 0ms}).longestWait, 0ms);
  EXPECT_EQ(roundTrip(Submission{"w", record.id, record.program, true}).program, record.program);

  const TopologyReport broken{.name = "odd name", .id = "", .status = "BROKEN", .problem = "why"};
  TopologyReport running{.name = "w", .id = record.id, .status = "ACTIVE", .settled = true};
  running.graph = scaled(record.program.graph, record.scale);
  running.workers = {{record.workers[0], WorkerState::Active, 9, 0}};
  const auto reports = roundTrip(std::vector{broken, running});
  EXPECT_EQ(reports.at(0).problem, "why");
  EXPECT_EQ(reports.at(1).workers.at(0).assignment, record.workers[0]);

  const ErrorReport crash{.time = record.submittedAt + 5ms, .signal = "SIGSEGV", .stack = {"f()", "g()"}};
  EXPECT_EQ(roundTrip(std::vector{crash}).at(0).time, crash.time);
  EXPECT_EQ(roundTrip(crash).stack, crash.stack);

  // The worst case fits in one RPC.
  const LogReply logs{{{{"node-1", 6700}, std::string(1 << 20, '\0')}}, {{"6700", "12"}}};
  EXPECT_LT(toJson(logs).size(), 4 << 20);
  EXPECT_EQ(roundTrip(logs).pieces.at(0).text, logs.pieces[0].text);
}

TEST(Records, BrokenOnesAreRefusedWithTheCause) {
  const std::vector<std::array<std::string_view, 3>> cases{
      {R"("format":1)", R"("format":2)", "has format 2"},
      {R"("format":1,)", "", "'format' is missing"},
      {R"("words")", R"("../words")", "cannot name a topology"},
      {"aaaaaaaa", "../../aa", "topology id"},
      {"cccccccc", "../../cc", "code hash"},
      {"bbbbbbbb", "../../bb", "supervisor id"},
      {"node-1", "node 1", "not a host"},
      {"6700", "65536", "'workers[].slot.address.port' is above 65535"},
      {"6700", "6701", "two workers have the slot"},
      {"1700000000", "17000000000", "'submittedAt' is above"},
      {"%FF", "%F", "two hex digits"},
      {R"("sources":[1])", R"("sources":[2])", "source is 2"},
      {R"("rank":1)", R"("rank":2)", "rank is 2"},
      {R"("id":"count")", R"("id":"lines")", "two share one"},
      {R"("executors":1)", R"("executors":0)", "executors is 0"},
      {R"("executors":1)", R"("executors":-1)", "not a whole number"},
      {R"("executors":1)", R"("executors":1.5)", "not a whole number"},
      {R"("executors":1)", R"("executors":4097)", "from 1 to 4096"},
      {R"("maxTasks":4,)", R"("maxTasks":65535,)", "number of tasks"},
      {R"({"count":2})", R"({"count":0})", "executors of 'count' is 0"},
      {R"({"count":2})", R"({"count":3})", "executor 3 has no worker"},
      {"[0,2]", "[0,3]", "executor is 3"},
      {"[0,2]", "[0,1,2]", "executor 1 is assigned twice"},
      {"[0,2]", "[]", "no executors"},
      {R"("generation":2)", R"("generation":4)", "above the epoch"},
      {R"("running")", R"("paused")", "cannot be 'paused'"},
      {R"("running")", R"("killed")", "has ended has workers"},
      {R"("active":true)", R"("active":"yes")", "not true or false"},
      {"1500", "9223372036854775807", "longest wait"},
  };
  for (const auto& [from, to, cause] : cases) {
    const std::string json = storedWith(from, to);
    EXPECT_TRUE(says(thrown([&] { fromJson<TopologyRecord>(json); }), cause));
  }
}

TEST(Records, BadRequestsAreRefused) {
  const TopologyRecord record = sampleRecord();
  EXPECT_THROW(roundTrip(Submission{"a;b", record.id, record.program}), Error);
  EXPECT_THROW(roundTrip(Submission{"a", record.id, {record.program.code, {}, {}, {}}}), Error);
  EXPECT_THROW(roundTrip(ChangeRequest{"a", {0, {}}}), Error);
  EXPECT_THROW(roundTrip(TopologyId{".."}), Error);
  EXPECT_THROW(roundTrip(LogRequest{"/etc"}), Error);
  EXPECT_THROW(roundTrip(Launch{record, 2}), Error);
}

TEST(Records, TheParserHasLimits) {
  const auto errorFor = [](const std::string& json) { return thrown([&] { fromJson<Nothing>(json); }); };
  EXPECT_TRUE(says(errorFor(std::string(1'000'000, '[')), "nested more than"));
  EXPECT_TRUE(says(errorFor("{}" + std::string(kMaxJsonBytes, ' ')), "more than 16777216 bytes"));
  EXPECT_TRUE(says(errorFor("[]"), "not an object"));
  for (const std::string& json : {std::string{}, std::string{"{"}, std::string{"{}\0x", 4}, std::string{"1e999"}}) {
    EXPECT_TRUE(says(errorFor(json), "not valid JSON"));
  }
}

TEST(Records, DamageGivesAnErrorOrAUsableRecord) {
  constexpr std::string_view kLikely = "0123456789-,:[]{}\"%\\\xff";
  std::mt19937 random{2};
  int accepted = 0;
  for (int i = 0; i < 5'000; ++i) {
    std::string json = kStoredTopology;
    json.replace(random() % json.size(), random() % 3, random() % 3, kLikely[random() % kLikely.size()]);
    TopologyRecord record;
    if (!says(thrown([&] { record = fromJson<TopologyRecord>(json); }), "nothing was thrown")) continue;
    ++accepted;
    ASSERT_EQ(roundTrip(record), record) << json;
    const std::size_t executors = scaled(record.program.graph, record.scale).executorCount();
    for (const WorkerAssignment& worker : record.workers) ASSERT_LT(std::ranges::max(worker.executors), executors);
  }
  EXPECT_GT(accepted, 100);
}

TEST(Records, NamesAreChecked) {
  for (const std::string& name : {std::string{"a"}, std::string{"_Word-count2"}, std::string(64, 'x')}) {
    EXPECT_NO_THROW(checkTopologyName(name));
  }
  for (const char* name : {"", "-x", ".", "a/b", "a b", "$(x)", "é"}) EXPECT_THROW(checkTopologyName(name), Error);
  EXPECT_THROW(checkTopologyName(std::string(65, 'x')), Error);
  EXPECT_NO_THROW(validate(TopologyId{newId()}));
  EXPECT_NE(newId(), newId());
}

TEST(Records, ScaleBeatsTheProgramWithinItsTasks) {
  const Graph graph = scaled(sampleRecord().program.graph, {5, {{"count", 3}, {"lines", 9}, {"gone", 2}}});
  EXPECT_EQ(graph.workers, 5);
  EXPECT_EQ(graph.componentOfExecutors(), (std::vector<std::size_t>{0, 0, 0, 1, 1, 1, 1}));
}

TEST(Records, StatusFollowsPhaseThenChangeThenActivity) {
  TopologyRecord record = sampleRecord();
  EXPECT_EQ(record.status(), "ACTIVE");
  record.active = false;
  EXPECT_EQ(record.status(), "INACTIVE");
  record.change.emplace();
  EXPECT_EQ(record.status(), "REBALANCING");
  record.change->kill = true;
  EXPECT_EQ(record.status(), "KILLED");
  record.phase = Phase::Failed;
  EXPECT_EQ(record.status(), "FAILED");
}

struct Source : Spout {
  void declareOutputFields(OutputDeclarer& out) override { out.declare({"key", "value"}); }
  void nextTuple(SpoutCollector& out) override { out.finish(); }
};

struct Sink : BasicBolt {
  void execute(const Tuple& /*in*/, BasicCollector& /*out*/) override {}
};

Graph graphWith(const Config& config, int executors = 2, const std::string& key = "key") {
  TopologyBuilder builder;
  builder.setSpout("source", Source{}, 2).setNumTasks(6);
  builder.setBolt("keyed", Sink{}, executors).fieldsGrouping("source", {key});
  builder.setBolt("slow", Sink{}).shuffleGrouping("source").addConfiguration("topology.message.timeout.secs", 12.5);
  return graphOf(Topology{builder, config});
}

TEST(Graph, DescribesATopology) {
  const Graph graph = graphWith(Config{}.setNumWorkers(3).setMessageTimeoutSecs(2).set("topology.seed", 7));
  ASSERT_EQ(graph.components.size(), 3);
  EXPECT_EQ(graph.components[0].sources, std::vector<std::size_t>{2});
  EXPECT_EQ(graph.components[0].maxTasks, kKeyGroups);
  EXPECT_EQ(graph.components[0].tasks(), 2);
  EXPECT_EQ(graph.components[1].maxTasks, kMaxTasks);
  EXPECT_EQ(graph.components[2], (GraphComponent{"source", true, 2, true, 6, {}, 0}));
  EXPECT_EQ(std::tie(graph.workers, graph.messageTimeout, graph.seed), std::tuple(3, 12'500ms, 7));
  EXPECT_EQ(roundTrip(graph), graph);

  const Graph capped = graphWith(Config{}.set("topology.max.task.parallelism", 4));
  for (const GraphComponent& component : capped.components) EXPECT_EQ(component.maxTasks, 4);
}

TEST(Graph, TakesDefaultsForWhatOnlyWorkersKnow) {
  const Graph graph =
      graphWith(Config{}.set("topology.workers", "${env:N}").set("topology.message.timeout.secs", "${env:T}"));
  EXPECT_EQ(graph.workers, 1);
  EXPECT_EQ(graph.messageTimeout, 30s);
}

TEST(Graph, FingerprintCoversWiringButNotParallelism) {
  EXPECT_EQ(graphWith({}, 5).fingerprint, graphWith({}).fingerprint);
  EXPECT_NE(graphWith({}, 2, "value").fingerprint, graphWith({}).fingerprint);
}

}  // namespace
}  // namespace bora::internal
