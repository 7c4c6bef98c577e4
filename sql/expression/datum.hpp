// SQL's types, and their values while a row is worked on.
#pragma once

#include <span>

#include <bora/tuple.hpp>

namespace bora::sql {

enum class Type : std::uint8_t {
  /// Of a bare NULL, which fits anywhere.
  Null,
  Boolean,
  /// 64 bits.
  Integer,
  Double,
  Text,
  /// Nanoseconds from the epoch, in UTC.
  Timestamp,
  /// Nanoseconds. A tuple carries it as an integer.
  Interval,
  /// An encoded list or map, which can be passed on and printed.
  Nested,
};

/// As a query would write it.
[[nodiscard]] std::string_view nameOf(Type type);

/// A value, whose type is known from the plan. It owns nothing.
struct Datum {
  bool isNull = true;
  /// Of a boolean, an integer, a timestamp or an interval.
  std::int64_t integer = 0;
  double real = 0;
  /// Of text, or the encoding of what is nested.
  std::string_view text{};
};

/// A copy by members. The compiler's own takes wide loads, which stall behind the narrow stores that have just made it.
[[nodiscard]] inline Datum copyOfFresh(const Datum& datum) {
  return {datum.isNull, datum.integer, datum.real, {datum.text.data(), datum.text.size()}};
}

using Row = std::span<const Datum>;

/// Text is a view of the decoder's bytes. An integer is taken for a double. Throws `ValueError`.
[[nodiscard]] Datum decode(Decoder& in, Type type);
/// Equal values have equal encodings, so these serve as keys.
void encode(Encoder& out, const Datum& datum, Type type);
/// Neither may be null. Text goes by its bytes. NaN equals itself, and is above every other number.
[[nodiscard]] std::weak_ordering compare(const Datum& left, const Datum& right, Type type);
/// As a cast to text writes it. It may not be null.
void appendText(std::string& out, const Datum& datum, Type type);

}  // namespace bora::sql
