// Exact comparisons and checked arithmetic, which numbers and times share.
#pragma once

#include <cmath>

#include "sql/expression/function.hpp"

namespace bora::sql {

/// The first double beyond the integers.
inline constexpr double kTwoTo63 = 0x1p63;

[[nodiscard]] inline std::weak_ordering compareReals(double left, double right) {
  if (left < right) return std::weak_ordering::less;
  if (left > right) return std::weak_ordering::greater;
  return std::isnan(left) <=> std::isnan(right);
}

/// Exact, where converting the integer would round it.
[[nodiscard]] inline std::weak_ordering compareMixed(std::int64_t left, double right) {
  if (std::isnan(right) || right >= kTwoTo63) return std::weak_ordering::less;
  if (right < -kTwoTo63) return std::weak_ordering::greater;
  const auto whole = static_cast<std::int64_t>(right);
  if (left != whole) return left <=> whole;
  return compareReals(static_cast<double>(whole), right);
}

/// Neither is null. The types are the same, or an integer and a double.
[[nodiscard]] inline bool areEqual(const Datum& left, Type leftType, const Datum& right, Type rightType) {
  if (leftType == rightType) return std::is_eq(compare(left, right, leftType));
  return std::is_eq(leftType == Type::Integer ? compareMixed(left.integer, right.real)
                                              : compareMixed(right.integer, left.real));
}

/// `type` is that of the result.
[[noreturn]] void overflow(const Call& call, Type type);

[[noreturn]] inline void divisionByZero(const Call& call) {
  call.fail("division by zero");
}

/// To the nearest, and halves away from zero.
[[nodiscard]] inline Datum rounded(const Call& call, long double value, Type type) {
  const long double whole = std::round(value);
  if (std::isnan(whole) || whole < -kTwoTo63 || whole >= kTwoTo63) overflow(call, type);
  return ofInteger(static_cast<std::int64_t>(whole));
}

/// The same, without the x87 unit or a call.
[[nodiscard]] inline Datum rounded(const Call& call, double value, Type type) {
  if (!(value >= -kTwoTo63 && value < kTwoTo63)) overflow(call, type);
  const auto whole = static_cast<std::int64_t>(value);
  const double rest = value - static_cast<double>(whole);
  return ofInteger(whole + (rest >= 0.5 ? 1 : 0) - (rest <= -0.5 ? 1 : 0));
}

template <Type Result>
Datum add(Call& call) {
  std::int64_t sum = 0;
  if (__builtin_add_overflow(call.integer(0), call.integer(1), &sum)) overflow(call, Result);
  return ofInteger(sum);
}

template <Type Result>
Datum subtract(Call& call) {
  std::int64_t difference = 0;
  if (__builtin_sub_overflow(call.integer(0), call.integer(1), &difference)) overflow(call, Result);
  return ofInteger(difference);
}

template <Type Result>
Datum multiply(Call& call) {
  std::int64_t product = 0;
  if (__builtin_mul_overflow(call.integer(0), call.integer(1), &product)) overflow(call, Result);
  return ofInteger(product);
}

template <Type Result>
Datum negate(Call& call) {
  if (call.integer(0) == INT64_MIN) overflow(call, Result);
  return ofInteger(-call.integer(0));
}

template <Type Result>
Datum divide(Call& call) {
  if (call.integer(1) == 0) divisionByZero(call);
  return call.integer(1) == -1 ? negate<Result>(call) : ofInteger(call.integer(0) / call.integer(1));
}

inline Datum unchanged(Call& call) {
  return call[0];
}

}  // namespace bora::sql
