// Timestamps as days of the Gregorian calendar, in UTC.
#pragma once

#include <chrono>
#include <cstdint>

namespace bora::sql {

inline constexpr std::int64_t kMicrosecond = 1'000;
inline constexpr std::int64_t kMillisecond = 1'000 * kMicrosecond;
inline constexpr std::int64_t kSecond = 1'000 * kMillisecond;
inline constexpr std::int64_t kMinute = 60 * kSecond;
inline constexpr std::int64_t kHour = 60 * kMinute;
inline constexpr std::int64_t kDay = 24 * kHour;
inline constexpr std::int64_t kWeek = 7 * kDay;

/// `divisor` is positive.
constexpr std::int64_t floorDivide(std::int64_t value, std::int64_t divisor) {
  return (value / divisor) - (value % divisor < 0 ? 1 : 0);
}
constexpr std::int64_t floorRemainder(std::int64_t value, std::int64_t divisor) {
  return (value % divisor) + (value % divisor < 0 ? divisor : 0);
}

/// The fields of a timestamp. Each is worked out when it is asked for.
class CivilTime {
 public:
  explicit CivilTime(std::int64_t nanos) : CivilTime(floorDivide(nanos, kDay), floorRemainder(nanos, kDay)) {}

  [[nodiscard]] std::int64_t year() const { return static_cast<int>(date().year()); }
  [[nodiscard]] std::int64_t quarter() const { return (month() + 2) / 3; }
  [[nodiscard]] std::int64_t month() const { return static_cast<unsigned>(date().month()); }
  [[nodiscard]] std::int64_t day() const { return static_cast<unsigned>(date().day()); }
  [[nodiscard]] std::int64_t hour() const { return nanosOfDay_ / kHour; }
  [[nodiscard]] std::int64_t minute() const { return nanosOfDay_ % kHour / kMinute; }
  [[nodiscard]] std::int64_t second() const { return nanosOfDay_ % kMinute / kSecond; }
  [[nodiscard]] std::int64_t nanosOfSecond() const { return nanosOfDay_ % kSecond; }
  [[nodiscard]] std::int64_t dayOfYear() const { return days_ - firstDayOf(1) + 1; }
  /// Sunday is 0.
  [[nodiscard]] std::int64_t weekday() const { return floorRemainder(days_ + 4, 7); }
  /// Monday is 1, and Sunday 7.
  [[nodiscard]] std::int64_t isoWeekday() const { return floorRemainder(days_ + 3, 7) + 1; }
  [[nodiscard]] std::int64_t isoYear() const { return thursday().year(); }
  [[nodiscard]] std::int64_t isoWeek() const { return (thursday().dayOfYear() + 6) / 7; }

  // In days from the epoch.
  [[nodiscard]] std::int64_t startOfYear() const { return firstDayOf(1); }
  [[nodiscard]] std::int64_t startOfQuarter() const { return firstDayOf((quarter() * 3) - 2); }
  [[nodiscard]] std::int64_t startOfMonth() const { return days_ - day() + 1; }
  [[nodiscard]] std::int64_t startOfWeek() const { return days_ - isoWeekday() + 1; }

 private:
  CivilTime(std::int64_t days, std::int64_t nanosOfDay) : days_(days), nanosOfDay_(nanosOfDay) {}

  [[nodiscard]] std::chrono::year_month_day date() const { return std::chrono::sys_days{std::chrono::days{days_}}; }
  [[nodiscard]] std::int64_t firstDayOf(std::int64_t monthOfYear) const {
    return std::chrono::sys_days{date().year() / static_cast<int>(monthOfYear) / 1}.time_since_epoch().count();
  }
  /// An ISO week belongs to the year that has its Thursday.
  [[nodiscard]] CivilTime thursday() const { return {startOfWeek() + 3, 0}; }

  std::int64_t days_;
  std::int64_t nanosOfDay_;
};

}  // namespace bora::sql
