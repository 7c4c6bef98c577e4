// Goals, and the notes that carry them.
#include <cmath>
#include <map>

#include "sampling-bolts/manager/need_book.hpp"
#include "sampling-bolts/manager/status.hpp"
#include "sampling-bolts/mix.hpp"
#include "tests/support/scripted.hpp"

namespace bora::test {
namespace {

using namespace std::chrono_literals;
using namespace internal;
using Kind = Goal::Kind;
using testing::ElementsAre;
using testing::HasSubstr;

struct FakeBoard : Board {
  void post(std::string_view topic, std::string bytes) override { notes[std::string{topic}][author] = bytes; }
  [[nodiscard]] std::vector<Note> read(std::string_view topic) const override {
    std::vector<Note> found;
    if (const auto known = notes.find(topic); known != notes.end()) {
      for (const auto& [task, bytes] : known->second) found.push_back({task, bytes});
    }
    return found;
  }
  [[nodiscard]] std::vector<Load> loads() const override { return {}; }

  TaskId author = Note::kOperator;
  std::map<std::string, std::map<TaskId, std::string>, std::less<>> notes;
};

TEST(Goal, ImpossibleOnesAreRefusedByName) {
  FakeBoard board;
  const auto refusal = [&](const Goal& goal) { return errorOf([&] { setGoal(board, "mean", goal); }); };
  for (const double share : {0.0, -0.1, 1.0, 2.0, std::nan("")}) {
    EXPECT_THAT(refusal({.error = share}), HasSubstr("an error goal must be above 0 and below 1"));
    EXPECT_THAT(refusal({.error = 0.1, .confidence = share}), HasSubstr("a confidence must be above 0 and below 1"));
  }
  for (const double cores : {0.0, -1.0, HUGE_VAL, std::nan("")}) {
    EXPECT_THAT(refusal({.cpu = cores}), HasSubstr("a cpu goal"));
  }
  EXPECT_THAT(refusal({.latency = 0ms}), HasSubstr("a latency goal must be above 0"));
  EXPECT_THAT(refusal({.confidence = 0.9}), HasSubstr("needs an error, a latency or a cpu limit"));
  EXPECT_THAT(refusal({.cpu = 1, .ranking = {Kind::Cpu, Kind::Cpu}}), HasSubstr("has cpu twice"));
  EXPECT_TRUE(board.notes.empty());
}

TEST(Goal, TheConfigBeatsTheCodeKeyByKey) {
  Config config;
  config.set("sampling.goal.latency.ms", 250).set("sampling.goal.error", 0.05);
  const Goal stated{.error = 0.02, .confidence = 0.99, .ranking = {Kind::Error}};
  EXPECT_EQ(describe(configuredGoal(stated, config)), "error within 5% at 99% confidence, then latency within 250 ms");
  EXPECT_FALSE(mayShedFor(configuredGoal(stated, config), Kind::Latency));
  EXPECT_TRUE(
      mayShedFor(configuredGoal(stated, config.set("sampling.goal.ranking", " latency,error ")), Kind::Latency));
  EXPECT_THAT(errorOf([&] { (void)configuredGoal({}, config.set("sampling.goal.ranking", "error, speed")); }),
              HasSubstr("not 'speed'"));
  EXPECT_NEAR(precisionOf({.error = 0.02}), 9604, 1);
}

TEST(Notes, TheOperatorsGoalIsSmallAndComesFromNobodyElse) {
  FakeBoard board;
  const Goal goal{0.02, 0.9, 200ms, 1.5, {Kind::Cpu, Kind::Error}};
  setGoal(board, "mean", goal);
  board.author = 3;
  setGoal(board, "mean", {.cpu = 1});
  const Topic<Goal> topic{"mean"};
  EXPECT_THAT(topic.read(board), ElementsAre(goal));
  EXPECT_LT(board.read(topic.name()).front().bytes.size(), 48U);
}

TEST(Notes, DamagedOnesCountAsAbsent) {
  const Verdict verdict{.goal = {.latency = 1s}, .share = 0.5, .latency = 2s};
  const std::string note = Topic<TaskReport>::encode({.rows = 7, .lastRows = LastRows{}, .verdict = verdict});
  ASSERT_EQ(Topic<TaskReport>::decode(note).value().rows, 7U);
  for (std::size_t size = 0; size < note.size(); ++size) EXPECT_FALSE(Topic<TaskReport>::decode(note.substr(0, size)));
  EXPECT_FALSE(Topic<TaskReport>::decode(note + '\0'));
  EXPECT_FALSE(Topic<TaskReport>::decode('\1' + note.substr(1)));
  EXPECT_FALSE(Topic<Goal>::decode(Topic<Goal>::encode({.error = 3})));
  EXPECT_FALSE(Topic<GateRate>::decode(Topic<GateRate>::encode({0})));
  EXPECT_FALSE(Topic<Needs>::decode(Topic<Needs>::encode({{Round{.worst = {.odds = std::nanf("")}}}})));

  for (std::uint64_t trial = 0; trial < 5'000; ++trial) {
    std::string damaged = note;
    damaged[mixBits(trial) % note.size()] = static_cast<char>(mixBits(~trial));
    const std::optional<TaskReport> report = Topic<TaskReport>::decode(damaged);
    if (const std::optional<GoalStatus> status = report ? statusOf({&*report, 1}) : std::nullopt) {
      ASSERT_TRUE(status->rate >= 0 && status->rate <= 1) << trial;
    }
  }
}

TEST(GoalStatus, AddsUpTheTasks) {
  FakeBoard board;
  const Topic<TaskReport> topic{"mean"};
  const auto post = [&](TaskId task, const TaskReport& report) {
    board.author = task;
    topic.post(board, report);
  };
  post(2, {.rows = 5, .rowsMissed = 1, .lastRows = LastRows{Time{2s}, 0.03, true}, .kept = 10, .represented = 300});
  post(3, {.rows = 1, .rowsMissed = 1, .lastRows = LastRows{Time{1s}, 0.9, true}});
  EXPECT_FALSE(goalStatus(board, "mean"));

  const Verdict verdict{.goal = {.error = 0.02, .latency = 200ms}, .latency = 1s};
  post(1, {.rows = 4, .lastRows = LastRows{Time{2s}, 0.01, false}, .kept = 30, .represented = 100, .verdict = verdict});
  const GoalStatus status = goalStatus(board, "mean").value();
  EXPECT_EQ(status.rate, 0.1);
  EXPECT_EQ(status.error, 0.03);
  EXPECT_EQ(status.rows, 10U);
  EXPECT_EQ(status.rowsMissed, 2U);
  EXPECT_THAT(status.missed, ElementsAre(Kind::Error, Kind::Latency));
  EXPECT_THAT(describeMisses(status), HasSubstr("error is 3% and latency is 1000 ms; no load is shed for the latency "
                                                "goal, as the error goal ranks above it"));
  EXPECT_FALSE(goalStatus(board, "other"));
}

TEST(NeedBook, KeepsTheLargestGroupsOfFiveWindowsInOneNote) {
  NeedBook book;
  for (int window = 0; window < 7; ++window) {
    for (int group = 1; group <= 10'000; ++group) {
      const double rate = group == 1 ? 1 : 0.5;
      book.add(
          {std::to_string(group), Window{Time{window * 1s}, Time{(window + 1) * 1s}}, 1.0 * group, 1, 0, true, rate},
          0.02);
    }
  }
  const std::string note = Topic<Needs>::encode(book.needs());
  EXPECT_LE(note.size(), Board::kMaxNoteBytes);
  const Needs needs = Topic<Needs>::decode(note).value();
  ASSERT_EQ(needs.rounds.size(), 5U);
  const Round& oldest = needs.rounds.front();
  EXPECT_EQ(oldest.window.value().start, Time{2s});
  EXPECT_TRUE(std::isinf(oldest.worst.odds));
  EXPECT_EQ(std::ranges::min(oldest.groups, {}, &Need::population).population, 10'001 - Round::kMaxGroups);
}

TEST(NeedBook, WindowsThatOverlapAreOneRoundAndInterimRowsReplaceEachOther) {
  NeedBook sliding;
  for (int start = 0; start < 8; ++start) {
    sliding.add({"", Window{Time{start * 1s}, Time{(start + 4) * 1s}}, 100, 1, 0, true, start == 2 ? 0.5 : 0.2}, 0.02);
  }
  ASSERT_EQ(sliding.needs().rounds.size(), 2U);
  EXPECT_THAT(sliding.needs().rounds[0].groups, ElementsAre(testing::Field(&Need::odds, 1)));

  NeedBook interim;
  for (const double rate : {0.5, 0.2}) {
    interim.add({"", std::nullopt, 100, 1, 0, true, rate}, 0.02);
    interim.endInterimRound();
  }
  interim.rescale(2);
  ASSERT_EQ(interim.needs().rounds.size(), 1U);
  EXPECT_FLOAT_EQ(interim.needs().rounds[0].worst.odds, 0.5);
}

TEST(NeedBook, KeepsEnoughUnitsForARowWhenTheGoalIsLoosened) {
  NeedBook book;
  book.add({"", std::nullopt, 100'000, 1, 0, true, 0.01}, 0.001);
  book.rescale(1e-4);
  const Need& need = book.needs().rounds.at(0).groups.at(0);
  EXPECT_THAT(need.odds * need.population, testing::AllOf(testing::Ge(100), testing::Le(200)));
}

}  // namespace
}  // namespace bora::test
