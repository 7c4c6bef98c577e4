#include "sql/expression/time_text.hpp"

#include <charconv>

#include <fmt/core.h>

#include "connectors/formats/time_reader.hpp"
#include "sql/expression/calendar.hpp"
#include "sql/expression/characters.hpp"
#include "topology-api/text.hpp"

namespace bora::sql {
namespace {

using internal::BadValue;
__extension__ using Wide = __int128;

struct Unit {
  std::array<std::string_view, 5> names;
  /// Zero for those whose length varies.
  std::int64_t nanos;
  std::int64_t months = 0;
};

constexpr std::array kUnits{
    Unit{{"nanosecond", "nanoseconds", "ns"}, 1},
    Unit{{"microsecond", "microseconds", "us", "usec", "usecs"}, kMicrosecond},
    Unit{{"millisecond", "milliseconds", "ms", "msec", "msecs"}, kMillisecond},
    Unit{{"second", "seconds", "s", "sec", "secs"}, kSecond},
    Unit{{"minute", "minutes", "m", "min", "mins"}, kMinute},
    Unit{{"hour", "hours", "h", "hr", "hrs"}, kHour},
    Unit{{"day", "days", "d"}, kDay},
    Unit{{"week", "weeks", "w"}, kWeek},
    Unit{{"month", "months", "mon", "mons"}, 0, 1},
    Unit{{"year", "years", "y", "yr", "yrs"}, 0, 12},
    Unit{{"quarter", "quarters"}, 0, 3},
    Unit{{"decade", "decades"}, 0, 120},
};

/// Null if there is none.
const Unit* unitNamed(std::string_view word) {
  const auto isWord = [&](std::string_view name) { return !name.empty() && internal::equalsIgnoringCase(word, name); };
  const auto* const unit =
      std::ranges::find_if(kUnits, [&](const Unit& each) { return std::ranges::any_of(each.names, isWord); });
  return unit == kUnits.end() ? nullptr : unit;
}

/// An interval is a sum of terms, each an amount with a unit or a time of the clock.
class IntervalScanner {
 public:
  explicit IntervalScanner(std::string_view text) : rest_(text) {}

  std::int64_t scan() {
    Wide total = 0;
    skipSpaces();
    do {
      const bool isNegative = !take('+') && take('-');
      const Wide term = takeTerm();
      total += isNegative ? -term : term;
      take(',');
      skipSpaces();
    } while (!rest_.empty() && !internal::isLetter(rest_[0]));
    if (internal::equalsIgnoringCase(rest_, "ago")) {
      total = -total;
    } else if (!rest_.empty()) {
      refuse();
    }
    if (total < INT64_MIN || total > INT64_MAX) refuseLength();
    return static_cast<std::int64_t>(total);
  }

 private:
  /// A decimal number, which is scaled without the error that a double would add.
  struct Amount {
    Wide whole = 0;
    Wide numerator = 0;
    Wide denominator = 1;

    [[nodiscard]] Wide times(std::int64_t unit) const {
      return (whole * unit) + (((numerator * unit) + (denominator / 2)) / denominator);
    }
  };

  [[noreturn]] static void refuse() {
    throw BadValue{"is not an interval, such as '90 seconds', '1 hour 30 minutes' or '2 days 12:00:00'"};
  }
  [[noreturn]] static void refuseLength() { throw BadValue{"is longer than the 292 years that an interval can hold"}; }

  bool take(char wanted) {
    if (!rest_.starts_with(wanted)) return false;
    rest_.remove_prefix(1);
    return true;
  }
  void skipSpaces() {
    while (take(' ')) {
    }
  }
  [[nodiscard]] bool atDigit() const { return !rest_.empty() && internal::isDigit(rest_[0]); }

  Amount takeAmount() {
    Amount amount;
    const bool hasWhole = atDigit();
    for (; atDigit(); rest_.remove_prefix(1)) {
      amount.whole = (amount.whole * 10) + (rest_[0] - '0');
      if (amount.whole > UINT64_MAX) refuseLength();
    }
    const bool hasFraction = take('.') && atDigit();
    for (; hasFraction && atDigit(); rest_.remove_prefix(1)) {
      if (amount.denominator > INT64_MAX) continue;
      amount.numerator = (amount.numerator * 10) + (rest_[0] - '0');
      amount.denominator *= 10;
    }
    if (!hasWhole && !hasFraction) refuse();
    return amount;
  }

