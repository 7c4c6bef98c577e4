#include "sql/syntax/type_names.hpp"

#include <map>

#include <fmt/core.h>

#include "sql/expression/time_text.hpp"
#include "topology-api/text.hpp"

namespace bora::sql::syntax {
namespace {

/// The parser has already turned the standard's names into PostgreSQL's: `BIGINT` into "int8", for one.
const std::map<std::string_view, Type> kTypes = {
    {"bool", Type::Boolean},
    {"tinyint", Type::Integer},
    {"int2", Type::Integer},
    {"int4", Type::Integer},
    {"int8", Type::Integer},
    {"long", Type::Integer},
    {"float4", Type::Double},
    {"float8", Type::Double},
    {"double", Type::Double},
    {"numeric", Type::Double},
    {"text", Type::Text},
    {"varchar", Type::Text},
    {"string", Type::Text},
    {"timestamp", Type::Timestamp},
    {"timestamptz", Type::Timestamp},
    {"datetime", Type::Timestamp},
    {"date", Type::Timestamp},
    {"interval", Type::Interval},
    {"bpchar", Type::Text},
    {"timestamp_ltz", Type::Timestamp},
    {"nested", Type::Nested},
    {"json", Type::Nested},
};

/// The bits by which the parser tells the unit that follows an interval.
const std::map<std::int64_t, std::string_view> kUnits = {
    {1 << 1, "months"}, {1 << 2, "years"},    {1 << 3, "days"},
    {1 << 10, "hours"}, {1 << 11, "minutes"}, {1 << 12, "seconds"},
};

constexpr std::int64_t kFractionDigits = 9;

/// Empty if it is in a schema.
std::string_view parsedName(const Node& typeName) {
  const std::span<const Node> names = typeName.all("names");
  const bool isPlain = names.size() == 1 || (names.size() == 2 && names[0].string() == "pg_catalog");
  return isPlain ? std::string_view{names.back().string()} : "";
}

Expression intervalWithUnit(const Expression& value, const Node& typeName, Position position) {
  const std::span<const Node> modifiers = typeName.all("typmods");
  const auto unit = kUnits.find(modifiers[0]["ival"]["ival"].number);
  if (modifiers.size() > 1 || unit == kUnits.end()) {
    throw QueryError(typeName.last, "an interval takes a single unit and no precision; write INTERVAL '1 day 2 hours'");
  }
  const bool isText = value.kind == Expression::Kind::Literal && value.type == Type::Text && !value.literal.isNull();
  const std::string count = isText ? value.literal.as<std::string>() : "";
  if (count.empty() || count.find_first_not_of("+-.0123456789 ") != std::string::npos) {
    throw QueryError(value.position, "an interval with a unit needs a number in quotes, as in INTERVAL '10' SECOND");
  }
  return cast(literal(fmt::format("{} {}", count, unit->second), Type::Text, value.position), Type::Interval, position);
}

/// The numbers in brackets after a type's name, as in `DECIMAL(10, 2)`.
std::vector<std::int64_t> sizesOf(const Node& typeName, Type type) {
  const std::span<const Node> written = typeName.all("typmods");
  const std::size_t most = parsedName(typeName) == "numeric"               ? 2
                           : type == Type::Text || type == Type::Timestamp ? 1
                                                                           : 0;
  if (written.size() > most) throw QueryError(written[most].position, "this type takes no such length or precision");
  std::vector<std::int64_t> sizes;
  for (const Node& size : written) {
    sizes.push_back(size["ival"]["ival"].number);
    if (!size.has("ival") || sizes.back() < 0 || (type == Type::Timestamp && sizes.back() > kFractionDigits)) {
      throw QueryError(size.position, type == Type::Timestamp ? "a timestamp has from 0 to 9 digits after its seconds"
                                                              : "a length or a precision is a whole number");
    }
  }
  return sizes;
}

Expression cutToSize(Expression value, std::span<const std::int64_t> sizes, Position position) {
  const auto integer = [position](std::int64_t number) { return literal(number, Type::Integer, position); };
  if (value.type == Type::Text) return call("left", listOf(std::move(value), integer(sizes[0])), position);
  if (value.type == Type::Double) {
    return call("round", listOf(std::move(value), integer(sizes.size() > 1 ? sizes[1] : 0)), position);
  }
  std::int64_t stride = 1;
  for (std::int64_t digits = sizes[0]; digits < kFractionDigits; ++digits) stride *= 10;
  Expression epoch = call("to_timestamp", listOf(integer(0)), position);
  return call("date_bin", listOf(literal(stride, Type::Interval, position), std::move(value), std::move(epoch)),
              position);
}

Expression castOrNull(Expression value, Type type, Position position) {
  const bool isParsed = value.type == Type::Text && type != Type::Text && type != Type::Nested;
  if (!isParsed && !(value.type == Type::Double && type == Type::Integer))
    return cast(std::move(value), type, position);
  return call("try_cast", listOf(std::move(value), literal({}, type, position)), position);
}

}  // namespace

Type typeNamed(const Node& typeName, const Tokens& tokens) {
  const std::string_view written = tokens[tokens.indexAt(typeName.position)].text;
  const auto type = kTypes.find(parsedName(typeName));
  if (type == kTypes.end()) {
    const std::vector<std::string> usual = {"BOOLEAN", "BIGINT",  "INTEGER",   "DOUBLE",  "TEXT",
                                            "STRING",  "VARCHAR", "TIMESTAMP", "INTERVAL"};
    std::string hint = internal::suggestion(written, usual);
    if (hint.empty()) hint = "; use BOOLEAN, BIGINT, DOUBLE, TEXT, TIMESTAMP or INTERVAL";
    throw QueryError(typeName.position, fmt::format("unknown type {}{}", internal::quoted(written), hint));
  }
  static_cast<void>(sizesOf(typeName, type->second));
  return type->second;
}

Expression castTo(Expression value, const Node& typeName, const Tokens& tokens, Position position) {
  const std::string_view name = parsedName(typeName);
  if (name == "interval" && typeName.has("typmods")) return intervalWithUnit(value, typeName, position);
  if (name == "bpchar")
    throw QueryError(typeName.position, "CHAR would be padded with spaces; cast to TEXT or VARCHAR");
  const Type type = typeNamed(typeName, tokens);
  const bool isAttempt = tokens[tokens.indexAt(position)].is("try_cast");
  Expression result = isAttempt ? castOrNull(std::move(value), type, position) : cast(std::move(value), type, position);
  if (name == "date") return startOfDay(std::move(result), position);
  const std::vector<std::int64_t> sizes = sizesOf(typeName, type);
  return sizes.empty() ? std::move(result) : cutToSize(std::move(result), sizes, position);
}

Expression startOfDay(Expression time, Position position) {
  return call("date_trunc", listOf(literal("day", Type::Text, position), std::move(time)), position);
}

std::optional<std::int64_t> monthsIn(const Node& node) {
  const Node& typeName = node["type_name"];
  if (node.kind != "TypeCast" || parsedName(typeName) != "interval") return {};
  const std::string& text = node["arg"]["sval"].string();
  if (!typeName.has("typmods")) return parseMonths(text);
  const auto unit = kUnits.find(typeName["typmods"]["ival"]["ival"].number);
  return unit == kUnits.end() ? std::nullopt : parseMonths(fmt::format("{} {}", text, unit->second));
}

}  // namespace bora::sql::syntax
