#include "sql/syntax/type_names.hpp"

#include <map>

#include <fmt/core.h>

#include "topology-api/text.hpp"

namespace bora::sql::syntax {
namespace {

/// The parser has already turned the standard's names into PostgreSQL's: `BIGINT` into "int8", for one.
const std::map<std::string_view, Type> kTypes = {
    {"bool", Type::Boolean},       {"tinyint", Type::Integer},     {"int2", Type::Integer},
    {"int4", Type::Integer},       {"int8", Type::Integer},        {"long", Type::Integer},
    {"float4", Type::Double},      {"float8", Type::Double},       {"double", Type::Double},
    {"numeric", Type::Double},     {"text", Type::Text},           {"varchar", Type::Text},
    {"string", Type::Text},        {"timestamp", Type::Timestamp}, {"timestamptz", Type::Timestamp},
    {"datetime", Type::Timestamp}, {"date", Type::Timestamp},      {"interval", Type::Interval},
    {"nested", Type::Nested},      {"json", Type::Nested},
};

/// The bits by which the parser tells the unit that follows an interval.
const std::map<std::int64_t, std::string_view> kUnits = {
    {1 << 1, "months"}, {1 << 2, "years"},    {1 << 3, "days"},
    {1 << 10, "hours"}, {1 << 11, "minutes"}, {1 << 12, "seconds"},
};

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

}  // namespace

Type typeNamed(const Node& typeName, const Tokens& tokens) {
  const std::string_view written = tokens[tokens.indexAt(typeName.position)].text;
  const auto type = kTypes.find(parsedName(typeName));
  if (type == kTypes.end()) {
    const std::vector<std::string> usual = {"BOOLEAN", "BIGINT",  "INTEGER",   "DOUBLE",  "TEXT",
                                            "STRING",  "VARCHAR", "TIMESTAMP", "INTERVAL"};
    std::string hint = nearSuggestion(written, usual);
    if (hint.empty()) hint = "; use BOOLEAN, BIGINT, DOUBLE, TEXT, TIMESTAMP or INTERVAL";
    throw QueryError(typeName.position, fmt::format("unknown type {}{}", internal::quoted(written), hint));
  }
  if (typeName.has("typmods")) {
    throw QueryError(typeName.position, fmt::format("write {} alone: values are not cut to a length or a precision",
                                                    internal::quoted(written)));
  }
  return type->second;
}

Expression castTo(Expression value, const Node& typeName, const Tokens& tokens, Position position) {
  const std::string_view name = parsedName(typeName);
  if (name == "interval" && typeName.has("typmods")) return intervalWithUnit(value, typeName, position);
  Expression result = cast(std::move(value), typeNamed(typeName, tokens), position);
  if (name != "date") return result;
  return call("date_trunc", listOf(literal("day", Type::Text, position), std::move(result)), position);
}

}  // namespace bora::sql::syntax
