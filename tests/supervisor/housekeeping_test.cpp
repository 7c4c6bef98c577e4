// What a supervisor keeps on disk and in its log, over months.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "supervisor/state_sweeper.hpp"
#include "tests/support/temp_dir.hpp"

namespace bora::internal {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

class Housekeeping : public testing::Test {
 protected:
  /// Returns the topology's state folder, which does not exist yet.
  [[nodiscard]] fs::path noteRun(const std::string& id) const {
    local.slotFolder(1).noteRun(folder.path() / id);
    return folder.path() / id;
  }

  [[nodiscard]] fs::path noteState(const std::string& id) const {
    fs::create_directories(folder.path() / id / "checkpoint");
    return noteRun(id);
  }

  /// The sweeper's end waits for its thread.
  [[nodiscard]] std::set<std::string> sweep(const ClusterView& view, const std::set<std::string>& busy = {}) {
    const auto loadKilled = [this] {
      ++questions;
      return killed;
    };
    return StateSweeper{local, loadKilled}.sweep(view, busy);
  }

  std::vector<std::string> killed;
  int questions = 0;
  test::TempDir folder;
  LocalFolder local{folder.path()};
};

TEST_F(Housekeeping, TheNoteOfAMissingTopologyGoesOnlyWithItsFolder) {
  const std::string id = newId();
  const fs::path state = noteRun(id);
  const ClusterView empty{.connected = true};
  fs::create_directory(state);
  EXPECT_THAT(sweep(empty), testing::IsEmpty());
  ASSERT_TRUE(fs::remove(state));

  // Each of these may have it yet.
  std::ignore = sweep({});
  std::ignore = sweep(empty, {id});
  std::ignore = sweep({.connected = true, .topologies = {{"broken", {}}}});
  EXPECT_FALSE(fs::is_empty(local.runNotes()));

  std::ignore = sweep(empty);
  EXPECT_TRUE(fs::is_empty(local.runNotes()));
}

TEST_F(Housekeeping, TheStateOfTopologiesThatWereKilledMeanwhileGoesAfterOneQuestion) {
  killed = {newId(), newId()};
  const fs::path ofFirst = noteState(killed[0]);
  const fs::path ofSecond = noteState(killed[1]);
  const fs::path ofMissing = noteState(newId());
  std::ignore = sweep({.connected = true});
  EXPECT_FALSE(fs::exists(ofFirst) || fs::exists(ofSecond));
  EXPECT_TRUE(fs::exists(ofMissing / "checkpoint"));
  EXPECT_EQ(questions, 1);
}

TEST_F(Housekeeping, NothingGoesIfZooKeeperDoesNotSayWhatWasKilled) {
  const fs::path state = noteState(newId());
  std::ignore = noteRun(newId());
  const auto away = [this]() -> std::vector<std::string> {
    ++questions;
    throw StoreUnavailable{"it is away"};
  };
  std::ignore = StateSweeper{local, away}.sweep({.connected = true}, {});
  EXPECT_TRUE(fs::exists(state / "checkpoint"));
  EXPECT_EQ(entriesOf(local.runNotes()).size(), 2);
  EXPECT_EQ(questions, 1);
}

TEST_F(Housekeeping, TheStateOfATopologyWithARecordGoesOnlyOnceItIsKilledAndHasNoProcess) {
  // A client that repeats a submission can bring back an id that is listed.
  killed = {newId()};
  const std::string id = killed.front();
  const fs::path state = noteState(id);
  const auto viewIn = [&](Phase phase) {
    const auto record = std::make_shared<TopologyRecord>();
    record->id = id;
    record->phase = phase;
    return ClusterView{.connected = true, .topologies = {{"words", {record}}}};
  };
  for (const Phase phase : {Phase::Running, Phase::Finished, Phase::Failed}) std::ignore = sweep(viewIn(phase));
  std::ignore = sweep(viewIn(Phase::Killed), {id});
  EXPECT_TRUE(fs::exists(state / "checkpoint"));

  EXPECT_THAT(sweep(viewIn(Phase::Killed)), testing::ElementsAre(id)) << "the record must outlast the folder";
  EXPECT_FALSE(fs::exists(state));
  EXPECT_THAT(sweep(viewIn(Phase::Killed)), testing::IsEmpty());
}

TEST_F(Housekeeping, ASupervisorWithNoViewYetNamesAllThatItHasStateOf) {
  const std::string id = newId();
  std::ignore = noteRun(id);
  replaceFile(local.runNotes() / "stray", "");
  EXPECT_THAT(sweep({}), testing::ElementsAre(id));
}

TEST_F(Housekeeping, AFolderOfAnotherFormatIsRefused) {
  folder.write("later/supervisor/format", "2\n");
  EXPECT_THAT([&] { LocalFolder{folder.path() / "later"}; },
              testing::ThrowsMessage<Error>(testing::HasSubstr("has format '2'")));
}

TEST(Occasionally, TroublesThatTakeTurnsAreEachDueOnceAnInterval) {
  Occasionally troubles{60s};
  std::map<std::string, int> told;
  for (auto time = 0ms; time < 150s; time += 100ms) {
    for (const char* trouble : {"a", "b"}) told[trouble] += troubles.isDue(trouble, Occasionally::Time{time}) ? 1 : 0;
  }
  EXPECT_THAT(told, testing::ElementsAre(testing::Pair("a", 3), testing::Pair("b", 3)));
}

}  // namespace
}  // namespace bora::internal
