// The quick ways to read and write values, against the general ones.
#include "connectors/row_formats.hpp"

#include <cmath>
#include <random>

#include <gtest/gtest.h>

#include "connectors/digits.hpp"
#include "connectors/record_parser.hpp"
#include "topology-api/quick_decoder.hpp"

namespace bora::internal {
namespace {

class RowFormats : public testing::Test {
 protected:
  /// Of any width and either sign.
  std::int64_t anyInteger() { return static_cast<std::int64_t>(random()) >> (random() % 64); }

  template <class Number>
  static std::string written(char* (*write)(char*, Number), Number number) {
    std::vector<char> room(kDigitsRoom);
    return {room.data(), write(room.data(), number)};
  }

  template <class Lines>
  static std::string lineOf(const Value& value) {
    const auto schema = std::make_shared<const StreamSchema>(StreamSchema{"rows", "default", {"v"}});
    const detail::Envelope envelope{&schema, schema.get(), 0, {}, {}};
    Tuple tuple;
    detail::TupleAccess::view(tuple, envelope, value.encoded().bytes, 0);
    std::string line;
    Lines{}.append(line, tuple);
    return line;
  }

  std::mt19937_64 random{1};
};

TEST_F(RowFormats, IntegersOfEveryLength) {
  std::vector<std::int64_t> numbers{INT64_MIN, INT64_MAX};
  for (std::int64_t power = 1; power <= INT64_MAX / 10; power *= 10) {
    numbers.insert(numbers.end(), {power - 1, -power, (10 * power) - 1, 10 * power});
  }
  for (int i = 0; i < 100'000; ++i) numbers.insert(numbers.end(), {i, anyInteger()});
  for (const std::int64_t number : numbers) ASSERT_EQ(written(writeInteger, number), std::to_string(number));
}

TEST_F(RowFormats, DoublesHaveTheirShortestDigits) {
  std::vector<double> numbers{0};
  for (int exponent = -70; exponent <= 70; ++exponent) {
    numbers.insert(numbers.end(), {std::ldexp(1, exponent), std::pow(10, exponent)});
  }
  for (int i = 0; i < 30'000; ++i) {
    numbers.push_back(std::ldexp(static_cast<double>(random() >> 11U), static_cast<int>(random() % 80) - 72));
    // Those with few bits give the ties, and those with few digits the zeros.
    numbers.push_back(std::ldexp(static_cast<double>(anyInteger()), -static_cast<int>(random() % 40)));
    numbers.push_back(static_cast<double>(anyInteger()) / std::pow(10, random() % 20));
  }
  for (const double number : numbers) {
    for (const double near : {number, -number, std::nextafter(number, 1e300), std::nextafter(number, -1e300)}) {
      ASSERT_EQ(written(writeReal, near), Value{near}.toJson());
    }
  }
}

TEST_F(RowFormats, TimesOfAnyYearAndPrecision) {
  std::vector<std::int64_t> times{INT64_MIN, INT64_MAX, -1, 0};
  for (int i = 0; i < 20'000; ++i) {
    const auto unit = static_cast<std::int64_t>(std::pow(10, random() % 12));
    times.push_back(static_cast<std::int64_t>(random()) / unit * unit);
  }
  for (const std::int64_t time : times) {
    const Value value{Time{Time::duration{time}}};
    ASSERT_EQ('"' + written(writeTime, time) + '"', value.toJson());
    ASSERT_EQ(lineOf<JsonLines>(value), "{\"v\":" + value.toJson() + "}\n");
    ASSERT_EQ(lineOf<CsvLines>(value), written(writeTime, time) + '\n');
  }
}

TEST_F(RowFormats, CsvIsQuotedForAByteAnywhereInText) {
  for (std::size_t size = 1; size <= 40; ++size) {
    for (std::size_t at = 1; at <= size; ++at) {
      for (const char byte : std::string_view{",\"\n\r;\t=\x01\xff"}) {
        const std::string text = std::string(size + 1, 'a').replace(at, 1, 1, byte);
        const std::string doubled = std::string{text}.replace(at, 1, byte == '"' ? 2 : 1, byte);
        const bool isPlain = byte == '=' || byte == '\x01' || byte == '\xff';
        ASSERT_EQ(lineOf<CsvLines>(text), isPlain ? text + '\n' : '"' + doubled + "\"\n");
      }
    }
  }
}

TEST_F(RowFormats, AnyTextReadsBackFromCsv) {
  constexpr std::string_view kBytes = "' =-,\"\n\ta";
  const RecordPlan plan{{.delimiter = ','}, {{"v", ColumnType::Text}}};
  const std::unique_ptr<RecordParser> parser = makeRecordParser(plan, "", "v\n", true);
  for (int i = 0; i < 20'000; ++i) {
    std::string text(random() % 6, ' ');
    for (char& byte : text) byte = kBytes[random() % kBytes.size()];
    const std::string line = lineOf<CsvLines>(text);
    const std::string padded = line + std::string(RecordParser::kPadding, '\0');
    Row row;
    BadRow bad;
    ASSERT_EQ(parser->next({padded.data(), line.size()}, true, row, bad).outcome, RecordParser::Outcome::Row) << line;
    ASSERT_EQ(Decoder{row.values}.readString(), text) << line;
  }
}

TEST_F(RowFormats, TheQuickDecoderAgreesOrDeclinesOnAnyBytes) {
  int taken = 0;
  for (int i = 0; i < 300'000; ++i) {
    std::vector<char> storage(random() % 14);  // of just that size, so that a sanitizer sees a read past the end
    for (char& byte : storage) byte = static_cast<char>(std::array{random(), random(), 0UL, 0xffUL}.at(random() % 4));
    const std::string_view bytes{storage.data(), storage.size()};
    QuickDecoder quick{bytes};
    Decoder general{bytes};
    std::int64_t integer = 0;
    double real = 0;
    std::string_view text;
    if (quick.takeInt(integer)) {
      ASSERT_EQ(integer, general.readInt());
    } else if (quick.takeTime(integer)) {
      ASSERT_EQ(integer, general.readTime().time_since_epoch().count());
    } else if (quick.takeDouble(real)) {
      ASSERT_EQ(std::bit_cast<std::uint64_t>(real), std::bit_cast<std::uint64_t>(general.readDouble()));
    } else if (quick.takeString(text)) {
      ASSERT_EQ(text, general.readString());
    } else if (quick.takeNull()) {
      ASSERT_TRUE(general.readNull());
    }
    ASSERT_TRUE(quick.position() == general.readEncoded(0).data());
    taken += quick.position() != bytes.data() ? 1 : 0;
  }
  EXPECT_GT(taken, 100'000);
}

}  // namespace
}  // namespace bora::internal
