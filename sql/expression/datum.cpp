#include "sql/expression/datum.hpp"

#include <limits>

#include <fmt/core.h>

#include "sql/expression/arithmetic.hpp"
#include "sql/expression/time_text.hpp"

namespace bora::sql {
namespace {

/// There is one zero and one NaN.
double canonical(double value) {
  return std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : value + 0.0;
}

void appendReal(std::string& out, double value) {
  if (std::isnan(value)) {
    out += "NaN";
  } else if (std::isinf(value)) {
    out += value < 0 ? "-Infinity" : "Infinity";
  } else {
    fmt::format_to(std::back_inserter(out), "{}", canonical(value));
  }
}

}  // namespace

std::string_view nameOf(Type type) {
  constexpr std::array<std::string_view, 8> kNames{"null", "boolean",   "integer",  "double",
                                                   "text", "timestamp", "interval", "nested"};
  return kNames.at(static_cast<std::size_t>(type));
}

Datum decode(Decoder& in, Type type) {
  if (in.readNull()) return {};
  switch (type) {
    case Type::Boolean:
      return ofBoolean(in.readBool());
    case Type::Integer:
    case Type::Interval:
      return ofInteger(in.readInt());
    case Type::Double:
      return ofReal(in.readDouble());
    case Type::Text:
      return ofText(in.readString());
    case Type::Timestamp:
      return ofInteger(in.readTime().time_since_epoch().count());
    case Type::Nested:
      return ofText(in.readEncoded());
    case Type::Null:
      break;
  }
  in.reject("has a value, but its column holds only nulls");
}

void encode(Encoder& out, const Datum& datum, Type type) {
  switch (datum.isNull ? Type::Null : type) {
    case Type::Null:
      return out.writeNull();
    case Type::Boolean:
      return out.writeBool(datum.integer != 0);
    case Type::Integer:
    case Type::Interval:
      return out.writeInt(datum.integer);
    case Type::Double:
      return out.writeDouble(canonical(datum.real));
    case Type::Text:
      return out.writeString(datum.text);
    case Type::Timestamp:
      return out.writeTime(Time{std::chrono::nanoseconds{datum.integer}});
    case Type::Nested:
      return out.writeEncoded(datum.text);
  }
}

std::weak_ordering compare(const Datum& left, const Datum& right, Type type) {
  if (type == Type::Double) return compareReals(left.real, right.real);
  if (type == Type::Text || type == Type::Nested) return left.text <=> right.text;
  return left.integer <=> right.integer;
}

void appendText(std::string& out, const Datum& datum, Type type) {
  switch (type) {
    case Type::Null:
      break;
    case Type::Boolean:
      out += datum.integer != 0 ? "true" : "false";
      break;
    case Type::Integer:
      fmt::format_to(std::back_inserter(out), "{}", datum.integer);
      break;
    case Type::Double:
      return appendReal(out, datum.real);
    case Type::Text:
      out += datum.text;
      break;
    case Type::Timestamp:
      return appendTimestamp(out, datum.integer);
    case Type::Interval:
      return appendInterval(out, datum.integer);
    case Type::Nested:
      return Encoded{datum.text}.appendJson(out);
  }
}

}  // namespace bora::sql
