// Conversions between types.
#include <charconv>

#include <fmt/core.h>

#include "connectors/formats/time_reader.hpp"
#include "sql/expression/arithmetic.hpp"
#include "sql/expression/time_text.hpp"
#include "topology-api/text.hpp"

namespace bora::sql {
namespace {

using enum Type;
using internal::BadValue;

Datum toText(Call& call) {
  std::string& text = call.buffer();
  appendText(text, call[0], call.type(0));
  return ofText(text);
}

// Stricter than a file's columns, where a sample shows whether the comma of 1,234 parts thousands or decimals.
template <class Number>
Number parseNumber(std::string_view text, std::string_view kind) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc::invalid_argument || end != text.data() + text.size()) {
    throw BadValue{fmt::format("is not {}", kind)};
  }
  if (error != std::errc{}) throw BadValue{fmt::format("is out of range for {}", kind)};
  return number;
}

bool parseBoolean(std::string_view text) {
  const auto isText = [&](std::string_view word) { return internal::equalsIgnoringCase(text, word); };
  if (std::ranges::any_of(std::array{"true", "t", "yes", "y", "on", "1"}, isText)) return true;
  if (std::ranges::any_of(std::array{"false", "f", "no", "n", "off", "0"}, isText)) return false;
  throw BadValue{"is not a boolean, such as 'true' or 'false'"};
}

template <Type To>
Datum parse(std::string_view text) {
  if constexpr (To == Boolean) return ofBoolean(parseBoolean(text));
  if constexpr (To == Integer) return ofInteger(parseNumber<std::int64_t>(text, "an integer"));
  if constexpr (To == Double) return ofReal(parseNumber<double>(text, "a double"));
  if constexpr (To == Timestamp) return ofInteger(parseTimestamp(text));
  if constexpr (To == Interval) return ofInteger(parseInterval(text));
}

template <Type To>
Datum fromTextOrNull(Call& call) try {
  return call[0].isNull ? Datum{} : parse<To>(internal::trimmed(call.text(0)));
} catch (const BadValue&) {
  return {};
}

template <Type To>
Datum fromText(Call& call) try {
  return parse<To>(internal::trimmed(call.text(0)));
} catch (const BadValue& problem) {
  call.fail(fmt::format("{} {}", internal::quoted(call.text(0)), problem.what()));
}

constexpr auto kCasts = std::to_array<Function>({
    {"cast", {Integer}, Double, [](Call& call) { return ofReal(static_cast<double>(call.integer(0))); }},
    {"cast", {Double}, Integer, [](Call& call) { return rounded(call, call.real(0), Integer); }, risky},
    {"cast", {Boolean}, Integer, unchanged},
    {"cast", {Integer}, Boolean, [](Call& call) { return ofBoolean(call.integer(0) != 0); }},
    {"cast", {Text}, Boolean, fromText<Boolean>, risky},
    {"cast", {Text}, Integer, fromText<Integer>, risky},
    {"cast", {Text}, Double, fromText<Double>, risky},
    {"cast", {Text}, Timestamp, fromText<Timestamp>, risky},
    {"cast", {Text}, Interval, fromText<Interval>, risky},
    {"cast", {Boolean}, Text, toText},
    {"cast", {Integer}, Text, toText},
    {"cast", {Double}, Text, toText},
    {"cast", {Timestamp}, Text, toText},
    {"cast", {Interval}, Text, toText},
    {"cast", {Nested}, Text, toText},
});

Datum roundedOrNull(Call& call) {
  const bool fits = !call[0].isNull && call.real(0) >= -kTwoTo63 && call.real(0) < kTwoTo63;
  return fits ? rounded(call, call.real(0), Integer) : Datum{};
}

/// Its second argument is a null of the type that is wanted.
constexpr Function attempt(Type from, Type to, Kernel kernel) {
  return {
      .name = "try_cast", .parameters = {from, to}, .result = to, .kernel = kernel, .form = Function::Form::Lenient};
}

constexpr std::array kAttempts{
    attempt(Double, Integer, roundedOrNull),
    attempt(Text, Boolean, fromTextOrNull<Boolean>),
    attempt(Text, Integer, fromTextOrNull<Integer>),
    attempt(Text, Double, fromTextOrNull<Double>),
    attempt(Text, Timestamp, fromTextOrNull<Timestamp>),
    attempt(Text, Interval, fromTextOrNull<Interval>),
};

}  // namespace

std::span<const Function> tryCastFunctions() {
  return kAttempts;
}

std::span<const Function> castFunctions() {
  return kCasts;
}

}  // namespace bora::sql
