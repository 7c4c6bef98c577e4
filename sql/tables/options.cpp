#include "sql/tables/options.hpp"

#include <set>

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "connectors/formats/time_reader.hpp"
#include "sql/expression/time_text.hpp"
#include "topology-api/config_keys.hpp"
#include "topology-api/quantity.hpp"
#include "topology-api/text.hpp"

namespace bora::sql {
namespace {

using internal::nameKey;
using internal::Quantity;

constexpr std::chrono::hours kLongestTime{100 * 365 * 24};

std::optional<bool> asFlag(std::string_view text) {
  const std::string word = nameKey(text);
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  return std::nullopt;
}

std::optional<std::chrono::nanoseconds> parsedBy(std::int64_t (&parse)(std::string_view), std::string_view text) {
  try {
    return std::chrono::nanoseconds{parse(text)};
  } catch (const internal::BadValue&) {
    return std::nullopt;
  }
}

}  // namespace

void Option::reject(std::string_view wanted) const {
  throw QueryError{position(), fmt::format("{} takes {}, not {}", name_, wanted, internal::quoted(written_->value))};
}

const std::string& Option::text() const {
  if (!internal::usesEnvironment(written_->value)) return written_->value;
  throw QueryError{position(), fmt::format("{} cannot use ${{env:NAME}}, which only workers fill in, and only in "
                                           "Kafka's brokers, group and properties",
                                           name_)};
}

Names Option::list() const {
  Names items;
  for (std::string_view rest = text(); !rest.empty();) {
    const std::string_view item = rest.substr(0, rest.find(','));
    items.emplace_back(internal::trimmed(item));
    rest.remove_prefix(std::min(rest.size(), item.size() + 1));
  }
  return items;
}

char Option::character() const {
  if (text() == "\\t") return '\t';
  if (text().size() != 1) reject("one ASCII character, such as ';' or '\\t'");
  return text().front();
}

bool Option::isFlag() const {
  return asFlag(text()).has_value();
}

bool Option::flag() const {
  if (const std::optional<bool> given = asFlag(text())) return *given;
  reject("true or false");
}

int Option::integer(int min, int max) const {
  const std::string_view digits = text();
  int number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (error == std::errc{} && end == digits.end() && number >= min && number <= max) return number;
  reject(fmt::format("a whole number from {} to {}", min, max));
}

double Option::positiveNumber() const {
  const auto given = Quantity::of(text());
  if (!given || !given->unit.empty() || given->number <= 0) reject("a number above 0");
  return given->number;
}

std::uint64_t Option::bytes() const {
  if (const auto count = Quantity::of(text()).value_or(Quantity{}).bytes()) return *count;
  reject("a number of bytes above 0, which may end in KiB, MiB or GiB");
}

std::chrono::nanoseconds Option::duration() const {
  constexpr std::string_view kWanted = "a time from 0 to 100 years, such as '30 seconds' or '30s'";
  const auto given = Quantity::of(text());
  const bool lacksUnit = given && given->unit.empty();
  if (lacksUnit && given->number == 0) return {};
  auto time = given ? given->time(kLongestTime) : std::nullopt;
  if (!time && !lacksUnit) time = parsedBy(parseInterval, text());
  if (!time || time->count() < 0 || *time > kLongestTime) reject(kWanted);
  return *time;
}

std::chrono::nanoseconds Option::positiveDuration() const {
  const std::chrono::nanoseconds time = duration();
  if (time.count() == 0) reject("a time above 0");
  return time;
}

Time Option::time() const {
  if (const auto sinceEpoch = parsedBy(parseTimestamp, text())) return Time{*sinceEpoch};
  reject("a time such as '2024-03-01T12:00:00Z'");
}

std::size_t Option::columnOf(const Schema& schema) const {
  const Names names = namesOf(schema);
  auto found = std::ranges::find(names, text());
  // An unquoted column was put in lower case, and this text was not.
  if (found == names.end()) found = std::ranges::find(names, nameKey(text()), nameKey);
  if (found != names.end()) return static_cast<std::size_t>(found - names.begin());
  throw QueryError{position(), fmt::format("the table has no column {}{}", internal::quoted(text()),
                                           internal::suggestion(text(), names))};
}

std::size_t Option::positionAmong(const Names& names) const {
  const auto found = std::ranges::find(names, nameKey(text()), nameKey);
  if (found == names.end()) reject(fmt::format("one of '{}'", fmt::join(names, "', '")));
  return static_cast<std::size_t>(found - names.begin());
}

void Options::allowOnly(std::string_view connector, const Names& known, std::string_view prefix) const {
  std::set<std::string> seen;
  for (const TableDefinition::Option& option : definition_->options) {
    const std::string key = nameKey(option.name);
    const std::string shown = internal::quoted(option.name);
    if (!seen.insert(key).second) throw QueryError{option.position, fmt::format("{} is given twice", shown)};
    if (std::ranges::count(known, key, nameKey) > 0 || (!prefix.empty() && option.name.starts_with(prefix))) continue;
    throw QueryError{option.position, fmt::format("a {} table has no option {}{}", connector, shown,
                                                  internal::suggestion(option.name, known))};
  }
}

void Options::refuseBoth(std::string_view one, std::string_view other) const {
  const std::optional<Option> second = find(other);
  if (second && find(one)) throw QueryError{second->position(), fmt::format("give either {} or {}", one, other)};
}

void Options::refuseWithout(std::string_view dependent, std::string_view needed) const {
  const std::optional<Option> given = find(dependent);
  if (given && !find(needed)) throw QueryError{given->position(), fmt::format("{} needs {}", dependent, needed)};
}

std::optional<Option> Options::find(std::string_view name) const {
  for (const TableDefinition::Option& option : definition_->options) {
    if (nameKey(option.name) == nameKey(name)) return Option{option, std::string{name}};
  }
  return std::nullopt;
}

Option Options::operator[](std::string_view name) const {
  if (std::optional<Option> option = find(name)) return *std::move(option);
  throw QueryError{definition_->position,
                   fmt::format("table {} needs the option {}", internal::quoted(definition_->name), name)};
}

bool Options::isTrue(std::string_view name) const {
  const std::optional<Option> option = find(name);
  return option && option->flag();
}

std::optional<Option> Options::findAny(const Names& names) const {
  for (const std::string& name : names) {
    if (std::optional<Option> option = find(name)) return option;
  }
  return std::nullopt;
}

std::vector<Option> Options::startingWith(std::string_view prefix) const {
  std::vector<Option> found;
  for (const TableDefinition::Option& option : definition_->options) {
    if (option.name.starts_with(prefix)) found.emplace_back(option, option.name);
  }
  return found;
}

void Options::apply(std::string_view name, const std::function<void(const Option&)>& use) const {
  if (const std::optional<Option> option = find(name)) placingErrors(option->position(), [&] { use(*option); });
}

void placingErrors(Position position, const std::function<void()>& work) {
  try {
    work();
  } catch (const QueryError&) {
    throw;
  } catch (const Error& error) {
    throw QueryError{position, inSqlTerms(error.what())};
  }
}

std::string inSqlTerms(const std::string& message) {
  return absl::StrReplaceAll(
      message, {
                   {"FileFormat::dateOrder", "CREATE TABLE's option date_order"},
                   {"FileFormat::decimalMark", "CREATE TABLE's option decimal_mark"},
                   {"FileFormat::skipLines", "CREATE TABLE's option skip_lines"},
                   {"FileFormat::timeZone", "CREATE TABLE's option time_zone"},
                   {"FileFormat::", "CREATE TABLE's option "},
                   {"give the column the type Number", "declare the column as DOUBLE PRECISION in CREATE TABLE"},
                   {"give it the type Text", "declare it as TEXT in CREATE TABLE"},
                   {"name them with columns()", "declare them in CREATE TABLE"},
                   {"in columns()", "in CREATE TABLE"},
                   {"startAt() and skipLostRecords()", "start_at and skip_lost_records"},
               });
}

}  // namespace bora::sql
