#include "connectors/formats/time_reader.hpp"

#include <absl/time/time.h>
#include <fmt/core.h>

#include "topology-api/text.hpp"
#include "topology-api/time_zones.hpp"

namespace bora::internal {
namespace {

using Epoch = FileFormat::Epoch;
using DateOrder = FileFormat::DateOrder;

constexpr std::int64_t kBillion = 1'000'000'000;
constexpr std::int64_t kSecondsPerDay = 86'400;
constexpr std::int64_t kSpreadsheetDayOf1970 = 25'569;
constexpr const char* kOutOfRange = "is outside the years 1678 to 2261, which a time can hold";

constexpr std::int64_t nanosIn(Epoch unit) {
  if (unit == Epoch::Seconds) return kBillion;
  if (unit == Epoch::Milliseconds) return 1'000'000;
  return unit == Epoch::Microseconds ? 1'000 : 1;
}

/// Seconds count from 1973 on, and the others from 1979, which leaves 202403041015 to be a date.
constexpr std::int64_t leastLikely(Epoch unit) {
  return unit == Epoch::Seconds ? 100'000'000 : 300'000'000 * kBillion / nanosIn(unit);
}

std::string_view nameOf(Epoch unit) {
  if (unit == Epoch::Seconds) return "seconds";
  if (unit == Epoch::Milliseconds) return "milliseconds";
  return unit == Epoch::Microseconds ? "microseconds" : "nanoseconds";
}

Time timeOf(std::int64_t count, std::int64_t unitNanos, std::int64_t extraNanos) {
  // The earliest second starts before the earliest time, so count back from its end.
  if (count < 0 && extraNanos > 0) {
    ++count;
    extraNanos -= unitNanos;
  }
  std::int64_t nanos = 0;
  if (__builtin_mul_overflow(count, unitNanos, &nanos) || __builtin_add_overflow(nanos, extraNanos, &nanos)) {
    throw BadValue{kOutOfRange};
  }
  return Time{std::chrono::nanoseconds{nanos}};
}

}  // namespace

Epoch likelyEpoch(std::int64_t count) {
  for (const Epoch unit : {Epoch::Seconds, Epoch::Milliseconds, Epoch::Microseconds, Epoch::Nanoseconds}) {
    if (count >= leastLikely(unit) && count <= INT64_MAX / nanosIn(unit)) return unit;
  }
  return Epoch::Auto;
}

struct TimeReader::Zone {
  absl::TimeZone rules;
};

TimeReader::TimeReader(const FileFormat& format, DateOrder order, Epoch epoch)
    : order_(format.dateOrder == DateOrder::Auto ? order : format.dateOrder),
      epoch_(format.epoch == Epoch::Auto ? epoch : format.epoch),
      epochIsStated_(format.epoch != Epoch::Auto) {
  if (epoch_ != Epoch::Auto && epoch_ != Epoch::SpreadsheetDays) {
    unitNanos_ = nanosIn(epoch_);
    leastPlain_ = epochIsStated_ ? 0 : leastLikely(epoch_);
    mostPlain_ = INT64_MAX / unitNanos_;
  }
  if (format.timeZone == "UTC") return;
  const std::optional<absl::TimeZone> zone = findTimeZone(format.timeZone);
  if (!zone) {
    throw Error{fmt::format("FileFormat::timeZone is {}, which is not the name of a zone, such as 'Europe/Paris'",
                            internal::quoted(format.timeZone))};
  }
  zone_ = std::make_shared<const Zone>(Zone{*zone});
}

void TimeReader::settleOrder(WrittenDate& date) const {
  if (order_ == DateOrder::Auto && date.order == WrittenDate::Order::Open && date.day != date.month) {
    if (date.month > 12) std::swap(date.day, date.month);
    if (date.day > 12) return;  // it has only one reading
    throw BadValue{
        "is a date, but the first rows do not tell whether days or months come first; set FileFormat::dateOrder"};
  }
  const bool monthFirst = order_ == DateOrder::MonthFirst;
  if (monthFirst) std::swap(date.day, date.month);
  if (date.month > 12 && date.day <= 12) {
    throw BadValue{fmt::format("is not a date with the {} first, as the column is read; see FileFormat::dateOrder",
                               monthFirst ? "month" : "day")};
  }
}

// `pre` is the offset before a change of the clocks: the first of a repeated hour, and later for a skipped one.
std::int64_t TimeReader::fromLocal(std::int64_t seconds) const {
  return zone_ ? absl::ToUnixSeconds(zone_->rules.At(absl::CivilSecond{1970} + seconds).pre) : seconds;
}

Time TimeReader::fromDate(WrittenDate date) const {
  if (date.order != WrittenDate::Order::Certain) settleOrder(date);
  const std::chrono::year_month_day day = std::chrono::year{date.year} / date.month / date.day;
  if (!day.ok()) throw BadValue{"is not a day of the calendar"};
  const std::int64_t local =
      (std::chrono::sys_days{day}.time_since_epoch().count() * kSecondsPerDay) + date.secondOfDay;
  return timeOf(date.offset ? local - *date.offset : fromLocal(local), kBillion, date.nanos);
}

Time TimeReader::fromCount(std::int64_t count, std::int64_t billionths) const {
  if (epoch_ == Epoch::SpreadsheetDays) {
    if (count < -kBillion || count > kBillion) throw BadValue{kOutOfRange};
    // Spreadsheets keep milliseconds, and the rest is the error of writing them as a fraction.
    const std::int64_t millis = ((billionths * kSecondsPerDay) + 500'000) / 1'000'000;
    const std::int64_t local = ((count - kSpreadsheetDayOf1970) * kSecondsPerDay) + (millis / 1'000);
    return timeOf(fromLocal(local), kBillion, (millis % 1'000) * 1'000'000);
  }
  Epoch unit = epoch_;
  if (!epochIsStated_) {
    const Epoch likely = likelyEpoch(count);
    if (unit == Epoch::Auto && likely == Epoch::Auto) {
      throw BadValue{
          "is a number whose size does not tell its unit of time; set FileFormat::epoch, such as to Seconds or "
          "SpreadsheetDays"};
    }
    if (unit == Epoch::Auto) unit = likely;
    if (likely != Epoch::Auto && likely != unit) {
      throw BadValue{fmt::format("seems to count {}, but the first rows count {}; see FileFormat::epoch",
                                 nameOf(likely), nameOf(unit))};
    }
  }
  return timeOf(count, nanosIn(unit), billionths * nanosIn(unit) / kBillion);
}

}  // namespace bora::internal
