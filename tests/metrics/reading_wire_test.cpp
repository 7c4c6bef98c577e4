#include "metrics/reading_wire.hpp"

#include <random>

#include <gmock/gmock.h>

#include <bora/error.hpp>

namespace bora::internal {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// No two of its figures are the same.
WorkerReading fullReading() {
  Distribution one;
  for (const double value : {-1e300, 0.0, 0.25, 1e300}) one.add(value, 5);
  Distribution two;
  two.add(2);
  Distribution three = two;
  three.add(3);
  const ExecutorReading bolt{.component = "count",
                             .firstTask = 3,
                             .lastTask = 4,
                             .hasEnded = true,
                             .inputs = {{"split", "words", "fields", {1, 2, 3, 4, 5, UINT64_MAX}, {one, two, three}}},
                             .outputs = {{"count", "default"}},
                             .executedByTask = {7, 8},
                             .errors = 9,
                             .late = 10,
                             .elapsed = 11s,
                             .idle = 12ms,
                             .blocked = 13us,
                             .cpu = 14ns,
                             .queueDelay = 15ms,
                             .queueBytes = 16,
                             .pending = 17,
                             .watermark = Time{-18s},
                             .own = {{{"c", -19}}, {{"g", 20.5}}, {{"h", one}}}};
  return {.topologyId = "words-1",
          .index = 21,
          .life = "abc",
          .pid = 22,
          .elapsed = 23h,
          .cpu = 24s,
          .residentBytes = 25,
          .executors = {bolt, {.component = "lines", .isSpout = true, .firstTask = 5, .lastTask = 5}},
          .checkpoints = CheckpointReading{26, 27, 28, 29, 30ms},
          .notes = {{"estimates/count", 31, std::string{"\0\xff", 2}}}};
}

TEST(ReadingWire, KeepsEveryFigure) {
  EXPECT_EQ(decodeReading(encodeReading(fullReading())), fullReading());
  EXPECT_EQ(decodeReading(encodeReading({})), WorkerReading{});
}

TEST(ReadingWire, NamesWhatItRefuses) {
  const auto refuses = [](const std::string& bytes, const std::string& cause) {
    EXPECT_THAT([&] { decodeReading(bytes); }, ThrowsMessage<Error>(HasSubstr(cause)));
  };
  const std::string bytes = encodeReading(fullReading());
  refuses('\x02' + bytes.substr(1), "has version 2, and this Bora reads version 1");
  refuses(bytes + '\0', "goes on past its end");
  refuses(std::string(kMaxReadingBytes + 1, '\x01'), "the limit is 8388608");
  refuses(encodeReading({.executors = {{.component = "a", .firstTask = 2, .lastTask = 1}}}), "the tasks 2 to 1");
  refuses(encodeReading({.elapsed = -1s}), "malformed");
  refuses(encodeReading({.notes = std::vector<NoteReading>(500'001)}), "more than 500000 items");
  for (std::size_t size = 0; size < bytes.size(); ++size) refuses(bytes.substr(0, size), "malformed");
}

TEST(ReadingWire, DamagedBytesAreRefusedOrGiveASoundReading) {
  std::mt19937 random{1};
  const std::string whole = encodeReading(fullReading());
  int refused = 0;
  for (int trial = 0; trial < 5'000; ++trial) {
    std::string bytes = whole;
    for (int flip = trial % 3; flip >= 0; --flip) bytes[random() % bytes.size()] = static_cast<char>(random());
    std::string again;
    try {
      again = encodeReading(decodeReading(bytes));
    } catch (const Error&) {
      ++refused;
      continue;
    }
    EXPECT_EQ(encodeReading(decodeReading(again)), again);
  }
  EXPECT_GT(refused, 1'000);
}

TEST(ReadingWire, ALargeReadingLosesDetailBeforeCounts) {
  WorkerReading reading = fullReading();
  EXPECT_EQ(encodeReadingWithin(reading).leftOut, "");
  reading.notes.front().bytes.resize(kMaxReadingBytes);
  const FittedReading fitted = encodeReadingWithin(reading);
  EXPECT_EQ(fitted.leftOut, "users' histograms; estimates and goals");
  reading.notes.clear();
  reading.executors.front().own.histograms.clear();
  EXPECT_EQ(decodeReading(fitted.bytes), reading);

  const FittedReading least = encodeReadingWithin(reading, 80);
  EXPECT_LE(least.bytes.size(), 80U);
  EXPECT_THAT(least.leftOut, HasSubstr("latencies; counts by stream"));
}

}  // namespace
}  // namespace bora::internal
