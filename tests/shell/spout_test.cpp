// Shell spouts.
#include "tests/shell/support.hpp"

namespace bora::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class ShellSpouts : public ShellTest {
 protected:
  void wireSpout(const std::string& code) {
    builder_.setSpout("shell", python<ShellSpout>(code));
    builder_.setBolt("output", output_).globalGrouping("shell");
  }

  void failEachOnce() {
    const auto judge = [seen = std::set<int>{}](const Tuple& in, Collector& out) mutable {
      seen.insert(in.get<int>(0)).second ? out.fail(in) : out.ack(in);
    };
    builder_.setBolt("judge", manualBolt(judge)).globalGrouping("shell");
  }

  /// Emits 0 to 19 and replays what fails. It runs `mishap` before each new tuple.
  static std::string countWith(const std::string& mishap) {
    return R"(
import bora
class Count(bora.Spout):
    n, failed = 0, []
    def fail(self, id):
        self.failed.append(id)
    def next_tuple(self):
        if self.failed:
            self.emit(self.failed[-1], id=self.failed.pop())
        elif self.n == 20:
            self.finish()
        else:
            )" +
           mishap + R"(
            self.emit(self.n, id=self.n)
            self.n += 1
Count().run()
)";
  }
};

TEST_F(ShellSpouts, GetTheirIdsBackWhateverTheirType) {
  wireSpout(R"(
greet()
ids = [0, "0", 1.5, True, 2**100, [1, "é"], {"id": {"a": None}}, ""]
names, unsent, unacked = [repr(id) for id in ids], list(range(len(ids))), len(ids)
for message in inputs():
    if message["command"] == "next" and unsent:
        assert len(emit(unsent[-1], id=ids[unsent.pop()])) == 2
    elif message["command"] == "fail":
        emit(names.index(repr(message["id"])), id=message["id"])
    elif message["command"] == "ack":
        names[names.index(repr(message["id"]))] = None
    send("sync", finished=not any(names))
)");
  failEachOnce();
  const Counts trees = runToEnd().spouts;
  EXPECT_EQ(trees.acked, 8U);
  EXPECT_EQ(trees.failed, 8U);
  EXPECT_EQ(trees.errors, 0U);
}

TEST_F(ShellSpouts, ReplayAfterTheyHaveFinished) {
  wireSpout(countWith("pass"));
  failEachOnce();
  EXPECT_EQ(runToEnd().spouts.acked, 20U);
  EXPECT_EQ(std::ranges::count_if(output_.tuples(), [](const Tuple& tuple) { return tuple.lineage().replayed; }), 20);
}

TEST_F(ShellSpouts, HearEachAckAlthoughTheModuleGetsThemTogether) {
  wireSpout(R"(
import bora
class Echo(bora.Spout):
    unsent, unacked = list(range(3000)), set(range(3000))
    def next_tuple(self):
        while self.unsent:
            self.emit(self.unsent[-1], id=self.unsent.pop())
    def ack(self, id):
        self.unacked.remove(id)
        if id % 1000 == 0:
            assert self.emit(-1 - id, need_task_ids=True)
        if not self.unacked:
            self.finish()
Echo().run()
)");
  const Counts trees = runToEnd().spouts;
  EXPECT_EQ(trees.acked, 3'000U);
  EXPECT_EQ(trees.errors, 0U);
  EXPECT_EQ(distinctNumbers().size(), 3'003U);
}

TEST_F(ShellSpouts, AreActivatedAndDeactivated) {
  wireSpout(R"(
greet()
for message in inputs():
    if message["command"] != "next":
        emit(message["command"])
    send("sync")
)");
  LocalCluster cluster{builder_, config_};
  ASSERT_TRUE(output_.waitFor(1, kPatience));
  cluster.deactivate();
  ASSERT_TRUE(output_.waitFor(2, kPatience));
  cluster.activate();
  ASSERT_TRUE(output_.waitFor(3, kPatience));
  EXPECT_THAT(output_.rows(), ElementsAre(Values{"activate"}, Values{"deactivate"}, Values{"activate"}));
}

TEST_F(ShellSpouts, MayStartSlowlyAndSendASyncTooMany) {
  wireSpout(R"(
greet()
emit(-1)
time.sleep(1)
n = 0
for message in inputs():
    if message["command"] == "next" and n < 100:
        if n == 3:
            send("error", msg="harmless")
            send("sync")
        emit(n, id=n)
        n += 1
        if n == 100:
            send("log", msg="that was all", finished=True)
    send("sync")
)");
  const Counts trees = runToEnd().spouts;
  EXPECT_EQ(trees.acked, 100U);
  EXPECT_EQ(trees.errors, 1U);
  EXPECT_EQ(distinctNumbers().size(), 101U);
}

TEST_F(ShellSpouts, AreRestartedAfterACrash) {
  wireSpout(countWith("assert self.n != 10 or not is_first_time(), 'bad luck'"));
  LogCapture log;
  EXPECT_EQ(runToEnd().spouts.errors, 1U);
  EXPECT_THAT(log.text(), AllOf(HasSubstr("error shell: 'python3 "), HasSubstr("AssertionError: bad luck")));
  EXPECT_EQ(distinctNumbers().size(), 20U);
}

TEST_F(ShellSpouts, AreRestartedAfterAHang) {
  wireSpout(countWith("time.sleep(300 if self.n == 10 and is_first_time() else 0)"));
  config_.set("topology.subprocess.timeout.secs", 2);
  LogCapture log;
  runToEnd();
  EXPECT_THAT(log.text(), HasSubstr("has not answered for 2 s"));
  EXPECT_EQ(distinctNumbers().size(), 20U);
}

TEST_F(ShellSpouts, FailTheRunIfTheyAlwaysCrash) {
  wireSpout(countWith("assert self.n != 10, 'no luck'"));
  config_.set("topology.max.replays", 2);
  EXPECT_THAT(failure(), AllOf(HasSubstr("has failed 3 times in a row"), HasSubstr("no luck")));
}

TEST_F(ShellSpouts, FailTheRunIfATupleAlwaysFails) {
  wireSpout(countWith("pass"));
  const auto judge = [](const Tuple& in, Collector& out) { in.get<int>(0) == 7 ? out.fail(in) : out.ack(in); };
  builder_.setBolt("judge", manualBolt(judge)).globalGrouping("shell");
  EXPECT_THAT(failure(), HasSubstr("the tuple with the id '7' has failed 6 times"));
}

TEST_F(ShellSpouts, AreAckedAtOnceUnderAtMostOnce) {
  wireSpout(countWith("pass"));
  failEachOnce();
  guarantee("at-most-once");
  EXPECT_EQ(runToEnd().spouts.acked, 20U);
  EXPECT_EQ(output_.rows(), numberRows(20));
}

TEST_F(ShellSpouts, AreRefusedUnderExactlyOnce) {
  wireSpout(countWith("pass"));
  guarantee("exactly-once");
  EXPECT_THAT(failure(), AllOf(HasSubstr("'shell'"), HasSubstr("exactly-once")));
}

}  // namespace
}  // namespace bora::test
