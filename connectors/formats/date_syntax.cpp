#include "connectors/formats/date_syntax.hpp"

namespace bora::internal {
namespace {

constexpr std::array<std::string_view, 12> kMonths{"january",   "february", "march",    "april",
                                                   "may",       "june",     "july",     "august",
                                                   "september", "october",  "november", "december"};
constexpr std::array<std::string_view, 7> kWeekdays{"monday", "tuesday",  "wednesday", "thursday",
                                                    "friday", "saturday", "sunday"};

struct NamedOffset {
  std::string_view name;
  int hours;
};
/// Those of RFC 2822, and Europe's.
constexpr std::array<NamedOffset, 16> kZones{{{"z", 0},
                                              {"utc", 0},
                                              {"gmt", 0},
                                              {"ut", 0},
                                              {"est", -5},
                                              {"edt", -4},
                                              {"cst", -6},
                                              {"cdt", -5},
                                              {"mst", -7},
                                              {"mdt", -6},
                                              {"pst", -8},
                                              {"pdt", -7},
                                              {"cet", 1},
                                              {"cest", 2},
                                              {"eet", 2},
                                              {"eest", 3}}};

/// Each `take` uses the text that it recognises. One that fails may have used some.
class DateScanner {
 public:
  explicit DateScanner(std::string_view text) : rest_(text) {}

  std::optional<WrittenDate> scan() {
    if (takeName(kWeekdays) != 0) {
      take(',');
      takeSpaces();
    }
    if (!(atDigit() ? takeFromNumber() : takeFromMonth())) return std::nullopt;
    if (!rest_.empty() && !hasClock_ && !(takeJoint() && takeClock() && takeZone())) return std::nullopt;
    return rest_.empty() ? std::optional{date_} : std::nullopt;
  }

  std::optional<WrittenDate> scanCompact() {
    if (takeNumber(date_.year, 4) != 4 || !takeCompactDay() || date_.year < 1900 || date_.year > 2099) return {};
    if (date_.month < 1 || date_.month > 12 || date_.day < 1 || date_.day > 31) return std::nullopt;
    if (!rest_.empty() && !takeClock()) return std::nullopt;
    return rest_.empty() ? std::optional{date_} : std::nullopt;
  }

 private:
  [[nodiscard]] bool atDigit() const { return !rest_.empty() && isDigit(rest_[0]); }
  bool take(char wanted) {
    if (!rest_.starts_with(wanted)) return false;
    rest_.remove_prefix(1);
    return true;
  }
  bool takeWord(std::string_view lower) {
    if (!equalsIgnoringCase(rest_.substr(0, lower.size()), lower)) return false;
    rest_.remove_prefix(lower.size());
    return true;
  }
  bool takeSpaces() {
    const std::size_t before = rest_.size();
    while (!rest_.empty() && (take(' ') || takeWord("\u00a0") || takeWord("\u202f"))) {
    }
    return rest_.size() != before;
  }
  /// Returns how many digits there were.
  int takeNumber(int& value, int most) {
    int count = 0;
    for (value = 0; count < most && atDigit(); ++count, rest_.remove_prefix(1)) value = (value * 10) + (rest_[0] - '0');
    return count;
  }
  [[nodiscard]] std::string_view word() const { return {rest_.begin(), std::ranges::find_if_not(rest_, isLetter)}; }
  /// A name's position from 1, or 0. Three letters of it are enough.
  int takeName(std::span<const std::string_view> names) {
    const std::string_view typed = word();
    for (std::size_t i = 0; typed.size() >= 3 && i < names.size(); ++i) {
      if (!equalsIgnoringCase(typed, names[i].substr(0, typed.size()))) continue;
      rest_.remove_prefix(typed.size());
      take('.');
      return static_cast<int>(i) + 1;
    }
    return 0;
  }
  bool takeMonthName() {
    date_.month = takeName(kMonths);
    return date_.month != 0;
  }
  void takeOrdinal() { static_cast<void>(takeWord("st") || takeWord("nd") || takeWord("rd") || takeWord("th")); }
  bool takeGap() {
    const bool marked = take('-') || take('/') || take(',') || take('.');
    return takeSpaces() || marked;
  }
  bool takeYear() {
    const int digits = takeNumber(date_.year, 4);
    shortYear_ = digits == 2;
    if (shortYear_) date_.year += date_.year < 69 ? 2000 : 1900;  // as POSIX has it
    return shortYear_ || digits == 4;
  }
  bool takeCompactDay() { return takeNumber(date_.month, 2) == 2 && takeNumber(date_.day, 2) == 2; }

  bool takeFromNumber() {
    int first = 0;
    const int digits = takeNumber(first, 4);
    if (rest_.empty() || digits == 3) return false;
    const char mark = rest_[0];
    const bool marked = mark == '-' || mark == '/' || mark == '.';
    if (digits == 4) {
      date_.year = first;
      if (isDigit(mark)) return takeCompactDay() && rest_.starts_with('T');
      return marked && take(mark) && (takeNumber(date_.month, 2) > 0 || takeMonthName()) && take(mark) &&
             takeNumber(date_.day, 2) > 0;
    }
    date_.day = first;
    takeOrdinal();
    takeGap();
    if (!atDigit()) {
      if (!takeMonthName()) return false;
      takeGap();
      return takeYear();
    }
    if (!marked || takeNumber(date_.month, 2) == 0 || !take(mark)) return false;
    takeSpaces();
    if (!takeYear()) return false;
    date_.order = mark == '.' ? WrittenDate::Order::Dotted : WrittenDate::Order::Open;
    date_.doubtful = shortYear_ && mark != '/' && rest_.empty();
    // 24-03-04 may also start with its year, which no day order would settle.
    return !shortYear_ || mark != '-';
  }

