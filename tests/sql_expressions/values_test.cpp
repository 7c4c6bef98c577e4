// Encodings, and properties that hold for any value.
#include <fnmatch.h>

#include <bit>
#include <cmath>
#include <ctime>
#include <random>

#include <gtest/gtest.h>

#include "tests/sql_expressions/written.hpp"

namespace bora::sql::test {
namespace {

Datum integer(std::int64_t value) {
  return {.isNull = false, .integer = value};
}
Datum text(std::string_view value) {
  return {.isNull = false, .text = value};
}

std::string encoded(const Datum& datum, Type type) {
  Encoder out;
  encode(out, datum, type);
  return std::string{out.bytes()};
}

TEST(SqlValues, ComeBackFromTheirEncodings) {
  for (const auto& [value, type] :
       std::initializer_list<std::pair<Value, Type>>{{true, Type::Boolean},
                                                     {INT64_MIN, Type::Integer},
                                                     {-1.5, Type::Double},
                                                     {"é", Type::Text},
                                                     {Time{std::chrono::nanoseconds{-1}}, Type::Timestamp},
                                                     {90, Type::Interval},
                                                     {std::vector{1, 2}, Type::Nested},
                                                     {{}, Type::Text},
                                                     {{}, Type::Null}}) {
    Decoder in{value.encoded().bytes};
    EXPECT_EQ(encoded(decode(in, type), type), value.encoded().bytes) << nameOf(type);
    EXPECT_TRUE(in.atEnd());
  }
  const Value word{"seven"};
  Decoder in{word.encoded().bytes};
  EXPECT_THROW(static_cast<void>(decode(in, Type::Integer)), ValueError);
}

TEST(SqlValues, EqualDoublesAreOneKey) {
  const auto key = [](double value) { return encoded({.isNull = false, .real = value}, Type::Double); };
  EXPECT_EQ(key(-0.0), key(0.0));
  EXPECT_EQ(key(-std::nan("7")), key(std::nan("")));
  EXPECT_NE(key(5e-324), key(0.0));
}

TEST(SqlValues, TimesComeBackFromTheirText) {
  std::mt19937_64 random{1};
  for (const Type type : {Type::Timestamp, Type::Interval}) {
    Evaluator read{cast(column(0, Type::Text, 0), type, 0)};
    for (int i = 0; i < 2000; ++i) {
      const std::int64_t nanos = static_cast<std::int64_t>(random()) / (2 + (std::int64_t{1} << (random() % 60)));
      std::string written;
      appendText(written, integer(nanos), type);
      ASSERT_EQ(read.evaluate(std::array{text(written)}).integer, nanos) << written;
      if (type == Type::Interval) continue;
      ASSERT_EQ('"' + written + '"', Value{Time{std::chrono::nanoseconds{nanos}}}.toJson());
    }
  }
}

TEST(SqlValues, TheCalendarAgreesWithStrftime) {
  const Expression pattern = literal("YYYY MM DD HH24 HH12 MI SS DDD IYYY IW ID Dy FMMonth AM", Type::Text, 0);
  Evaluator format{call("to_char", {column(0, Type::Timestamp, 0), pattern}, 0)};
  std::mt19937_64 random{2};
  for (int i = 0; i < 5000; ++i) {
    const std::time_t seconds = static_cast<std::int64_t>(random()) / 1'000'000'000;
    std::tm fields{};
    std::array<char, 80> expected{};
    ASSERT_GT(std::strftime(expected.data(), expected.size(), "%Y %m %d %H %I %M %S %j %G %V %u %a %B %p",
                            ::gmtime_r(&seconds, &fields)),
              0U);
    ASSERT_EQ(format.evaluate(std::array{integer(seconds * 1'000'000'000)}).text, expected.data());
  }
}

TEST(SqlValues, LikeAgreesWithFnmatch) {
  Evaluator like{call("like", {column(0, Type::Text, 0), column(1, Type::Text, 0)}, 0)};
  std::mt19937_64 random{3};
  int matches = 0;
  for (int i = 0; i < 20'000; ++i) {
    std::string subject;
    std::string pattern;
    std::string glob;
    for (auto left = random() % 7; left > 0; --left) subject += "ab"[random() % 2];
    for (auto left = random() % 7; left > 0; --left) {
      const auto choice = random() % 4;
      pattern += "ab%_"[choice];
      glob += "ab*?"[choice];
    }
    const bool expected = ::fnmatch(glob.c_str(), subject.c_str(), 0) == 0;
    ASSERT_EQ(like.holds(std::array{text(subject), text(pattern)}), expected) << subject << " LIKE " << pattern;
    matches += expected ? 1 : 0;
  }
  EXPECT_GT(matches, 2000);
}

TEST(SqlValues, BytesThatAreNotUtf8CountAsCharactersAndAreKept) {
  const std::array row{text("a\xff\xc3é\xe2\x82")};
  const auto of = [](std::string_view name) { return Evaluator{call(name, {column(0, Type::Text, 0)}, 0)}; };
  EXPECT_EQ(of("length").evaluate(row).integer, 6);
  EXPECT_EQ(of("upper").evaluate(row).text, "A\xff\xc3É\xe2\x82");
}

TEST(SqlValues, RoundingAgreesWithTheLibraryAroundEveryHalf) {
  Evaluator round{call("round", {column(0, Type::Double, 0)}, 0)};
  const auto agrees = [&](double value) {
    const std::array row{Datum{.isNull = false, .real = value}};
    return std::bit_cast<std::uint64_t>(round.evaluate(row).real) == std::bit_cast<std::uint64_t>(std::round(value));
  };
  for (const double value : {0.0, -0.0, 0x1p52, 0x1p63, -1e300, HUGE_VAL, std::nan("")}) EXPECT_TRUE(agrees(value));
  std::mt19937_64 random{1};
  for (int i = 0; i < 100'000; ++i) {
    const auto whole = static_cast<double>(static_cast<std::int64_t>(random()) >> (random() % 64));
    for (const double value : {whole, whole + 0.5}) {
      ASSERT_TRUE(agrees(value) && agrees(std::nextafter(value, 1e300)) && agrees(std::nextafter(value, -1e300)))
          << value;
    }
  }
}

TEST(Epoch, IsTheSameWithAndWithoutTheWiderType) {
  Evaluator epoch{call("extract", {literal("epoch", Type::Text, 0), column(0, Type::Timestamp, 0)}, 0)};
  std::mt19937_64 random{1};
  for (int i = 0; i < 200'000; ++i) {
    const std::int64_t unit = i % 2 == 0 ? 1'000'000 : 1;
    const std::int64_t nanos = (static_cast<std::int64_t>(random()) >> (random() % 44)) / unit * unit;
    const std::array row{Datum{.isNull = false, .integer = nanos}};
    ASSERT_EQ(epoch.evaluate(row).real, static_cast<double>(static_cast<long double>(nanos) / 1e9L)) << nanos;
  }
}

}  // namespace
}  // namespace bora::sql::test
