#include "acker/ledger.hpp"

#include <map>
#include <random>
#include <set>

#include <gmock/gmock.h>

#include <bora/replays.hpp>

namespace bora::internal {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

enum class Fate : std::uint8_t { Clean, LosesAnAck, RepeatsAnAck, Fails };

/// One bolt's message: a tuple's own edge with those of its children, or a failure.
struct Update {
  MessageId tree;
  RootId root;
  std::size_t tuple;
  std::uint64_t edges;
  bool fails = false;
};

/// Drives a ledger beside a model that simply remembers which tuples are not yet acked.
class LedgerModel {
 public:
  explicit LedgerModel(std::uint64_t seed) : random_(seed), ledger_(7, static_cast<std::uint32_t>(random_())) {}

  void run() {
    for (MessageId id = 0; id < 200; ++id) {
      startTree(id);
      for (std::uint64_t steps = random_() % 20; steps > 0 && !inFlight_.empty(); --steps) deliverOne();
    }
    while (!inFlight_.empty()) deliverOne();
    for (int sweep = 0; sweep < Ledger::kSweepsPerTimeout; ++sweep) EXPECT_THAT(ledger_.sweep(), IsEmpty());
    for (const auto& [id, slot, label] : ledger_.sweep()) {
      EXPECT_THAT(fates_[id], testing::AnyOf(Fate::LosesAnAck, Fate::RepeatsAnAck));
      close(id);
    }
    EXPECT_EQ(closed_.size(), fates_.size());
    EXPECT_EQ(ledger_.pending(), 0U);
  }

 private:
  void startTree(MessageId id) {
    const RootId root = ledger_.open(id);
    ASSERT_EQ(spoutTaskOf(root), 7);
    std::vector<Update> updates;
    std::uint64_t rootEdges = 0;
    for (std::size_t tuple = 0, size = 1 + random_() % 20; tuple < size; ++tuple) {
      const std::uint64_t edge = random_();
      const bool fromSpout = tuple == 0 || random_() % 8 == 0;
      (fromSpout ? rootEdges : updates[random_() % tuple].edges) ^= edge;
      updates.push_back({id, root, tuple, edge});
      unacked_[id].insert(tuple);
    }
    ASSERT_FALSE(ledger_.update(root, rootEdges));

    const Fate fate = fates_[id] = random_() % 2 == 0 ? Fate::Clean : static_cast<Fate>(1 + random_() % 3);
    std::swap(updates[random_() % updates.size()], updates.back());
    if (fate == Fate::LosesAnAck) updates.pop_back();
    if (fate == Fate::RepeatsAnAck) updates.push_back(updates.back());
    if (fate == Fate::Fails) updates.back().fails = true;
    inFlight_.insert(inFlight_.end(), updates.begin(), updates.end());
  }

  void deliverOne() {
    std::swap(inFlight_[random_() % inFlight_.size()], inFlight_.back());
    const Update update = inFlight_.back();
    inFlight_.pop_back();
    if (update.fails) {
      EXPECT_EQ(ledger_.fail(update.root).value().id, update.tree);
      return close(update.tree);
    }
    unacked_[update.tree].erase(update.tuple);
    const std::optional<ClosedTree> completed = ledger_.update(update.root, update.edges);
    if (fates_[update.tree] == Fate::Clean) {
      EXPECT_EQ(completed.has_value(), unacked_[update.tree].empty());
    }
    if (!completed) return;
    EXPECT_EQ(completed->id, update.tree);
    EXPECT_THAT(unacked_[update.tree], IsEmpty()) << "completed too early";
    close(update.tree);
  }

  void close(MessageId id) { EXPECT_TRUE(closed_.insert(id).second) << "tree " << id << " ended twice"; }

  std::mt19937_64 random_;
  Ledger ledger_;
  std::vector<Update> inFlight_;
  std::map<MessageId, Fate> fates_;
  std::map<MessageId, std::set<std::size_t>> unacked_;
  std::set<MessageId> closed_;
};

TEST(Ledger, AgreesWithAModelUnderReorderedRepeatedAndLostAcks) {
  for (std::uint64_t seed = 0; seed < 200 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    LedgerModel{seed}.run();
  }
}

TEST(Ledger, AStaleUpdateCompletesNothing) {
  Ledger earlierLife{1, 100};
  Ledger ledger{1, 200};
  const RootId failed = ledger.open(1);
  EXPECT_EQ(ledger.fail(failed).value().id, 1U);
  const RootId reused = ledger.open(2);
  ledger.update(reused, 5);
  for (const RootId stale : {failed, earlierLife.open(1), ~RootId{0}}) {
    EXPECT_FALSE(ledger.update(stale, 5));
    EXPECT_FALSE(ledger.fail(stale));
  }
  EXPECT_EQ(ledger.update(reused, 5).value().id, 2U);
}

TEST(Ledger, UsesSlotsAgainAroundTreesThatStayOpen) {
  Ledger ledger{1, 0};
  std::mt19937 random{3};
  std::map<std::uint32_t, RootId> bySlot;
  for (MessageId id = 0; id < 20'000; ++id) {
    const RootId root = ledger.open(id);
    ASSERT_TRUE(bySlot.emplace(Ledger::slotOf(root), root).second);
    ASSERT_LT(Ledger::slotOf(root), 120U);
    if (bySlot.size() < 100) continue;
    const auto chosen = std::next(bySlot.begin(), static_cast<std::ptrdiff_t>(30 + random() % 70));
    ASSERT_TRUE(ledger.fail(bySlot.extract(chosen).mapped()));
  }
  EXPECT_EQ(ledger.pending(), 99U);
}

TEST(Ledger, ResetTimeoutGivesAWholeTimeoutAgain) {
  Ledger ledger{1, 0};
  ledger.open(1);
  const RootId kept = ledger.open(2);
  for (int sweep = 0; sweep < Ledger::kSweepsPerTimeout; ++sweep) ledger.sweep();
  ledger.resetTimeout(kept);
  EXPECT_THAT(ledger.sweep(), ElementsAre(testing::Field(&ClosedTree::id, 1)));
  for (int sweep = 1; sweep < Ledger::kSweepsPerTimeout; ++sweep) EXPECT_THAT(ledger.sweep(), IsEmpty());
  EXPECT_THAT(ledger.failAll(), ElementsAre(testing::Field(&ClosedTree::id, 2)));
}

TEST(Replays, BackOffUpToTheCapAndThenAreExhausted) {
  Replays replays{Config{}.set("topology.max.replays", 4).set("topology.replay.max.backoff.millis", 300)};
  Replays::Clock::time_point now;
  std::vector<bool> exhausted;
  for (const auto backoff : {50ms, 100ms, 200ms, 300ms, 0ms, 300ms}) {
    replays.failed(9, now);
    EXPECT_EQ(replays.untilNext(now), backoff);
    now += backoff;
    EXPECT_FALSE(replays.takeDue(now - 1ns));
    exhausted.push_back(replays.takeDue(now).value().exhausted);
    EXPECT_FALSE(replays.waiting());
  }
  EXPECT_THAT(exhausted, ElementsAre(false, false, false, false, true, true));
  replays.settled(9);
  replays.failed(9, now);
  EXPECT_EQ(replays.untilNext(now), 50ms);
}

}  // namespace
}  // namespace bora::internal
