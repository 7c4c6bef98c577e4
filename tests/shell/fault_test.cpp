// Shell bolts whose children crash, hang or write what they should not, and those that only seem to.
#include <fstream>

#include "tests/shell/support.hpp"

namespace bora::test {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

using ShellFaults = ShellTest;

/// A relay that runs `mishap` before it emits, for those tuples `n` of which `condition` holds.
std::string relayWith(const std::string& condition, const std::string& mishap) {
  return "greet()\nfor tup in inputs():\n    n = tup['tuple'][0]\n    if " + condition + ":\n        " + mishap +
         "\n    emit(n, anchors=[tup['id']])\n    send('ack', id=tup['id'])\n";
}

struct Mishap {
  const char* name;
  const char* code;
  const char* report;

  friend std::ostream& operator<<(std::ostream& out, const Mishap& mishap) { return out << mishap.name; }
};

class ShellMishaps : public ShellTest, public testing::WithParamInterface<Mishap> {};

INSTANTIATE_TEST_SUITE_P(
    All, ShellMishaps,
    testing::Values(Mishap{"Exception", "1 / 0", "ZeroDivisionError"},
                    Mishap{"Signal", "os.kill(os.getpid(), 9)", "was killed by SIGKILL"},
                    Mishap{"ErrorAndExit", "send('error', msg='oh'); send('sync'); sys.exit()",
                           "last error that it sent was: oh"},
                    Mishap{"CleanExit", "sys.exit()", "must go on until its input is closed"},
                    Mishap{"ExitBeforeItsChild", "os.system('sleep 300 &'); os._exit(3)", "exited with status 3"},
                    Mishap{"Hang", "time.sleep(300)", "has not answered for 3 s (topology.subprocess.timeout.secs)"},
                    Mishap{"Print", "print('got', n)", "wrote 'got 50' to its standard output"},
                    Mishap{"PrintWithoutLineEnd", "print('got', n, end='')", "wrote 'got 50{"},
                    Mishap{"TooManyValues", "emit(1, 2)", "but stream 'default' has the fields (n)"},
                    Mishap{"HugeTuple", "emit('x' * 2000)", "takes no tuple of more than 1000 bytes"},
                    Mishap{"UnknownStream", "emit(1, stream='other')", "but stream 'other' is not declared"},
                    Mishap{"NotDirect", "emit(1, task=1)", "is not direct"},
                    Mishap{"WrongTask", "emit(1, task=1, stream='direct')", "does not go to task 1"}),
    testing::PrintToStringParamName{});

TEST_P(ShellMishaps, AreReportedAndLoseNothing) {
  const std::string mishap = std::string{"print('last words', file=sys.stderr, flush=True); "} + GetParam().code;
  wire(python(relayWith("n == 50 and is_first_time()", mishap)).declareDirectStream("direct", {"n"}), numberRows(100));
  config_.set("topology.max.tuple.bytes", 1'000);
  if (std::string_view{GetParam().name} == "Hang") config_.set("topology.subprocess.timeout.secs", 3);
  LogCapture log;
  const TopologyStats stats = runToEnd();
  EXPECT_THAT(log.text(), AllOf(HasSubstr("error shell: 'python3 "), HasSubstr(GetParam().report),
                                HasSubstr("its standard error ends: last words")));
  EXPECT_EQ(distinctNumbers().size(), 100U);
  EXPECT_GT(stats.spouts.failed, 0U);
  EXPECT_EQ(stats.spouts.timedOut, 0U);
}

TEST_F(ShellFaults, ACrashRollsBackUnderExactlyOnce) {
  wire(python(relayWith("n == 50 and is_first_time()", "os._exit(1)")), numberRows(100));
  guarantee("exactly-once");
  EXPECT_EQ(runToEnd().rollbacks, 1U);
  EXPECT_EQ(distinctNumbers().size(), 100U);
}

TEST_F(ShellFaults, ATupleThatKillsEveryChildIsTheOnlyDeadLetter) {
  const CaptureBolt dead;
  wire(python(relayWith("n == 500", "os._exit(1)")), numberRows(3'000));
  builder_.setBolt("dead", dead).shuffleGrouping("input", kDeadLetterStream);
  config_.set("topology.max.replays", 2);
  runToEnd();
  EXPECT_THAT(dead.rows(), ElementsAre(Values{500}));
  EXPECT_EQ(distinctNumbers().size(), 2'999U);
}

TEST_F(ShellFaults, OneCrashOfAChildThatNeverAcksCostsOnlyItsTuples) {
  wire(python("greet()\nfor tup in inputs():\n    assert not is_first_time()\n    emit(*tup['tuple'])"),
       numberRows(10));
  guarantee("at-most-once");
  config_.setMessageTimeoutSecs(0.3);
  EXPECT_EQ(runToEnd().components.at("shell").failed, 1U);
  EXPECT_EQ(distinctNumbers().size(), 9U);
}

TEST_F(ShellFaults, AChildThatHoardsTuplesHasTheOldestFailed) {
  const auto next = [id = MessageId{0}](SpoutCollector& out) mutable {
    if (id == 40) return out.finish();
    out.emitReliable(++id, std::string(7'000'000, 'x'));
  };
  std::atomic<MessageId> firstFailed{0};
  const auto fail = [&](MessageId id) {
    MessageId none = 0;
    firstFailed.compare_exchange_strong(none, id);
  };
  builder_.setSpout("input", ScriptedSpout{{.next = next, .fail = fail}});
  builder_.setBolt("shell", python("greet()\nfor tup in inputs(): pass")).shuffleGrouping("input");
  config_.set("topology.enable.message.timeouts", false);
  const LocalCluster cluster{builder_, config_};
  ASSERT_TRUE(eventually([&] { return firstFailed != 0; }, 4 * kPatience));
  EXPECT_EQ(firstFailed, 1U);
}

TEST_F(ShellFaults, ASecondAckIsOnlyReported) {
  wire(python(relayWith("n == 5", "send('ack', id=tup['id'])")), numberRows(10));
  LogCapture log;
  EXPECT_EQ(runToEnd().spouts.acked, 10U);
  EXPECT_THAT(log.text(), HasSubstr("names a tuple that it does not hold"));
}

TEST_F(ShellFaults, AMissingProgramFailsTheRun) {
  wire(ShellBolt{{"no-such-program", "x"}, {"n"}}, numberRows(1));
  EXPECT_THAT(failure(), AllOf(HasSubstr("'shell'"), HasSubstr("cannot run 'no-such-program': No such file")));
}

TEST_F(ShellFaults, AScriptThatCannotStartFailsTheRun) {
  wire(python("greet()\nimport no_such_module"), numberRows(1));
  EXPECT_THAT(failure(), AllOf(HasSubstr("exited with status 1"), HasSubstr("No module named 'no_such_module'")));
}

TEST_F(ShellFaults, AScriptThatRunsNothingFailsTheRun) {
  wire(python("import bora"), numberRows(1));
  EXPECT_THAT(failure(), HasSubstr("exited with status 0 without answering the handshake"));
}

TEST_F(ShellFaults, AScriptThatNeverGreetsFailsTheRun) {
  wire(ShellBolt{{"sleep", "300"}, {"n"}}, numberRows(1));
  config_.set("topology.subprocess.startup.timeout.secs", 0.05);
  EXPECT_THAT(failure(), HasSubstr("'sleep 300' has been silent while starting for 0.05 s"));
}

TEST_F(ShellFaults, AnEchoOfTheHandshakeShowsNoConfig) {
  wire(ShellBolt{{"cat"}, {"n"}}, numberRows(1));
  config_.set("a.password", "hunter2");
  EXPECT_THAT(failure(), AllOf(HasSubstr("pidDir"), testing::Not(HasSubstr("hunter2"))));
}

class ShellAlwaysCrashing : public ShellTest, public testing::WithParamInterface<std::tuple<const char*, int>> {};

INSTANTIATE_TEST_SUITE_P(All, ShellAlwaysCrashing,
                         testing::Combine(testing::Values("at-most-once", "at-least-once"), testing::Values(1, 50)));

TEST_P(ShellAlwaysCrashing, FailsTheRun) {
  wire(python(relayWith("True", "1 / 0")), numberRows(std::get<1>(GetParam())));
  guarantee(std::get<0>(GetParam()));
  config_.set("topology.max.replays", 2);
  EXPECT_THAT(failure(), AllOf(HasSubstr("'shell'"), HasSubstr("ZeroDivisionError")));
}

TEST_F(ShellFaults, AScriptThatCannotStartAgainFailsTheRun) {
  wire(python("assert is_first_time(), 'gone'\n" + relayWith("n == 5", "os._exit(1)")), numberRows(50));
  config_.set("topology.max.replays", 2);
  EXPECT_THAT(failure(), HasSubstr("AssertionError: gone"));
}

// False deaths. Each child is silent, or does not answer heartbeats, for longer than the timeout.

class ShellPatience : public ShellTest {
 protected:
  ShellPatience() { config_.set("topology.subprocess.timeout.secs", 2); }

  void expectNoLoss(std::size_t tuples) {
    const TopologyStats stats = runToEnd();
    EXPECT_EQ(stats.components.at("shell").errors, 0U);
    EXPECT_EQ(stats.spouts.failed, 0U);
    EXPECT_EQ(stats.spouts.acked, tuples);
  }
};

TEST_F(ShellPatience, ASlowStartIsNotAHang) {
  wire(python("greet()\nsend('log', msg='loading')\ntime.sleep(3.5)\nfor tup in inputs(): send('ack', id=tup['id'])"),
       numberRows(10));
  config_.setMessageTimeoutSecs(3);
  expectNoLoss(10);
}

TEST_F(ShellPatience, AnyOutputShowsLife) {
  const std::string work = "[(time.sleep(0.05), send('log', msg='', level=0) if i < 70 else os.write(2, b'\\n'))";
  wire(python(relayWith("n == 5", work + " for i in range(140)]")), numberRows(10));
  expectNoLoss(10);
}

TEST_F(ShellPatience, AChildThatIsHeldBackIsNotHung) {
  builder_.setSpout("input", numbers(2'000));
  builder_.setBolt("shell", python(relayWith("True", "n = 'x' * 10_000"))).shuffleGrouping("input");
  const auto stall = [isFirst = true](const Tuple&, BasicCollector&) mutable {
    if (std::exchange(isFirst, false)) std::this_thread::sleep_for(4s);
  };
  builder_.setBolt("stalled", basicBolt(stall)).shuffleGrouping("shell");
  expectNoLoss(2'000);
}

TEST_F(ShellPatience, TuplesInAChildThatIsHeldBackDoNotTimeOut) {
  builder_.setSpout("input", numbers(300));
  builder_.setBolt("shell", python(relayWith("n >= 200", "n = 'x' * 200_000"))).shuffleGrouping("input");
  const auto stall = [isFirst = true](const Tuple& in, Collector& out) mutable {
    const bool stalls = in.values().front().type() == ValueType::String && std::exchange(isFirst, false);
    for (int i = 0; stalls && i < 50; ++i) {
      out.resetTimeout(in);
      std::this_thread::sleep_for(100ms);
    }
    out.ack(in);
  };
  builder_.setBolt("stalled", manualBolt(stall)).shuffleGrouping("shell");
  config_.setMessageTimeoutSecs(3);
  expectNoLoss(300);
}

TEST_F(ShellPatience, TheModuleSpeaksUpWhenItsWorkTurnsSlow) {
  const std::string code = R"(
import bora
class Slowing(bora.BasicBolt):
    def execute(self, tup):
        time.sleep(0.05 if 2000 <= tup[0] < 2070 else 0)
Slowing().run()
)";
  wire(python(code), numberRows(3'000));
  expectNoLoss(3'000);
}

TEST_F(ShellFaults, AChildThatReadsAheadGetsBoundedInput) {
  wire(python(relayWith("sum(held['task'] > 0 for held in backlog) > 20", "os._exit(1)")), numberRows(3'000));
  config_.set("topology.shellbolt.max.pending", 20);
  EXPECT_EQ(runToEnd().components.at("shell").errors, 0U);
}

TEST_F(ShellFaults, PystormsSyncAfterAnExceptionAnswersNoHeartbeat) {
  // An early answer would open the window, and the child would find more than its one tuple waiting.
  const std::string code = R"(
greet()
for tup in inputs():
    send("error", msg="Python KeyError raised while processing Tuple")
    send("sync")
    time.sleep(0.01)
    emit(0)
    emit(sum(held["task"] > 0 for held in backlog))
    send("ack", id=tup["id"])
)";
  wire(python(code), numberRows(20));
  config_.set("topology.shellbolt.max.pending", 1);
  const LogCapture log;
  EXPECT_EQ(runToEnd().spouts.acked, 20U);
  EXPECT_THAT(distinctNumbers(), ElementsAre(0));
}

// Stray output that does no harm.

TEST_F(ShellFaults, AFloodOfStandardErrorIsDrained) {
  wire(python(relayWith("True", "os.write(2, b'noise\\n' * 20_000)")), numberRows(20));
  LogCapture log;
  EXPECT_EQ(runToEnd().spouts.failed, 0U);
  EXPECT_THAT(log.text(), AllOf(HasSubstr(": noise"), HasSubstr("floods its standard error")));
}

TEST_F(ShellFaults, TheModuleSendsPrintsToTheLog) {
  const std::string code = R"(
print("before the import")
import bora
print("after the import", flush=True)
class Chatty(bora.BasicBolt):
    def execute(self, tup):
        print("in execute")
        os.system("cat; echo from a subprocess")
Chatty().run()
)";
  wire(python(code).setEnv("PYTHONUNBUFFERED", ""), numberRows(3));
  LogCapture log;
  EXPECT_EQ(runToEnd().components.at("shell").errors, 0U);
  EXPECT_THAT(log.text(), AllOf(HasSubstr("before the import"), HasSubstr("after the import"), HasSubstr("in execute"),
                                HasSubstr("from a subprocess")));
}

TEST_F(ShellFaults, NothingOfAChildIsLeftAfterTheRun) {
  const std::string code = R"(
import subprocess
folder = greet()["pidDir"]
sleeper = subprocess.Popen(["sleep", "300"])
try:
    for tup in inputs():
        emit(sleeper.pid, folder)
        emit(os.getpid(), folder)
        send("ack", id=tup["id"])
finally:
    sleeper.wait()
)";
  wire(python(code, {"pid", "folder"}), numberRows(1));
  runToEnd();
  ASSERT_EQ(output_.tuples().size(), 2U);
  for (const Tuple& tuple : output_.tuples()) {
    const std::string path = "/proc/" + std::to_string(tuple.get<int>("pid")) + "/cmdline";
    EXPECT_TRUE(eventually([&] { return std::ifstream{path}.get() == EOF; }));
    EXPECT_FALSE(std::filesystem::exists(tuple.get<std::string>("folder")));
  }
}

}  // namespace
}  // namespace bora::test
