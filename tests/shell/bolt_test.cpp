// Shell bolts whose children behave.
#include <bora/bernoulli_sampler.hpp>
#include <bora/estimator.hpp>

#include "tests/shell/support.hpp"

namespace bora::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

using ShellBolts = ShellTest;

TEST_F(ShellBolts, TellTheChildWhatStormWould) {
  const std::string code = R"(
handshake = greet()
context, conf = handshake["context"], handshake["conf"]
tasks = context.pop("task->component")
assert sorted(tasks.values()) == ["input", "output", "shell"] and tasks[str(context.pop("taskid"))] == "shell", tasks
assert context == {
    "componentid": "shell", "streams": ["default"], "stream->outputfields": {"default": ["n"]},
    "stream->target->grouping": {"default": {"output": {"type": "FIELDS", "fields": []}}},
    "source->stream->grouping": {"input": {"default": {"type": "SHUFFLE"}}},
    "source->stream->fields": {"input": {"default": ["n"]}}}, context
expected = {"topology.name": "local", "topology.debug": False, "topology.message.timeout.secs": 30, "size": 5,
            "list": [1, "a"], "text": "007", "quoted": "12"}
assert all(repr(conf[key]) == repr(value) for key, value in expected.items()), conf
assert "kafka.sasl.password" not in conf
for tup in inputs():
    assert sorted(tup) == ["comp", "id", "stream", "task", "tuple"] and isinstance(tup["id"], str), tup
    assert (tup["comp"], tup["stream"], tasks[str(tup["task"])]) == ("input", "default", "input"), tup
    assert [tasks[str(task)] for task in emit(1, anchors=[tup["id"]])] == ["output"]
    send("ack", id=tup["id"])
)";
  wire(python(code), numberRows(1));
  config_.set("size", 5).set("list", R"([1, "a"])").set("text", "007").set("quoted", R"("12")");
  config_.set("kafka.sasl.password", "${env:PATH}");
  EXPECT_EQ(runToEnd().components.at("shell").errors, 0U);
  EXPECT_THAT(output_.rows(), ElementsAre(Values{1}));
}

TEST_F(ShellBolts, RunInNodeAndRuby) {
  builder_.setSpout("lines", ShellSpout{{"node", script("words.js"), "spout"}, {"line"}});
  builder_.setBolt("split", ShellBolt{{"node", script("words.js"), "bolt"}, {"word"}}).shuffleGrouping("lines");
  builder_.setBolt("shout", ShellBolt{{"ruby", script("shout.rb")}, {"word"}}.setEnv("LC_ALL", "C"))
      .shuffleGrouping("split");
  builder_.setBolt("output", output_).shuffleGrouping("shout");
  const TopologyStats stats = runToEnd();
  EXPECT_THAT(output_.rows(), UnorderedElementsAre(Values{"NÉ"}, Values{"À"}, Values{"TRIESTE"}, Values{"THE"},
                                                   Values{"WIND"}, Values{"🌬"}));
  EXPECT_EQ(stats.spouts.acked, 2U);
  for (const auto& [name, counts] : stats.components) EXPECT_EQ(counts.errors, 0U) << name;
}

TEST_F(ShellBolts, KeepTheTypesThatJsonHas) {
  const std::vector<Values> rows{{Value{}},
                                 {true},
                                 {INT64_MIN},
                                 {UINT64_MAX},
                                 {2.0},
                                 {0.1},
                                 {"é\nend\n🌬"},
                                 {std::string(3'000'000, '\n')},
                                 {Values{1, "a"}},
                                 {std::map<std::string, Values>{{"k", {1.0}}}}};
  wire(python(kRelay), rows);
  runToEnd();
  EXPECT_TRUE(output_.rows() == rows);
}