  Wide takeTerm() {
    const Amount amount = takeAmount();
    const Wide nanos = take(':') ? amount.times(kHour) + takeMinutesAndSeconds() : amount.times(takeUnit());
    if (nanos > UINT64_MAX) refuseLength();
    return nanos;
  }

  Wide takeMinutesAndSeconds() {
    const Amount minutes = takeAmount();
    const Amount seconds = take(':') ? takeAmount() : Amount{};
    if (minutes.denominator != 1 || minutes.whole > 59 || seconds.whole > 59) refuse();
    return minutes.times(kMinute) + seconds.times(kSecond);
  }

  std::int64_t takeUnit() {
    skipSpaces();
    const std::string_view word{rest_.begin(), std::ranges::find_if_not(rest_, internal::isLetter)};
    rest_.remove_prefix(word.size());
    const Unit* const unit = unitNamed(word);
    if (unit == nullptr) refuse();
    if (unit->nanos != 0) return unit->nanos;
    throw BadValue{
        "is not an interval, since months and years vary in length; write ts + INTERVAL '3 months' or "
        "add_months(ts, n), count days, or group by date_trunc('month', ...)"};
  }

  std::string_view rest_;
};

void appendDigits(std::string& out, std::int64_t value, int width) {
  fmt::format_to(std::back_inserter(out), "{:0{}}", value, width);
}

/// `nanos` is less than a day.
void appendClock(std::string& out, std::int64_t nanos) {
  const CivilTime time{nanos};
  fmt::format_to(std::back_inserter(out), "{:02}:{:02}:{:02}", time.hour(), time.minute(), time.second());
  if (time.nanosOfSecond() == 0) return;
  out += '.';
  appendDigits(out, time.nanosOfSecond(), 9);
  out.erase(out.find_last_not_of('0') + 1);
}

constexpr std::array<std::string_view, 12> kMonths{"January",   "February", "March",    "April",
                                                   "May",       "June",     "July",     "August",
                                                   "September", "October",  "November", "December"};
constexpr std::array<std::string_view, 7> kWeekdays{"Sunday",   "Monday", "Tuesday", "Wednesday",
                                                    "Thursday", "Friday", "Saturday"};

std::string_view monthName(const CivilTime& time) {
  return kMonths.at(static_cast<std::size_t>(time.month() - 1));
}
std::string_view dayName(const CivilTime& time) {
  return kWeekdays.at(static_cast<std::size_t>(time.weekday()));
}
std::string_view halfOfDay(const CivilTime& time) {
  return time.hour() < 12 ? "AM" : "PM";
}
std::int64_t hourOfTwelve(const CivilTime& time) {
  return ((time.hour() + 11) % 12) + 1;
}

/// A part of a pattern, which stands for a number or for a name.
struct Placeholder {
  std::string_view letters;
  int width;
  std::int64_t (*number)(const CivilTime&);
  std::string_view (*name)(const CivilTime&) = nullptr;
};

/// Each comes before those that it starts with.
constexpr std::array<Placeholder, 23> kPlaceholders{{
    {"yyyy", 4, [](const CivilTime& time) { return time.year(); }},
    {"yy", 2, [](const CivilTime& time) { return time.year() % 100; }},
    {"iyyy", 4, [](const CivilTime& time) { return time.isoYear(); }},
    {"iw", 2, [](const CivilTime& time) { return time.isoWeek(); }},
    {"id", 1, [](const CivilTime& time) { return time.isoWeekday(); }},
    {"q", 1, [](const CivilTime& time) { return time.quarter(); }},
    {"month", 9, nullptr, monthName},
    {"mon", 3, nullptr, monthName},
    {"mm", 2, [](const CivilTime& time) { return time.month(); }},
    {"day", 9, nullptr, dayName},
    {"dy", 3, nullptr, dayName},
    {"ddd", 3, [](const CivilTime& time) { return time.dayOfYear(); }},
    {"dd", 2, [](const CivilTime& time) { return time.day(); }},
    {"d", 1, [](const CivilTime& time) { return time.weekday() + 1; }},
    {"hh24", 2, [](const CivilTime& time) { return time.hour(); }},
    {"hh12", 2, hourOfTwelve},
    {"hh", 2, hourOfTwelve},
    {"mi", 2, [](const CivilTime& time) { return time.minute(); }},
    {"ss", 2, [](const CivilTime& time) { return time.second(); }},
    {"ms", 3, [](const CivilTime& time) { return time.nanosOfSecond() / kMillisecond; }},
    {"us", 6, [](const CivilTime& time) { return time.nanosOfSecond() / kMicrosecond; }},
    {"am", 2, nullptr, halfOfDay},
    {"pm", 2, nullptr, halfOfDay},
}};

/// In the case that the placeholder was `written` in: MONTH, Month or month.
void appendName(std::string& out, std::string_view name, std::string_view written) {
  const auto caseOf = [](char letter) { return letter >= 'a' ? LetterCase::Lower : LetterCase::Upper; };
  appendInCase(out, name.substr(0, 1), caseOf(written[0]));
  appendInCase(out, name.substr(1), caseOf(written[1]));
}

/// Returns how much of `pattern` it took, which is nothing if that starts with no placeholder.
std::size_t appendPlaceholder(std::string& out, const CivilTime& time, std::string_view pattern) {
  const bool isPadded = !internal::equalsIgnoringCase(pattern.substr(0, 2), "fm");
  if (!isPadded) pattern.remove_prefix(2);
  for (const Placeholder& placeholder : kPlaceholders) {
    const std::string_view written = pattern.substr(0, placeholder.letters.size());
    if (!internal::equalsIgnoringCase(written, placeholder.letters)) continue;
    if (placeholder.number != nullptr) {
      appendDigits(out, placeholder.number(time), isPadded ? placeholder.width : 1);
    } else {
      const auto width = static_cast<std::size_t>(placeholder.width);
      const std::string_view name = placeholder.name(time).substr(0, width);
      appendName(out, name, written);
      if (isPadded) out.append(width - name.size(), ' ');
    }
    return written.size() + (isPadded ? 0 : 2);
  }
  return 0;
}

}  // namespace

std::int64_t parseTimestamp(std::string_view text) {
  static const internal::TimeReader reader{FileFormat{}, FileFormat::DateOrder::Auto, FileFormat::Epoch::Auto};
  std::optional<internal::WrittenDate> date = internal::parseDate(text);
  if (!date) date = internal::parseCompactDate(text);
  if (!date || date->order != internal::WrittenDate::Order::Certain) {
    throw BadValue{"is not a timestamp, such as '2024-03-04' or '2024-03-04 10:15:30+01:00'"};
  }
  return reader.fromDate(*date).time_since_epoch().count();
}

bool isIntervalUnit(std::string_view word) {
  return unitNamed(word) != nullptr;
}

std::optional<std::int64_t> parseMonths(std::string_view text) {
  text = internal::trimmed(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  std::int32_t count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  const Unit* const unit = unitNamed(internal::trimmed(std::string_view{end, text.end()}));
  if (error != std::errc{} || unit == nullptr || unit->months == 0) return std::nullopt;
  return count * unit->months;
}

std::int64_t parseInterval(std::string_view text) {
  return IntervalScanner{text}.scan();
}

void appendTimestamp(std::string& out, std::int64_t nanos) {
  const CivilTime time{nanos};
  fmt::format_to(std::back_inserter(out), "{}-{:02}-{:02}T", time.year(), time.month(), time.day());
  appendClock(out, floorRemainder(nanos, kDay));
  out += 'Z';
}

void appendInterval(std::string& out, std::int64_t nanos) {
  const std::int64_t days = nanos / kDay;
  const std::int64_t rest = nanos % kDay;
  if (days != 0) {
    fmt::format_to(std::back_inserter(out), "{} {}", days, days == 1 ? "day" : "days");
    if (rest == 0) return;
    out += ' ';
  }
  if (rest < 0) out += '-';
  appendClock(out, std::abs(rest));
}

void appendFormatted(std::string& out, std::int64_t nanos, std::string_view pattern) {
  const CivilTime time{nanos};
  bool isQuoted = false;
  while (!pattern.empty()) {
    const std::size_t taken = isQuoted ? 0 : appendPlaceholder(out, time, pattern);
    if (pattern[0] == '"') {
      isQuoted = !isQuoted;
    } else if (taken == 0) {
      out += pattern[0];
    }
    pattern.remove_prefix(std::max<std::size_t>(taken, 1));
  }
}

}  // namespace bora::sql
