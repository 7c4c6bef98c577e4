// Log levels, and the ring of recent lines through which these tests see them.
#include <gmock/gmock.h>

#include <bora/error.hpp>
#include <bora/task_context.hpp>

#include "tests/support/waiting.hpp"
#include "topology-api/log_levels.hpp"
#include "topology-api/recent_log.hpp"

namespace bora::internal {
namespace {

using namespace std::chrono_literals;

using testing::HasSubstr;

std::chrono::sys_seconds in(std::chrono::seconds span) {
  return std::chrono::ceil<std::chrono::seconds>(std::chrono::system_clock::now()) + span;
}

class Logging : public testing::Test {
 protected:
  Logging() {
    testing::internal::CaptureStderr();
    keepRecentLog();
    applyLogLevels({{"ROOT", {LogLevel::Info}}});
    news();
  }
  void TearDown() override { testing::internal::GetCapturedStderr(); }

  std::string news() {
    RecentLog recent = recentLog(cursor_);
    cursor_ = recent.cursor;
    return std::move(recent.text);
  }

  /// How many of a line at each level get through.
  std::ptrdiff_t passed(const Logger& logger) {
    logger.debug("a");
    logger.info("b");
    logger.warn("c");
    logger.error("d");
    return std::ranges::count(news(), '\n');
  }

 private:
  std::uint64_t cursor_ = 0;
};

TEST_F(Logging, ALevelIsForTheTasksOfOneComponentWheneverTheirLoggersWereMade) {
  const Logger early{"split:3"};
  EXPECT_EQ(passed(early), 3);
  applyLogLevels({{"split", {LogLevel::Debug}},
                  {"a:b", {LogLevel::Off}},
                  {"worker", {LogLevel::Error}},
                  {"ROOT", {LogLevel::Warn}}});
  EXPECT_EQ(passed(early), 4);
  EXPECT_EQ(passed(Logger{"split:4"}), 4);
  EXPECT_EQ(passed(Logger{"splitter:5"}), 2);
  EXPECT_EQ(passed(Logger{"a:b:6"}), 0);
  EXPECT_EQ(passed(Logger{"worker"}), 1);

  applyLogLevels({{"ROOT", {LogLevel::Debug}}, {"worker", {LogLevel::Info}}});
  EXPECT_EQ(passed(Logger{"a:b:6"}), 4);
  EXPECT_EQ(passed(Logger{"worker"}), 3);

  applyLogLevels({{"ROOT", {LogLevel::Info}}});
  EXPECT_EQ(passed(early), 3);
}

TEST_F(Logging, ALevelEndsByItself) {
  const auto soon = in(1s);
  applyLogLevels({{"past", {LogLevel::Debug, in(-5s)}},
                  {"soon", {LogLevel::Off, soon}},
                  {"late", {LogLevel::Debug, in(1h)}},
                  {"ROOT", {LogLevel::Warn}}});
  EXPECT_EQ(passed(Logger{"past:1"}), 2);
  EXPECT_TRUE(test::eventually([&] { return passed(Logger{"soon:2"}) == 2; }));
  EXPECT_GE(std::chrono::system_clock::now(), soon);
  EXPECT_EQ(passed(Logger{"late:3"}), 4);
}

TEST_F(Logging, LevelsChangeWhileThreadsLog) {
  std::vector<std::jthread> threads;
  threads.reserve(2);
  for (const char* name : {"a:1", "b:2"}) {
    threads.emplace_back([logger = Logger{name}] {
      for (int line = 0; line < 500; ++line) logger.warn("kept");
    });
  }
  for (int change = 0; change < 500; ++change)
    applyLogLevels({{"a", {LogLevel::Debug, in(-1s)}}, {"ROOT", {LogLevel::Warn}}});
  threads.clear();
  EXPECT_EQ(std::ranges::count(news(), '\n'), 1'000);
}

TEST_F(Logging, TheRingGivesEachLineOnceAsText) {
  Logger{"a:1"}.info("one\n\033[2J");
  EXPECT_THAT(news(), testing::MatchesRegex("[-0-9]+T[-+:.0-9]+ info a:1: one.x0a.x1b.2J\n"));
  EXPECT_EQ(news(), "");
  EXPECT_THAT(recentLog(UINT64_MAX).text, HasSubstr("a:1: one"));
}

TEST_F(Logging, TheRingDropsItsOldestLines) {
  for (int line = 0; line < 1'000; ++line) Logger{"a"}.info(std::string(1'000, '.') + std::to_string(line));
  const std::string kept = news();
  EXPECT_LE(kept.size(), RecentLog::kMaxBytes);
  EXPECT_GT(kept.size(), RecentLog::kMaxBytes - 2'000);
  EXPECT_THAT(kept, testing::EndsWith(".999\n"));
  EXPECT_THAT(kept.substr(0, 50), HasSubstr(" info a: "));
}

TEST(RecentLogDeathTest, NothingIsKeptUnlessAskedFor) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // a new process
  const auto logAndExit = [] {
    applyLogLevels({{"ROOT", {LogLevel::Info}}});
    Logger{"a"}.error("written");
    std::_Exit(recentLog(0).text.empty() ? 0 : 1);
  };
  EXPECT_EXIT(logAndExit(), testing::ExitedWithCode(0), "error a: written");
}

TEST(LogLevels, HaveStormsNamesToo) {
  for (const LogLevel level : {LogLevel::Debug, LogLevel::Info, LogLevel::Warn, LogLevel::Error, LogLevel::Off})
    EXPECT_EQ(logLevelNamed(nameOf(level)), level);
  EXPECT_EQ(logLevelNamed("TRACE"), LogLevel::Debug);
  EXPECT_EQ(logLevelNamed("Fatal"), LogLevel::Error);
  EXPECT_THAT([] { logLevelNamed("loud"); }, testing::ThrowsMessage<bora::Error>(HasSubstr("'loud' is no log level")));
}

TEST(LogLevels, DamagedBytesAreNoLevels) {
  const LogLevels levels{{"ROOT", {LogLevel::Warn}}, {"split", {LogLevel::Debug, in(1min)}}};
  const std::string bytes = encodeLogLevels(levels);
  EXPECT_EQ(decodeLogLevels(bytes), levels);
  for (std::size_t size = 0; size < bytes.size(); ++size) EXPECT_TRUE(decodeLogLevels(bytes.substr(0, size)).empty());
  EXPECT_TRUE(decodeLogLevels(bytes + 'x').empty());
  EXPECT_TRUE(decodeLogLevels('\2' + bytes.substr(1)).empty());
}

}  // namespace
}  // namespace bora::internal