TEST_F(ShellBolts, EmitOnNamedAndDirectStreams) {
  const std::string code = R"(
import bora
class Route(bora.BasicBolt):
    def prepare(self, context):
        self.picked, self.everyone = context.tasks_of("picked"), context.tasks_of("everyone")
    def execute(self, tup):
        self.emit(self.picked[tup["n"] % 3], stream="direct", task=self.picked[tup["n"] % 3])
        assert self.emit(tup[0], "x", stream="named", need_task_ids=True) == self.everyone
        self.add_to_counter("routed", 2)
        self.set_gauge("level", 1.5)
Route().run()
)";
  builder_.setSpout("input", numbers(30));
  builder_.setBolt("shell", python(code, {}).declareStream("named", {"n", "x"}).declareDirectStream("direct", {"to"}))
      .shuffleGrouping("input");
  const auto own = std::make_shared<std::atomic<int>>();
  const auto picked = [own] {
    const auto task = std::make_shared<TaskId>();
    return std::make_unique<ScriptedBasicBolt>(BoltScript<BasicCollector>{
        .prepare = [task](TaskContext& context) { *task = context.taskId(); },
        .execute = [task, own](const Tuple& in, BasicCollector&) { *own += in.get<TaskId>(0) == *task ? 1 : 0; }});
  };
  builder_.setBolt("picked", picked, 3).directGrouping("shell", "direct");
  builder_.setBolt("everyone", output_, 2).allGrouping("shell", "named");
  const TopologyStats stats = runToEnd();
  EXPECT_EQ(stats.spouts.acked, 30U);
  EXPECT_EQ(*own, 30);
  EXPECT_EQ(output_.rows().size(), 60U);
  EXPECT_THAT(stats.components.at("shell").metrics, ElementsAre(std::pair{"level", 1.5}, std::pair{"routed", 60}));
}

TEST_F(ShellBolts, MaySetGaugesThatAreNotFinite) {
  const std::string code = R"(
import bora
class Measure(bora.BasicBolt):
    def execute(self, tup):
        for name in ("-inf", "inf", "nan"):
            self.set_gauge(name, float(name))
Measure().run()
)";
  wire(python(code), numberRows(2));
  const TopologyStats stats = runToEnd();
  const double infinity = std::numeric_limits<double>::infinity();
  EXPECT_THAT(
      stats.components.at("shell").metrics,
      ElementsAre(std::pair{"-inf", -infinity}, std::pair{"inf", infinity}, testing::Pair("nan", testing::IsNan())));
}

TEST_F(ShellBolts, AnchorWhatTheChildEmits) {
  builder_.setSpout("input", numbers(10));
  builder_.setBolt("shell", python(kRelay)).shuffleGrouping("input");
  const auto failOdd = [](const Tuple& in, Collector& out) { in.get<int>(0) % 2 == 1 ? out.fail(in) : out.ack(in); };
  builder_.setBolt("judge", manualBolt(failOdd)).shuffleGrouping("shell");
  const Counts trees = runToEnd().spouts;
  EXPECT_EQ(trees.acked, 5U);
  EXPECT_EQ(trees.failed, 5U);
}

