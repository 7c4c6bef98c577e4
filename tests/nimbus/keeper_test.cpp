// Nimbus's decisions, on a made-up clock.
#include <gmock/gmock.h>

#include "nimbus/requests.hpp"

namespace bora::internal {
namespace {

using namespace std::chrono_literals;
using enum WorkerState;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// Three supervisors with two slots each, and a topology of six executors on three workers.
class KeeperTest : public testing::Test {
 protected:
  KeeperTest() {
    for (const char* id : {"a", "b", "c"}) {
      const Address address{id, 1};
      market_.supervisors.push_back({id, address, {10, 11}, {}});
    }
    program_.graph.components = {{.id = "bolt", .executors = 4, .sources = {1}, .rank = 1},
                                 {.id = "spout", .isSpout = true, .executors = 2, .fixedTasks = true, .maxTasks = 2}};
    program_.graph.workers = 3;
    store(submitted({"words", "id", program_}, market_, {}));
  }

  void store(TopologyRecord record) {
    record_ = std::move(record);
    market_.taken.clear();
    for (const WorkerAssignment& worker : record_.workers) market_.taken.push_back(worker.slot);
  }
  void beat(std::size_t index, WorkerState state, int pid = 1) {
    keeper_.hear(record_, {"words", "id", index, record_.workers[index].epoch, pid, state, "the cause"}, now_);
  }
  /// Returns whether the record changed.
  bool decide() {
    std::optional<TopologyRecord> next = keeper_.decide(record_, market_, now_);
    if (next) store(*next);
    return next.has_value();
  }
  bool allSay(WorkerState state) {
    for (std::size_t i = 0; i < record_.workers.size(); ++i) beat(i, state);
    return decide();
  }
  /// Lets time pass in which all but the first worker are heard.
  bool silenceFirstFor(Duration silence) {
    now_ += silence;
    for (std::size_t i = 1; i < record_.workers.size(); ++i) beat(i, Active);
    return decide();
  }
  void loseSupervisorOf(std::size_t index) {
    std::erase_if(market_.supervisors, [&](const auto& it) { return it.id == record_.workers[index].slot.supervisor; });
  }
  void failOver() { keeper_ = TopologyKeeper{config_}; }

