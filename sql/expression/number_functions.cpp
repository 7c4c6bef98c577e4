// Arithmetic, rounding and the other functions of numbers.
#include <charconv>
#include <numbers>

#include "sql/expression/arithmetic.hpp"

namespace bora::sql {
namespace {

using enum Type;
__extension__ using Wide = __int128;

/// Infinity may come from the input, but never from finite numbers.
Datum checked(const Call& call, double result) {
  if (std::isinf(result) && std::isfinite(call.real(0)) && std::isfinite(call.real(call.size() - 1))) [[unlikely]] {
    overflow(call, Double);
  }
  return ofReal(result);
}

/// As `std::round`, which is a call into the library. With a full half, the double just below 0.5 would be rounded up.
Datum roundReal(Call& call) {
  constexpr double kAlmostHalf = 0x1.fffffffffffffp-2;
  const double magnitude = std::abs(call.real(0));
  if (std::isnan(magnitude) || magnitude >= 0x1p52) return call[0];
  return ofReal(std::copysign(static_cast<double>(static_cast<std::int64_t>(magnitude + kAlmostHalf)), call.real(0)));
}

double divisorOf(const Call& call) {
  if (call.real(1) == 0) divisionByZero(call);
  return call.real(1);
}

Datum integerRemainder(Call& call) {
  if (call.integer(1) == 0) divisionByZero(call);
  return ofInteger(call.integer(1) == -1 ? 0 : call.integer(0) % call.integer(1));
}

bool unlessByPositiveConstant(const Expression& call) {
  const Datum divisor = constantOf(call.arguments[1]);
  return divisor.isNull || (call.type == Integer ? divisor.integer < 1 : divisor.real < 1);
}

Datum power(Call& call) {
  const double base = call.real(0);
  const double exponent = call.real(1);
  if (base == 0 && exponent < 0) call.fail("zero has no negative power");
  if (base < 0 && std::floor(exponent) < exponent) call.fail("a negative number has no fractional power");
  return checked(call, std::pow(base, exponent));
}

Datum squareRoot(Call& call) {
  if (call.real(0) < 0) call.fail("a negative number has no square root");
  return ofReal(std::sqrt(call.real(0)));
}

double positive(const Call& call, std::size_t index) {
  if (call.real(index) <= 0) call.fail("only a positive number has a logarithm");
  return call.real(index);
}

// The wider type makes the quotient exact for whole powers, such as 1000 to the base 10.
Datum logarithmToBase(Call& call) {
  const long double base = positive(call, 0);
  if (base == 1) call.fail("there is no logarithm to the base 1");
  return ofReal(static_cast<double>(std::log(static_cast<long double>(positive(call, 1))) / std::log(base)));
}

double withinOne(const Call& call) {
  if (std::abs(call.real(0)) > 1) call.fail("a sine or cosine is from -1 to 1");
  return call.real(0);
}

double angle(const Call& call) {
  if (std::isinf(call.real(0))) call.fail("an angle must be finite");
  return call.real(0);
}

enum class Rounding : std::uint8_t { Nearest, TowardZero };

/// Drops the last `count` decimal digits.
Wide withoutDigits(Wide value, std::int64_t count, Rounding rounding) {
  Wide unit = 1;
  for (count = std::min<std::int64_t>(count, 20); count > 0; --count) unit *= 10;
  const Wide half = rounding == Rounding::Nearest ? unit / 2 : 0;
  return (value + (value < 0 ? -half : half)) / unit;
}

/// Beyond this, more places or fewer make no difference.
std::int64_t placesOf(const Call& call) {
  return std::clamp<std::int64_t>(call.integer(1), -400, 400);
}

template <Rounding How>
Datum integerToPlaces(Call& call) {
  Wide value = withoutDigits(call.integer(0), -placesOf(call), How);
  for (std::int64_t place = placesOf(call); place < 0; ++place) value *= 10;
  if (value < INT64_MIN || value > INT64_MAX) overflow(call, Integer);
  return ofInteger(static_cast<std::int64_t>(value));
}

/// `digits` times ten to the `exponent`.
struct Decimal {
  std::int64_t digits = 0;
  std::int64_t exponent = 0;
};

Decimal shortestDecimal(double magnitude) {
  std::array<char, 32> text{};
  const char* const end = std::to_chars(text.begin(), text.end(), magnitude, std::chars_format::scientific).ptr;
  Decimal decimal;
  std::int64_t count = 0;
  const char* next = text.data();
  for (; *next != 'e'; ++next) {
    if (*next == '.') continue;
    decimal.digits = (decimal.digits * 10) + (*next - '0');
    ++count;
  }
  std::from_chars(next + (next[1] == '+' ? 2 : 1), end, decimal.exponent);
  decimal.exponent -= count - 1;
  return decimal;
}

// Rounds the digits that the number is printed with, so 2.675 gives 2.68 although its double is a little less.
template <Rounding How>
Datum realToPlaces(Call& call) {
  if (!std::isfinite(call.real(0))) return call[0];
  const Decimal decimal = shortestDecimal(std::abs(call.real(0)));
  const std::int64_t exponent = -placesOf(call);
  if (exponent <= decimal.exponent) return call[0];
  const auto digits = static_cast<std::int64_t>(withoutDigits(decimal.digits, exponent - decimal.exponent, How));

  std::array<char, 32> text{};
  char* end = std::to_chars(text.begin(), text.begin() + 20, digits).ptr;
  *end++ = 'e';
  end = std::to_chars(end, text.end(), exponent).ptr;
  double magnitude = 0;
  if (std::from_chars(text.data(), end, magnitude).ec != std::errc{}) overflow(call, Double);
  return ofReal(std::copysign(magnitude, call.real(0)));
}

Datum signOfReal(Call& call) {
  const double value = call.real(0);
  return ofReal(value == 0 || std::isnan(value) ? value : std::copysign(1.0, value));
}

constexpr double kDegree = std::numbers::pi / 180;

constexpr auto kNumberFunctions = std::to_array<Function>({
    {"+", {Integer, Integer}, Integer, add<Integer>, risky},
    {"-", {Integer, Integer}, Integer, subtract<Integer>, risky},
    {"*", {Integer, Integer}, Integer, multiply<Integer>, risky},
    {"/", {Integer, Integer}, Integer, divide<Integer>, unlessByPositiveConstant},
    {"%", {Integer, Integer}, Integer, integerRemainder, unlessByPositiveConstant},
    {"+", {Integer}, Integer, unchanged},
    {"-", {Integer}, Integer, negate<Integer>, risky},
    {"abs",
     {Integer},
     Integer,
     [](Call& call) { return call.integer(0) < 0 ? negate<Integer>(call) : call[0]; },
     risky},
    {"sign",
     {Integer},
     Integer,
     [](Call& call) { return ofInteger(std::clamp<std::int64_t>(call.integer(0), -1, 1)); }},
    {"floor", {Integer}, Integer, unchanged},
    {"ceil", {Integer}, Integer, unchanged},
    {"round", {Integer}, Integer, unchanged},
    {"trunc", {Integer}, Integer, unchanged},
    {"round", {Integer, Integer}, Integer, integerToPlaces<Rounding::Nearest>, risky},
    {"trunc", {Integer, Integer}, Integer, integerToPlaces<Rounding::TowardZero>},

    {"+", {Double, Double}, Double, [](Call& call) { return checked(call, call.real(0) + call.real(1)); }, risky},
    {"-", {Double, Double}, Double, [](Call& call) { return checked(call, call.real(0) - call.real(1)); }, risky},
    {"*", {Double, Double}, Double, [](Call& call) { return checked(call, call.real(0) * call.real(1)); }, risky},
    {"/",
     {Double, Double},
     Double,
     [](Call& call) { return checked(call, call.real(0) / divisorOf(call)); },
     unlessByPositiveConstant},
    {"%",
     {Double, Double},
     Double,
     [](Call& call) { return ofReal(std::fmod(call.real(0), divisorOf(call))); },
     unlessByPositiveConstant},
    {"^", {Double, Double}, Double, power, risky},
    {"+", {Double}, Double, unchanged},
    {"-", {Double}, Double, [](Call& call) { return ofReal(-call.real(0)); }},
    {"abs", {Double}, Double, [](Call& call) { return ofReal(std::abs(call.real(0))); }},
    {"sign", {Double}, Double, signOfReal},
    {"floor", {Double}, Double, [](Call& call) { return ofReal(std::floor(call.real(0))); }},
    {"ceil", {Double}, Double, [](Call& call) { return ofReal(std::ceil(call.real(0))); }},
    {"round", {Double}, Double, roundReal},
    {"trunc", {Double}, Double, [](Call& call) { return ofReal(std::trunc(call.real(0))); }},
    {"round", {Double, Integer}, Double, realToPlaces<Rounding::Nearest>, risky},
    {"trunc", {Double, Integer}, Double, realToPlaces<Rounding::TowardZero>},

    {"sqrt", {Double}, Double, squareRoot, risky},
    {"cbrt", {Double}, Double, [](Call& call) { return ofReal(static_cast<double>(cbrtl(call.real(0)))); }},
    {"exp", {Double}, Double, [](Call& call) { return checked(call, std::exp(call.real(0))); }, risky},
    {"ln", {Double}, Double, [](Call& call) { return ofReal(std::log(positive(call, 0))); }, risky},
    {"log", {Double}, Double, [](Call& call) { return ofReal(std::log10(positive(call, 0))); }, risky},
    {"log2", {Double}, Double, [](Call& call) { return ofReal(std::log2(positive(call, 0))); }, risky},
    {"log10", {Double}, Double, [](Call& call) { return ofReal(std::log10(positive(call, 0))); }, risky},
    {"log", {Double, Double}, Double, logarithmToBase, risky},

    {"pi", {}, Double, [](Call&) { return ofReal(std::numbers::pi); }},
    {"degrees", {Double}, Double, [](Call& call) { return checked(call, call.real(0) / kDegree); }, risky},
    {"radians", {Double}, Double, [](Call& call) { return ofReal(call.real(0) * kDegree); }},
    {"sin", {Double}, Double, [](Call& call) { return ofReal(std::sin(angle(call))); }, risky},
    {"cos", {Double}, Double, [](Call& call) { return ofReal(std::cos(angle(call))); }, risky},
    {"tan", {Double}, Double, [](Call& call) { return ofReal(std::tan(angle(call))); }, risky},
    {"asin", {Double}, Double, [](Call& call) { return ofReal(std::asin(withinOne(call))); }, risky},
    {"acos", {Double}, Double, [](Call& call) { return ofReal(std::acos(withinOne(call))); }, risky},
    {"atan", {Double}, Double, [](Call& call) { return ofReal(std::atan(call.real(0))); }},
    // Adding zero takes the sign off a zero, as encoding it would.
    {"atan2",
     {Double, Double},
     Double,
     [](Call& call) { return ofReal(std::atan2(call.real(0) + 0.0, call.real(1) + 0.0)); }},
});

}  // namespace

std::span<const Function> numberFunctions() {
  return kNumberFunctions;
}

}  // namespace bora::sql
