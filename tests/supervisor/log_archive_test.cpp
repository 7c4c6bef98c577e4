#include "supervisor/log_archive.hpp"

#include <fcntl.h>

#include <random>

#include <gtest/gtest.h>

#include "coordination/log_tail.hpp"
#include "tests/support/temp_dir.hpp"

namespace bora::internal {
namespace {

namespace fs = std::filesystem;

class LogArchiveTest : public testing::Test {
 protected:
  static Descriptor openLog(const LogFolder& logs) {
    makePrivateDirectory(logs.path());
    return openFile(logs.currentLog(), O_WRONLY | O_CREAT | O_APPEND);
  }
  static void append(const LogFolder& logs, std::string_view text) { writeAll(openLog(logs), text, {}); }

  std::string readOn() {
    const LogReply reply = archive.read({id, cursor});
    cursor = reply.cursor;
    std::string text;
    for (const LogPiece& piece : reply.pieces) {
      EXPECT_TRUE(piece.text.ends_with('\n'));
      text += piece.text;
    }
    EXPECT_LE(text.size(), LogArchive::kMaxLogBytesServed);
    return text;
  }

  test::TempDir folder;
  LocalFolder local{folder.path()};
  LogArchive archive{local, "host"};
  std::string id = newId();
  LogFolder slot = archive.folderOf(id, 1);
  LogCursor cursor;
};

TEST_F(LogArchiveTest, AReaderGetsEachLineOnceWhereverRotationCutsThem) {
  std::string text;
  for (int line = 0; line < 3'000; ++line) text += "line " + std::to_string(line) + '\n';
  std::mt19937 random{7};
  std::string seen;
  for (std::size_t written = 0, writes = 1; written < text.size(); ++writes) {
    const std::string part = text.substr(written, 12 + random() % 100);
    append(slot, part);
    written += part.size();
    if (random() % 2 == 0) slot.retireCurrentLog();
    if (writes % 3 == 0 || random() % 2 == 0) seen += readOn();
  }
  EXPECT_EQ(seen + readOn(), text);
  EXPECT_LE(slot.openLogs().size(), LogFolder::kRotatedLogsKept + 1);
  EXPECT_LE(cursor.size(), LogFolder::kRotatedLogsKept + 1);
}

TEST_F(LogArchiveTest, ReadsWhatReachesALogAfterItsRotation) {
  const Descriptor late = openLog(slot);
  slot.retireCurrentLog();
  append(slot, "new\n");
  EXPECT_EQ(readOn(), "new\n");
  writeAll(late, "late\n", {});
  EXPECT_EQ(readOn(), "late\n");
}

TEST_F(LogArchiveTest, HoldsBackAnUnfinishedLineUntilItsWriterIsGone) {
  append(slot, "whole\nhalf");
  EXPECT_EQ(readOn(), "whole\n");
  EXPECT_EQ(readOn(), "");
  slot.finishLastLine();
  EXPECT_EQ(readOn(), "half\n");
}

TEST_F(LogArchiveTest, AnEndlessLineIsBrokenAndHidesNoOtherWorker) {
  append(slot, std::string(3'000'000, 'x') + '\n');
  append(archive.folderOf(id, 2), "other\n");
  std::string seen = readOn();
  EXPECT_TRUE(seen.ends_with("x\nother\n"));
  for (std::string more; !(more = readOn()).empty();) seen += more;
  EXPECT_EQ(std::ranges::count(seen, 'x'), 3'000'000);
}

TEST_F(LogArchiveTest, TheTailHasTheLatestWholeLinesAndMarksTheGap) {
  for (int line = 0; line < 1'000; ++line) {
    append(slot, "line " + std::to_string(line) + std::string(1'000, ' ') + '\n');
    if (line % 300 == 299) slot.retireCurrentLog();
  }
  append(archive.folderOf(id, 2), "other\n");
  const LogReply first = archive.tail({id, {}});
  ASSERT_EQ(first.pieces.size(), 2);
  const std::string& text = first.pieces[0].text;
  EXPECT_LE(text.size(), kMaxTailBytes / 2);
  EXPECT_TRUE(text.starts_with("[lines left out; 'bora logs' shows them]\nline 871 ")) << text.substr(0, 60);
  EXPECT_EQ(std::ranges::count(text, '\n'), 1 + 129);
  EXPECT_EQ(first.pieces[1].text, "other\n");

  append(slot, "next\n");
  const LogReply second = archive.tail({id, first.cursor});
  ASSERT_EQ(second.pieces.size(), 1);
  EXPECT_EQ(second.pieces[0].text, "next\n");
}

TEST_F(LogArchiveTest, RefusesBadIdsAndCursors) {
  for (const std::string& bad : {std::string{}, std::string{".."}, id + "/", "../" + id.substr(3)}) {
    EXPECT_THROW(static_cast<void>(archive.errors(bad)), Error);
    EXPECT_THROW(static_cast<void>(archive.read({bad, {}})), Error);
  }
  EXPECT_EQ(readOn(), "");
  append(slot, "text\n");
  readOn();
  cursor.begin()->second = "-1";
  EXPECT_THROW(readOn(), Error);
}

TEST_F(LogArchiveTest, KeepsTheLatestErrorsWithinBoundsAndSurvivesATornOne) {
  for (int error = 0; error < 2'000; ++error) {
    const LogFolder logs = archive.folderOf(id, error % 2 == 0 ? 1 : 2);
    if (error == 1'990) writeAll(openFile(logs.errorFile(), O_WRONLY | O_APPEND), "{\"ti", {});
    logs.appendError({.time = decltype(ErrorReport::time){std::chrono::milliseconds{error}},
                      .worker = {"host", 1},
                      .message = std::to_string(error) + std::string(1'000, ' ')});
  }
  const std::vector<ErrorReport> errors = archive.errors(id);
  ASSERT_EQ(errors.size(), LogArchive::kMaxErrorsServed);
  int expected = 2'000 - static_cast<int>(errors.size());
  for (const ErrorReport& error : errors) EXPECT_EQ(std::stoi(error.message), expected++);
  for (const auto& file : fs::directory_iterator{slot.path()})
    EXPECT_LE(file.file_size(), LogFolder::kMaxErrorFileBytes);
}

TEST_F(LogArchiveTest, PrunesEndedTopologiesByAgeSizeAndNumber) {
  std::vector<std::string> ids;  // each was last written a day before the one before it
  for (int days = 0; days < 6; ++days) {
    const LogFolder logs = archive.folderOf(ids.emplace_back(newId()), 1);
    append(logs, std::string(100, 'x'));
    for (const fs::path& path : {logs.currentLog(), logs.path().parent_path()}) {
      fs::last_write_time(path, fs::file_time_type::clock::now() - std::chrono::days{days});
    }
  }
  const auto keptUnder = [&](const LogArchive::Retention& retention) {
    archive.prune({ids.back()}, retention);
    std::string kept;
    for (const std::string& each : ids) kept += fs::exists(local.logs() / each) ? 'y' : '-';
    return kept;
  };
  EXPECT_EQ(keptUnder({}), "yyyyyy");
  EXPECT_EQ(keptUnder({.age = std::chrono::hours{84}}), "yyyy-y");
  EXPECT_EQ(keptUnder({.bytes = 350}), "yyy--y");
  EXPECT_EQ(keptUnder({.topologies = 1}), "y----y");
}

}  // namespace
}  // namespace bora::internal
