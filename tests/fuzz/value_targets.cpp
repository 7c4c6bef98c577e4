// Values, users' text, and times.
#include <map>
#include <set>

#include <bora/struct_codec.hpp>
#include <bora/value.hpp>

#include "connectors/formats/number_syntax.hpp"
#include "connectors/formats/time_reader.hpp"
#include "connectors/kafka/value_parsers.hpp"
#include "connectors/shell/message_reader.hpp"
#include "connectors/shell/message_writer.hpp"
#include "connectors/terminal_text.hpp"
#include "os/json_text.hpp"
#include "sql/expression/time_text.hpp"
#include "tests/fuzz/target.hpp"
#include "topology-api/quantity.hpp"
#include "topology-api/quick_decoder.hpp"
#include "topology-api/text.hpp"

namespace bora::fuzz {
namespace {

using internal::BadValue;
using internal::QuickDecoder;
using internal::WrittenDate;

std::string copiedValue(std::string_view bytes) {
  Decoder in{bytes};
  Encoder out;
  internal::kafka::rewriteValue(in, out);
  require(in.atEnd(), "typed reads take as many bytes as readEncoded");
  return std::string{out.bytes()};
}

void compareQuickDecoder(std::string_view bytes) {
  constexpr std::string_view kProperty = "a QuickDecoder gives what a Decoder would";
  Decoder in{bytes};
  QuickDecoder quick{bytes};
  std::int64_t number = 0;
  double real = 0;
  std::string_view text;
  if (quick.takeInt(number)) {
    require(number == in.readInt(), kProperty);
  } else if (quick.takeDouble(real)) {
    require(std::bit_cast<std::uint64_t>(real) == std::bit_cast<std::uint64_t>(in.readDouble()), kProperty);
  } else if (quick.takeString(text)) {
    require(text == in.readString(), kProperty);
  } else if (quick.takeTime(number)) {
    if (const auto time = unlessRefused<ValueError>([&] { return in.readTime(); })) {
      require(number == time->time_since_epoch().count(), kProperty);
    }
  }
}

bool readValue(Input input) {
  compareQuickDecoder(input.rest());
  const auto bytes = unlessRefused<ValueError>([&] { return Decoder{input.rest()}.readEncoded(); });
  if (!bytes) return false;
  std::string json;
  if (unlessRefused<ValueError>([&] { Encoded{*bytes}.appendJson(json); })) {
    require(internal::valueOfJson(json).has_value(), "a value's JSON is valid");
  }
  json.clear();
  if (unlessRefused<ValueError>([&] { internal::appendJsonValue(json, Encoded{*bytes}); })) {
    require(internal::valueOfJson(json).has_value(), "the JSON for a script is valid");
  }
  return survivesRewriting<ValueError>(*bytes, copiedValue, std::identity{});
}

Seeds valueSeeds() {
  const Values scalars{{}, true, -7, 300, UINT64_MAX, 0.5, "caf\xc3\xa9\n", Bytes(3), Time{}, Time::min(), Time::max()};
  Seeds seeds;
  for (const Value& value : scalars) seeds.emplace_back(value.encoded().bytes);
  seeds.emplace_back(Value{std::map<std::string, Values>{{"all", scalars}}}.encoded().bytes);
  return seeds;
}

using Containers =
    std::tuple<std::optional<std::int8_t>, std::set<std::string>, std::map<std::uint16_t, std::vector<Bytes>>>;
using Scalars = std::tuple<char, float, std::byte, Time, std::chrono::minutes, std::array<bool, 2>>;

template <class T>
std::string packed(const T& value) {
  Encoder out;
  StructCodec<T>::encode(out, value);
  return std::string{out.bytes()};
}

template <class T>
bool readTyped(std::string_view bytes) {
  const auto decode = [](std::string_view encoded) {
    Decoder in{encoded};
    return StructCodec<T>::decode(in);
  };
  return survivesRewriting<ValueError>(bytes, decode, packed<T>);
}

bool readByCodec(Input input) {
  const auto read = input.oneOf<bool (*)(std::string_view)>({readTyped<Containers>, readTyped<Scalars>});
  return read(input.rest());
}

Seeds codecSeeds() {
  const std::chrono::minutes minute{1};
  return {'0' + packed(Containers{std::int8_t{-7}, {"a", "b"}, {{std::uint16_t{300}, {Bytes(3)}}}}),
          '1' + packed(Scalars{'a', 0.5F, std::byte{1}, Time{minute}, minute, {true, false}})};
}

bool isSafeForTerminal(std::string_view text) {
  for (std::size_t length = 0; !text.empty(); text.remove_prefix(length)) {
    length = internal::utf8Length(text);
    if (length == 0 || static_cast<std::uint8_t>(text.front()) < ' ') return false;
  }
  return true;
}

bool readText(Input input) {
  const std::size_t limit = input.choose(40);
  const std::string_view text = input.rest();
  require(isSafeForTerminal(internal::quoted(text)), "quoted text is UTF-8 without controls");
  require(isSafeForTerminal(internal::forTerminal(text, limit).text), "a cell is UTF-8 without controls");
  require(internal::percentUnescaped(internal::percentEscaped(text)) == text, "escaping loses nothing");
  std::ignore = internal::percentUnescaped(text);
  std::ignore = internal::abbreviated(text, limit);
  std::ignore = internal::suggestion(text, Fields{"carrier", "delay"});
  return true;
}

Seeds textSeeds() {
  return {"9carier", "5\xe6\x97\xa5\xe6\x9c\xac \xf0\x9f\x98\x80 e\xcc\x81\t\x1b[0m 100%25 \xff"};
}

bool isSameDate(const WrittenDate& one, const WrittenDate& other) {
  const auto parts = [](const WrittenDate& date) {
    return std::tie(date.year, date.month, date.day, date.secondOfDay, date.nanos, date.offset, date.order);
  };
  return parts(one) == parts(other);
}

bool readDate(std::string_view text, const internal::TimeReader& reader) {
  std::optional<WrittenDate> date = internal::parseDate(text);
  if (WrittenDate plain; internal::parsePlainDate(text, plain) && date) {
    require(isSameDate(*date, plain), "the quick reader of dates agrees with the full one");
  }
  if (!date) date = internal::parseCompactDate(text);
  return date && unlessRefused<BadValue>([&] { return reader.fromDate(*date); });
}

bool readCount(std::string_view text, const internal::TimeReader& reader) {
  std::int64_t count = 0;
  if (std::from_chars(text.begin(), text.end(), count).ptr != text.end()) return false;
  const auto quick = unlessRefused<BadValue>([&] { return reader.fromCount(count); });
  require(quick == unlessRefused<BadValue>([&] { return reader.fromCount(count, 0); }), "both readers of counts agree");
  return quick.has_value();
}

bool readSqlTime(std::string_view text, std::int64_t (*parse)(std::string_view),
                 void (*append)(std::string&, std::int64_t)) {
  return survivesRewriting<BadValue>(text, parse, [&](std::int64_t nanos) {
    std::string written;
    append(written, nanos);
    require(parse(written) == nanos, "a time that was printed is read back the same");
    return written;
  });
}

bool readQuantity(std::string_view text) {
  const auto quantity = internal::Quantity::of(text);
  if (!quantity) return false;
  return quantity->fraction() || quantity->bytes() || quantity->time(std::chrono::years{100});
}

bool readTime(Input input) {
  FileFormat format;
  format.dateOrder = static_cast<FileFormat::DateOrder>(input.choose(3));
  format.epoch = static_cast<FileFormat::Epoch>(input.choose(6));
  format.timeZone = input.oneOf({"UTC", "America/New_York", "Australia/Lord_Howe", "Pacific/Apia"});
  const internal::TimeReader reader{format, format.dateOrder, format.epoch};
  const std::string_view text = internal::trimmed(input.rest());
  std::string formatted;
  sql::appendFormatted(formatted, INT64_MIN, text);
  std::ignore = sql::parseMonths(text);
  const std::array readings{readDate(text, reader), readCount(text, reader), readQuantity(text),
                            readSqlTime(text, sql::parseTimestamp, sql::appendTimestamp),
                            readSqlTime(text, sql::parseInterval, sql::appendInterval)};
  return std::ranges::count(readings, true) > 0;
}

Seeds timeSeeds() {
  return {"0002024-03-04T10:15:30.25+01:00",
          "0012024-11-04 01:30",
          "10203.04.2024 9:05 PM",
          "2033/4/24",
          "000Mon, 4 Mar 2024 10:15:30 GMT",
          "000March 4, 2024",
          "00020240304101530",
          "0002261-12-31 23:59:59",
          "0201700000000000",
          "05145355",
          "0001 day 02:30:00.5",
          "000-1.5h 90 minutes",
          "000106751 days",
          "00099.9%",
          "0004 MiB"};
}

bool readNumber(Input input) {
  using Kind = internal::WrittenNumber::Kind;
  const char mark = input.oneOf({'.', ','});
  const std::string_view text = internal::trimmed(input.rest());
  const internal::WrittenNumber number = internal::parseNumber(text, mark);
  std::int64_t plain = 0;
  const bool isPlain = internal::parsePlainInteger(text, plain);
  if (isPlain) {
    require(number.kind == Kind::Whole && std::cmp_equal(number.magnitude, std::abs(plain)),
            "the quick reader of integers agrees with the full one");
  }
  const std::string padded = std::string{text} + std::string(16, '7');
  std::int64_t quick = 0;
  require(internal::parsePaddedInteger({padded.data(), text.size()}, quick) == isPlain && (!isPlain || quick == plain),
          "reading eight digits at a time gives the same");
  if (double real = 0; internal::parsePlainDecimal(text, mark, real) && number.kind == Kind::Real) {
    require(std::abs(real) == std::abs(number.real), "the quick reader of decimals agrees with the full one");
  }
  return number.kind != Kind::None;
}

Seeds numberSeeds() {
  return {"0-123456789012", "01,234.5", "11.234,50 \xe2\x82\xac", "0($1,200)", "01.5e-3", "018446744073709551616"};
}

}  // namespace

Targets valueTargets() {
  return {{"value", readValue, valueSeeds},
          {"codec", readByCodec, codecSeeds},
          {"text", readText, textSeeds},
          {"time", readTime, timeSeeds},
          {"number", readNumber, numberSeeds}};
}

}  // namespace bora::fuzz