  bool takeFromMonth() {
    if (!takeMonthName()) return false;
    takeGap();
    if (takeNumber(date_.day, 2) == 0) return false;
    takeOrdinal();
    if (!takeGap()) return false;
    if (rest_.substr(0, 3).find(':') == kNowhere) return takeYear();
    // As `date` prints it: Mon Mar 4 10:15:30 UTC 2024.
    if (!takeClock() || !takeZone()) return false;
    takeSpaces();
    return takeYear();
  }

  bool takeJoint() {
    if (take('T') || take('t') || take(':') || take('_')) return true;
    const bool parted = takeGap();
    takeWord("at ");
    return parted;
  }

  bool takeClock() {
    int hour = 0;
    int minute = 0;
    int second = 0;
    if (takeNumber(hour, 2) == 0) return false;
    const bool colons = take(':');
    const bool hasMinute = colons || atDigit();
    if (hasMinute && takeNumber(minute, 2) != 2) return false;
    if (hasMinute && (colons ? take(':') : atDigit())) {
      if (takeNumber(second, 2) != 2) return false;
      if ((take('.') || take(',')) && !takeFraction()) return false;
    }
    takeSpaces();
    const bool morning = takeWord("am") || takeWord("a.m.");
    if (morning || takeWord("pm") || takeWord("p.m.")) {
      if (hour < 1 || hour > 12) return false;
      hour = (hour % 12) + (morning ? 0 : 12);
    } else if (!hasMinute) {
      return false;
    }
    date_.secondOfDay = (hour * 3600) + (minute * 60) + second;
    hasClock_ = true;
    // A leap second, and 24:00 for the end of a day.
    return minute < 60 && second <= 60 && (hour < 24 || date_.secondOfDay == 24 * 3600);
  }

  bool takeFraction() {
    const int digits = takeNumber(date_.nanos, 9);
    for (int scaled = digits; scaled < 9; ++scaled) date_.nanos *= 10;
    while (atDigit()) rest_.remove_prefix(1);
    return digits > 0;
  }

  bool takeZone() {
    takeSpaces();
    if (const std::string_view name = word(); !name.empty()) {
      const auto* const zone =
          std::ranges::find_if(kZones, [&](const NamedOffset& known) { return equalsIgnoringCase(name, known.name); });
      if (zone == kZones.end()) return false;
      rest_.remove_prefix(name.size());
      date_.offset = zone->hours * 3600;
      if (zone->hours != 0 || rest_.empty()) return true;
    }
    const bool east = take('+');
    if (!east && !take('-') && !takeWord("\u2212")) return true;
    int hours = 0;
    int minutes = 0;
    if (takeNumber(hours, 2) == 0 || ((take(':') || atDigit()) && takeNumber(minutes, 2) != 2)) return false;
    date_.offset = (east ? 1 : -1) * ((hours * 3600) + (minutes * 60));
    // A name may repeat the offset: "(CET)" in mail and JavaScript, "[Europe/Paris]" in Java, "CET" in Go.
    const bool spaced = takeSpaces();
    if ((rest_.starts_with('(') && rest_.ends_with(')')) || (rest_.starts_with('[') && rest_.ends_with(']')) ||
        (spaced && word() == rest_)) {
      rest_ = {};
    }
    return hours < 24 && minutes < 60;
  }

  std::string_view rest_;
  WrittenDate date_;
  bool shortYear_ = false;
  bool hasClock_ = false;
};

}  // namespace

bool parsePlainDate(std::string_view text, WrittenDate& date) {
  constexpr std::size_t kDay = 10;
  constexpr std::size_t kSecond = 19;
  if ((text.size() != kDay && text.size() < kSecond) || text[4] != '-' || text[7] != '-') return false;
  bool areDigits = true;
  const auto pairAt = [&](std::size_t at) {
    areDigits &= isDigit(text[at]) && isDigit(text[at + 1]);
    return ((text[at] - '0') * 10) + (text[at + 1] - '0');
  };
  date.year = (pairAt(0) * 100) + pairAt(2);
  date.month = pairAt(5);
  date.day = pairAt(8);
  if (text.size() == kDay) return areDigits;

  if ((text[kDay] != 'T' && text[kDay] != ' ') || text[13] != ':' || text[16] != ':') return false;
  const int hour = pairAt(11);
  const int minute = pairAt(14);
  const int second = pairAt(17);
  date.secondOfDay = (hour * 3600) + (minute * 60) + second;
  std::size_t at = kSecond;
  if (at + 1 < text.size() && text[at] == '.' && isDigit(text[at + 1])) {
    ++at;
    for (int scale = 100'000'000; at < text.size() && isDigit(text[at]); ++at, scale /= 10) {
      date.nanos += (text[at] - '0') * scale;
    }
  }
  if (at < text.size() && text[at] == 'Z') {
    date.offset = 0;
    ++at;
  }
  return areDigits && at == text.size() && hour < 24 && minute < 60 && second < 60;
}

std::optional<WrittenDate> parseDate(std::string_view text) {
  if (WrittenDate date; parsePlainDate(text, date)) return date;
  return DateScanner{text}.scan();
}

std::optional<WrittenDate> parseCompactDate(std::string_view text) {
  return DateScanner{text}.scanCompact();
}

}  // namespace bora::internal