  ClusterConfig config_;
  SlotMarket market_;
  Program program_;
  TopologyRecord record_;
  TopologyKeeper keeper_{config_};
  TimePoint now_{1h};
};

TEST_F(KeeperTest, StartsOnceAllAreReadyAndFinishesOnceAllHave) {
  beat(0, Inactive);
  EXPECT_FALSE(decide());
  EXPECT_TRUE(allSay(Inactive));
  EXPECT_TRUE(record_.hasStarted);
  EXPECT_FALSE(keeper_.report(record_, now_).settled);
  allSay(Active);
  EXPECT_TRUE(keeper_.report(record_, now_).settled);
  beat(0, Finished);
  EXPECT_FALSE(decide());
  EXPECT_TRUE(allSay(Finished));
  EXPECT_EQ(record_.status(), "FINISHED");
  EXPECT_TRUE(record_.workers.empty());
}

TEST_F(KeeperTest, ACrashFailsOnlyCodeThatHasNeverRun) {
  const TopologyRecord fresh = record_;
  allSay(Inactive);
  EXPECT_FALSE(allSay(Crashed));
  store(fresh);
  EXPECT_TRUE(decide());
  EXPECT_EQ(record_.failure, "the cause");

  store(fresh);
  failOver();
  for (int pid = 1; pid <= 4; ++pid) beat(0, Starting, pid);
  EXPECT_TRUE(decide());
  EXPECT_THAT(record_.failure, HasSubstr("died 3 times while starting"));
}

TEST_F(KeeperTest, ALostSupervisorAloneMovesNothing) {
  allSay(Inactive);
  loseSupervisorOf(0);
  now_ += 10min;
  EXPECT_FALSE(allSay(Active));
}

TEST_F(KeeperTest, ALostMachineMovesItsWorkerAndNoOther) {
  allSay(Inactive);
  const TopologyRecord before = record_;
  loseSupervisorOf(0);
  EXPECT_FALSE(silenceFirstFor(config_.orphanTimeout - 1ms));
  ASSERT_TRUE(silenceFirstFor(1ms));
  EXPECT_EQ(record_.generation, before.generation);
  EXPECT_NE(record_.workers[0].slot.supervisor, before.workers[0].slot.supervisor);
  EXPECT_EQ(record_.workers[0].executors, before.workers[0].executors);
  EXPECT_TRUE(record_.workers[1] == before.workers[1] && record_.workers[2] == before.workers[2]);

  keeper_.hear(record_, {"words", "id", 0, before.workers[0].epoch, 1, Failed, "stale"}, now_);
  EXPECT_FALSE(decide());
}

TEST_F(KeeperTest, AWorkerThatCannotStartIsNamedAndInTimeMoved) {
  allSay(Inactive);
  const Slot first = record_.workers[0].slot;
  for (int pid = 2; pid < 8; ++pid) {
    EXPECT_EQ(record_.workers[0].slot, first);
    beat(0, Crashed, pid);
    silenceFirstFor(config_.workerSilenceTimeout / 6);
    if (pid != 6) continue;
    EXPECT_THAT(keeper_.report(record_, now_).problem, HasSubstr("cannot start: the cause"));
  }
  EXPECT_NE(record_.workers[0].slot, first);
  EXPECT_EQ(keeper_.report(record_, now_).restarts, 7U);
}

TEST_F(KeeperTest, AnOutageDoesNotUseUpADrain) {
  allSay(Inactive);
  store(rebalanced(record_, {.name = "words"}, market_));
  allSay(Draining);
  now_ += 10min;
  keeper_.resumeLead(now_);
  EXPECT_FALSE(allSay(Draining));
}

TEST_F(KeeperTest, WithNoSpareSlotTheRestTakeOver) {
  allSay(Inactive);
  loseSupervisorOf(0);
  for (SupervisorRecord& supervisor : market_.supervisors) supervisor.slotPorts = {10};
  ASSERT_TRUE(silenceFirstFor(1min));
  ASSERT_EQ(record_.workers.size(), 2U);
  EXPECT_EQ(record_.workers[0].executors.size() + record_.workers[1].executors.size(), 6U);

  market_.supervisors.clear();
  EXPECT_FALSE(decide());
  EXPECT_FALSE(silenceFirstFor(1min));
  EXPECT_THAT(keeper_.report(record_, now_).problem, HasSubstr("none is free"));
}

TEST_F(KeeperTest, SilenceCountsFromANewLeadAndFromAPause) {
  allSay(Inactive);
  loseSupervisorOf(0);
  now_ += 1h;
  failOver();
  EXPECT_FALSE(decide());
  now_ += 1h;
  keeper_.forgive(now_);
  EXPECT_FALSE(decide());
  EXPECT_TRUE(silenceFirstFor(config_.orphanTimeout));
}

TEST_F(KeeperTest, AnyLeaderCompletesARebalanceOnceDrained) {
  allSay(Inactive);
  const ChangeRequest request{"words", {5, {{"bolt", 8}}}};
  store(rebalanced(record_, request, market_));
  EXPECT_TRUE(rebalanced(record_, request, market_) == record_);
  EXPECT_THAT([&] { rebalanced(record_, {"words", {2, {}}}, market_); },
              ThrowsMessage<Error>(HasSubstr("still being")));
  EXPECT_FALSE(allSay(Draining));
  failOver();
  ASSERT_TRUE(allSay(Drained));
  EXPECT_EQ(record_.status(), "ACTIVE");
  EXPECT_EQ(record_.workers.size(), 5U);
  EXPECT_EQ(keeper_.report(record_, now_).graph.components[0].tasks(), 8);
}

TEST_F(KeeperTest, AKillWaitsNoLongerThanAsked) {
  allSay(Inactive);
  store(killed(record_, {.name = "words", .longestWait = 2s}));
  EXPECT_FALSE(allSay(Draining));
  now_ += 2s;
  EXPECT_TRUE(allSay(Draining));
  EXPECT_EQ(record_.phase, Phase::Killed);
}

TEST_F(KeeperTest, AReplacementRevivesAFailedTopologyAndKeepsItsScale) {
  record_.scale.workers = 2;
  ASSERT_TRUE(allSay(Failed));
  program_.code = "mended";
  store(replaced(record_, program_, market_));
  ASSERT_TRUE(decide());
  EXPECT_EQ(record_.program.code, "mended");
  EXPECT_EQ(record_.id, "id");
  EXPECT_EQ(record_.workers.size(), 2U);
}

TEST_F(KeeperTest, ImpossibleRequestsAreRefused) {
  const auto refusal = [this](const Scale& scale) {
    return [this, scale] { rebalanced(record_, {"words", scale}, market_); };
  };
  EXPECT_THAT(refusal({{}, {{"blot", 2}}}), ThrowsMessage<Error>(HasSubstr("did you mean 'bolt'")));
  EXPECT_THAT(refusal({{}, {{"spout", 3}}}), ThrowsMessage<Error>(HasSubstr("setNumTasks")));
  EXPECT_THAT(refusal({7, {}}), ThrowsMessage<Error>(HasSubstr("1 to 6 workers")));
  EXPECT_THAT(refusal({7, {{"bolt", 9}}}), ThrowsMessage<Error>(HasSubstr("too few slots")));
  program_.graph.workers = 4;
  EXPECT_THAT([&] { submitted({"more", "id2", program_}, market_, {}); },
              ThrowsMessage<Error>(HasSubstr("needs 4 workers, and 3 slots are free")));
}

}  // namespace
}  // namespace bora::internal