TEST_F(ShellBolts, GiveTheSameEstimateAsANativeBolt) {
  const std::string twice = R"(
import bora
class Twice(bora.BasicBolt):
    def execute(self, tup):
        assert tup.weight == 10
        self.emit(tup[0])
        self.emit(tup[0])
Twice().run()
)";
  const auto native = [](const Tuple& in, BasicCollector& out) {
    out.emitValues(in);
    out.emitValues(in);
  };
  builder_.setSpout("input", numbers(5'000));
  builder_.setBolt("sample", BernoulliSampler{0.1}).shuffleGrouping("input");
  builder_.setBolt("shell", python(twice)).shuffleGrouping("sample");
  builder_.setBolt("native", basicBolt(native)).shuffleGrouping("sample");
  builder_.setBolt("a", Estimator{}.count()).globalGrouping("shell");
  builder_.setBolt("b", Estimator{}.count()).globalGrouping("native");
  builder_.setBolt("output", output_).globalGrouping("a").globalGrouping("b");
  config_.set("topology.seed", 1);
  runToEnd();
  const std::vector<Tuple> estimates = output_.tuples();
  ASSERT_EQ(estimates.size(), 2U);
  EXPECT_EQ(estimates[0].toJson(), estimates[1].toJson());
  EXPECT_NEAR(estimates[0].get<double>("count"), 10'000, 2'000);
}

TEST_F(ShellBolts, AskTheModuleToFlushAndFinish) {
  const std::string code = R"(
import bora
class Sum(bora.Bolt):
    held, total = [], 0
    def execute(self, tup):
        self.held.append(tup)
    def flush(self):
        while self.held:
            self.total += self.held[-1]["n"]
            self.ack(self.held.pop())
    def finish(self):
        self.emit(self.total, time=1500)
    def cleanup(self):
        self.log("all is cleaned up")
Sum().run()
)";
  wire(python(code), numberRows(100));
  LogCapture log;
  EXPECT_EQ(runToEnd().spouts.failed, 0U);
  EXPECT_THAT(log.text(), HasSubstr("all is cleaned up"));
  ASSERT_THAT(output_.rows(), ElementsAre(Values{4'950}));
  EXPECT_EQ(output_.tuples()[0].eventTime(), Time{1500ms});
}

TEST_F(ShellBolts, FailOnlyTheInputWhenExecuteRaises) {
  const std::string code = R"(
import bora
class Once(bora.BasicBolt):
    def execute(self, tup):
        if tup["n"] == 3 and is_first_time():
            tup["m"]
        self.emit(tup["n"], os.getpid())
Once().run()
)";
  wire(python(code, {"n", "pid"}), numberRows(10));
  LogCapture log;
  EXPECT_EQ(runToEnd().spouts.failed, 1U);
  EXPECT_THAT(log.text(), HasSubstr("tuples from 'input' have ['n'], and no 'm'"));
  ASSERT_EQ(distinctNumbers().size(), 10U);
  EXPECT_EQ(output_.rows().front()[1], output_.rows().back()[1]);
}

TEST_F(ShellBolts, RefuseAnEventTimeThatIsNotWhole) {
  const std::string code = R"(
import bora, datetime
class Stamp(bora.BasicBolt):
    def execute(self, tup):
        self.emit(0, time=datetime.datetime.now() if tup["n"] else 1.5)
Stamp().run()
)";
  wire(python(code), numberRows(2));
  guarantee("at-most-once");
  LogCapture log;
  EXPECT_EQ(runToEnd().components.at("shell").errors, 2U);
  EXPECT_THAT(log.text(), HasSubstr("an event time is a whole number of milliseconds since 1970, and not"));
}

TEST_F(ShellBolts, EndAlthoughTheChildNeverAcks) {
  wire(python("greet()\nfor tup in inputs(): emit(*tup['tuple'])"), numberRows(3'000));
  guarantee("at-most-once");
  config_.setMessageTimeoutSecs(0.3);
  runToEnd();
  EXPECT_EQ(distinctNumbers().size(), 3'000U);
}

class ShellGuarantees : public ShellTest, public testing::WithParamInterface<const char*> {
 protected:
  ShellGuarantees() { guarantee(GetParam()); }
};

INSTANTIATE_TEST_SUITE_P(All, ShellGuarantees, testing::Values("at-most-once", "at-least-once", "exactly-once"));

TEST_P(ShellGuarantees, WaitForAChildThatAcksInBatchesOnTicks) {
  const std::string code = R"(
greet()
batch = []
for tup in inputs():
    if (tup["comp"], tup["stream"], tup["task"]) != ("__system", "__tick", -1):
        batch.append(tup)
        continue
    send("ack", id=tup["id"])
    if batch:
        emit(len(batch), anchors=[held["id"] for held in batch])
    while batch:
        send("ack", id=batch.pop()["id"])
)";
  wire(python(code), numberRows(5'000)).setTickInterval(50ms).addConfiguration("topology.shellbolt.max.pending", 100);
  config_.set("topology.state.checkpoint.interval.ms", 10);
  const TopologyStats stats = runToEnd();
  int total = 0;
  for (const Tuple& batch : output_.tuples()) total += batch.get<int>(0);
  EXPECT_EQ(total, 5'000);
  EXPECT_EQ(stats.components.at("shell").errors + stats.rollbacks, 0U);
}

TEST_P(ShellGuarantees, KeepEventTimeAndHoldTheWatermarkBack) {
  const std::string code = R"(
import bora
class Slow(bora.BasicBolt):
    def execute(self, tup):
        time.sleep(0.001)
        self.emit(tup.event_time)
Slow().run()
)";
  const auto next = [number = 0](SpoutCollector& out) mutable {
    if (number == 200) return out.finish();
    const Time time{std::chrono::milliseconds{++number}};
    out.at(time).emitReliable(static_cast<MessageId>(number), number);
    out.watermark(time);
    std::this_thread::sleep_for(200us);  // so that there are watermarks among the tuples
  };
  const auto declare = [](OutputDeclarer& out) {
    out.declare({"n"});
    out.declareRewindable();
  };
  TaskContext* context = nullptr;
  int onTime = 0;
  const auto judge = [&](const Tuple& in, BasicCollector&) {
    const Time time{std::chrono::milliseconds{in.get<int>(0)}};
    if (in.eventTime() == time && time >= context->watermark()) ++onTime;
  };
  builder_.setSpout("input", ScriptedSpout{{.declare = declare, .next = next}});
  builder_.setBolt("shell", python(code)).shuffleGrouping("input");
  builder_.setBolt("judge", ScriptedBasicBolt{{.prepare = [&](TaskContext& own) { context = &own; }, .execute = judge}})
      .shuffleGrouping("shell");
  runToEnd();
  EXPECT_EQ(onTime, 200);
}

}  // namespace
}  // namespace bora::test
