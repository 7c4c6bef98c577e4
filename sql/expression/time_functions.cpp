// Arithmetic on timestamps and intervals, their fields, and time zones.
#include <absl/time/time.h>
#include <fmt/core.h>

#include "connectors/formats/characters.hpp"
#include "connectors/formats/time_reader.hpp"
#include "sql/expression/arithmetic.hpp"
#include "sql/expression/calendar.hpp"
#include "sql/expression/time_text.hpp"
#include "topology-api/text.hpp"
#include "topology-api/time_zones.hpp"

namespace bora::sql {
namespace {

using enum Type;

Datum timestampOf(const Call& call, std::int64_t count, std::int64_t unit) {
  std::int64_t nanos = 0;
  if (__builtin_mul_overflow(count, unit, &nanos)) overflow(call, Timestamp);
  return ofInteger(nanos);
}

Datum shifted(const Call& call, std::int64_t timestamp, std::int64_t by) {
  if (__builtin_add_overflow(timestamp, by, &timestamp)) overflow(call, Timestamp);
  return ofInteger(timestamp);
}

template <std::size_t IntervalAt>
Datum scale(Call& call) {
  return rounded(call, static_cast<long double>(call.integer(IntervalAt)) * call.real(1 - IntervalAt), Interval);
}

Datum divideByReal(Call& call) {
  if (call.real(1) == 0) divisionByZero(call);
  return rounded(call, static_cast<long double>(call.integer(0)) / call.real(1), Interval);
}

Datum fromSeconds(Call& call) {
  return timestampOf(call, call.integer(0), kSecond);
}

// A double has no more than microseconds to give for a time of these years.
Datum fromRealSeconds(Call& call) {
  const Datum micros = rounded(call, static_cast<long double>(call.real(0)) * 1e6L, Timestamp);
  return timestampOf(call, micros.integer, kMicrosecond);
}

/// The one that a file's epoch numbers of this size would have, or else seconds.
std::int64_t epochUnitOf(std::int64_t count) {
  switch (internal::likelyEpoch(count)) {
    case FileFormat::Epoch::Milliseconds:
      return kMillisecond;
    case FileFormat::Epoch::Microseconds:
      return kMicrosecond;
    case FileFormat::Epoch::Nanoseconds:
      return 1;
    default:
      return kSecond;
  }
}

Datum fromEpoch(Call& call) {
  return timestampOf(call, call.integer(0), epochUnitOf(call.integer(0)));
}

Datum fromRealEpoch(Call& call) {
  const long double count = call.real(0);
  const auto unit = static_cast<long double>(epochUnitOf(rounded(call, count, Timestamp).integer));
  return timestampOf(call, rounded(call, count * unit / kMicrosecond, Timestamp).integer, kMicrosecond);
}

template <std::int64_t (CivilTime::*Field)() const>
Datum civilField(Call& call) {
  return ofInteger((CivilTime{call.integer(1)}.*Field)());
}

double inUnits(std::int64_t nanos, std::int64_t unit) {
  return static_cast<double>(static_cast<long double>(nanos) / static_cast<long double>(unit));
}

template <std::int64_t Unit>
Datum secondsField(Call& call) {
  const std::int64_t nanos = call.integer(1);
  return ofReal(inUnits(call.type(1) == Interval ? nanos % kMinute : floorRemainder(nanos, kMinute), Unit));
}

Datum epoch(Call& call) {
  const std::int64_t nanos = call.integer(1);
  // A double holds any count of milliseconds, so these need no wider type.
  if (nanos % kMillisecond != 0) return ofReal(inUnits(nanos, kSecond));
  const std::int64_t millis = nanos / kMillisecond;
  return ofReal(static_cast<double>(millis) / 1000);
}

template <std::int64_t Unit>
Datum truncateTo(Call& call) {
  return timestampOf(call, floorDivide(call.integer(1), Unit), Unit);
}

template <std::int64_t (CivilTime::*Start)() const>
Datum truncateToStart(Call& call) {
  return timestampOf(call, (CivilTime{call.integer(1)}.*Start)(), kDay);
}

/// In days from the epoch.
std::int64_t firstDayOf(const Call& call, std::int64_t year, std::int64_t month) {
  if (year < 0 || year > 9999) overflow(call, Timestamp);
  const std::chrono::year_month_day first = std::chrono::year{static_cast<int>(year)} / static_cast<int>(month) / 1;
  return std::chrono::sys_days{first}.time_since_epoch().count();
}

std::int64_t daysIn(const Call& call, std::int64_t year, std::int64_t month) {
  return month == 12 ? 31 : firstDayOf(call, year, month + 1) - firstDayOf(call, year, month);
}

std::int64_t monthsOf(const CivilTime& time) {
  return (time.year() * 12) + time.month() - 1;
}

// A day that the new month lacks becomes its last.
Datum addMonths(Call& call) {
  const CivilTime time{call.integer(0)};
  const std::int64_t months = shifted(call, monthsOf(time), call.integer(1)).integer;
  const std::int64_t year = floorDivide(months, 12);
  const std::int64_t month = floorRemainder(months, 12) + 1;
  const std::int64_t days = firstDayOf(call, year, month) + std::min(time.day(), daysIn(call, year, month)) - 1;
  return shifted(call, timestampOf(call, days, kDay).integer, floorRemainder(call.integer(0), kDay));
}

Datum makeDate(Call& call) {
  const std::int64_t year = call.integer(0);
  const std::int64_t month = call.integer(1);
  const std::int64_t day = call.integer(2);
  if (month < 1 || month > 12 || day < 1 || day > daysIn(call, year, month)) {
    call.fail(fmt::format("{}-{:02}-{:02} is not a day of the calendar", year, month, day));
  }
  return timestampOf(call, firstDayOf(call, year, month) + day - 1, kDay);
}

Datum makeTimestamp(Call& call) {
  const std::int64_t hour = call.integer(3);
  const std::int64_t minute = call.integer(4);
  const double second = call.real(5);
  const bool isInDay = hour >= 0 && hour < 24 && minute >= 0 && minute < 60 && second >= 0 && second < 60;
  if (!isInDay && !(hour == 24 && minute == 0 && second == 0)) {
    call.fail(fmt::format("{:02}:{:02}:{:02} is not a time of day", hour, minute, second));
  }
  return shifted(call, makeDate(call).integer, (hour * kHour) + (minute * kMinute) + std::llround(second * 1e9));
}

/// Counts the starts of a unit that are passed on the way from one time to the other.
template <std::int64_t Unit>
Datum unitsBetween(Call& call) {
  return ofInteger(floorDivide(call.integer(2), Unit) - floorDivide(call.integer(1), Unit));
}

template <std::int64_t Months>
Datum monthsBetween(Call& call) {
  return ofInteger((monthsOf(CivilTime{call.integer(2)}) / Months) - (monthsOf(CivilTime{call.integer(1)}) / Months));
}

Datum weeksBetween(Call& call) {
  return ofInteger((CivilTime{call.integer(2)}.startOfWeek() - CivilTime{call.integer(1)}.startOfWeek()) / 7);
}

Datum dateBin(Call& call) {
  const std::int64_t stride = call.integer(0);
  if (stride <= 0) call.fail("the stride of date_bin must be positive");
  const std::int64_t past = floorRemainder(call.integer(1), stride) - floorRemainder(call.integer(2), stride);
  return shifted(call, call.integer(1), -floorRemainder(past, stride));
}

Datum toChar(Call& call) {
  // A placeholder is at most three times as long as its letters.
  if (call.text(1).size() > kMaxTextBytes / 3) call.fail("the pattern of to_char is too long");
  std::string& text = call.buffer();
  appendFormatted(text, call.integer(0), call.text(1));
  return ofText(text);
}

absl::TimeZone zoneNamed(const Call& call, std::string_view name) {
  if (internal::equalsIgnoringCase(name, "utc")) return absl::UTCTimeZone();
  // Loading takes a lock, even for a zone that is loaded already.
  thread_local std::vector<std::pair<std::string, absl::TimeZone>> loaded;
  for (const auto& [known, zone] : loaded) {
    if (known == name) return zone;
  }
  const std::optional<absl::TimeZone> zone = internal::findTimeZone(name);
  if (!zone) {
    call.fail(fmt::format("{} is not the name of a time zone, such as 'Europe/Paris'", internal::quoted(name)));
  }
  constexpr std::size_t kMaxLoaded = 64;
  if (loaded.size() == kMaxLoaded) loaded.clear();
  loaded.emplace_back(name, *zone);
  return *zone;
}

Datum atTimeZone(Call& call) {
  const absl::TimeZone zone = zoneNamed(call, call.text(0));
  return shifted(call, call.integer(1), zone.At(absl::FromUnixNanos(call.integer(1))).offset * kSecond);
}

bool checkZone(const Expression& call) {
  const Expression& zone = call.arguments[0];
  if (const Datum name = constantOf(zone); !name.isNull) zoneNamed(Call{zone}, name.text);
  return true;
}

constexpr Function field(std::string_view unit, Type of, Type result, Kernel kernel) {
  return {"extract", {Text, of}, result, kernel, safe, unit};
}

constexpr Function truncation(std::string_view unit, Kernel kernel) {
  return {"date_trunc", {Text, Timestamp}, Timestamp, kernel, risky, unit};
}

constexpr Function difference(std::string_view unit, Kernel kernel) {
  return {"date_diff", {Text, Timestamp, Timestamp}, Integer, kernel, safe, unit};
}

constexpr auto kTimeFunctions = std::to_array<Function>({
    {"+", {Timestamp, Interval}, Timestamp, add<Timestamp>, risky},
    {"+", {Interval, Interval}, Interval, add<Interval>, risky},
    {"+", {Interval, Timestamp}, Timestamp, add<Timestamp>, risky},
    {"+", {Interval}, Interval, unchanged},
    {"-", {Timestamp, Interval}, Timestamp, subtract<Timestamp>, risky},
    {"-", {Timestamp, Timestamp}, Interval, subtract<Interval>, risky},
    {"-", {Interval, Interval}, Interval, subtract<Interval>, risky},
    {"-", {Interval}, Interval, negate<Interval>, risky},
    {"*", {Interval, Integer}, Interval, multiply<Interval>, risky},
    {"*", {Integer, Interval}, Interval, multiply<Interval>, risky},
    {"*", {Interval, Double}, Interval, scale<0>, risky},
    {"*", {Double, Interval}, Interval, scale<1>, risky},
    {"/", {Interval, Integer}, Interval, divide<Interval>, risky},
    {"/", {Interval, Double}, Interval, divideByReal, risky},

    field("year", Timestamp, Integer, civilField<&CivilTime::year>),
    field("quarter", Timestamp, Integer, civilField<&CivilTime::quarter>),
    field("month", Timestamp, Integer, civilField<&CivilTime::month>),
    field("week", Timestamp, Integer, civilField<&CivilTime::isoWeek>),
    field("day", Timestamp, Integer, civilField<&CivilTime::day>),
    field("hour", Timestamp, Integer, civilField<&CivilTime::hour>),
    field("minute", Timestamp, Integer, civilField<&CivilTime::minute>),
    field("second", Timestamp, Double, secondsField<kSecond>),
    field("millisecond", Timestamp, Double, secondsField<kMillisecond>),
    field("microsecond", Timestamp, Double, secondsField<kMicrosecond>),
    field("dow", Timestamp, Integer, civilField<&CivilTime::weekday>),
    field("isodow", Timestamp, Integer, civilField<&CivilTime::isoWeekday>),
    field("doy", Timestamp, Integer, civilField<&CivilTime::dayOfYear>),
    field("isoyear", Timestamp, Integer, civilField<&CivilTime::isoYear>),
    field("epoch", Timestamp, Double, epoch),
    field("day", Interval, Integer, [](Call& call) { return ofInteger(call.integer(1) / kDay); }),
    field("hour", Interval, Integer, [](Call& call) { return ofInteger(call.integer(1) % kDay / kHour); }),
    field("minute", Interval, Integer, [](Call& call) { return ofInteger(call.integer(1) % kHour / kMinute); }),
    field("second", Interval, Double, secondsField<kSecond>),
    field("millisecond", Interval, Double, secondsField<kMillisecond>),
    field("microsecond", Interval, Double, secondsField<kMicrosecond>),
    field("epoch", Interval, Double, epoch),

    truncation("year", truncateToStart<&CivilTime::startOfYear>),
    truncation("quarter", truncateToStart<&CivilTime::startOfQuarter>),
    truncation("month", truncateToStart<&CivilTime::startOfMonth>),
    truncation("week", truncateToStart<&CivilTime::startOfWeek>),
    truncation("day", truncateTo<kDay>),
    truncation("hour", truncateTo<kHour>),
    truncation("minute", truncateTo<kMinute>),
    truncation("second", truncateTo<kSecond>),
    truncation("millisecond", truncateTo<kMillisecond>),
    truncation("microsecond", truncateTo<kMicrosecond>),

    difference("year", monthsBetween<12>),
    difference("quarter", monthsBetween<3>),
    difference("month", monthsBetween<1>),
    difference("week", weeksBetween),
    difference("day", unitsBetween<kDay>),
    difference("hour", unitsBetween<kHour>),
    difference("minute", unitsBetween<kMinute>),
    difference("second", unitsBetween<kSecond>),
    difference("millisecond", unitsBetween<kMillisecond>),
    difference("microsecond", unitsBetween<kMicrosecond>),

    {"add_months", {Timestamp, Integer}, Timestamp, addMonths, risky},
    {"make_date", {Integer, Integer, Integer}, Timestamp, makeDate, risky},
    {"make_timestamp", {Integer, Integer, Integer, Integer, Integer, Double}, Timestamp, makeTimestamp, risky},
    {"date_bin", {Interval, Timestamp, Timestamp}, Timestamp, dateBin, risky},
    {"to_timestamp", {Integer}, Timestamp, fromSeconds, risky},
    {"to_timestamp", {Double}, Timestamp, fromRealSeconds, risky},
    {"from_epoch", {Integer}, Timestamp, fromEpoch, risky},
    {"from_epoch", {Double}, Timestamp, fromRealEpoch, risky},
    {"to_char", {Timestamp, Text}, Text, toChar, risky},
    {"timezone", {Text, Timestamp}, Timestamp, atTimeZone, checkZone},
});

}  // namespace

std::span<const Function> timeFunctions() {
  return kTimeFunctions;
}

}  // namespace bora::sql
