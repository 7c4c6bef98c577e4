#include "connectors/digits.hpp"

#include <array>
#include <bit>
#include <chrono>
#include <cmath>
#include <cstring>

#include <fmt/core.h>

namespace bora::internal {
namespace {

static_assert(std::endian::native == std::endian::little);
__extension__ using Wide = unsigned __int128;

constexpr std::uint64_t kTenTo8 = 100'000'000;
constexpr std::uint64_t kTenTo16 = kTenTo8 * kTenTo8;

constexpr auto kPowersOfFive = [] {
  std::array<std::uint64_t, 21> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = 5 * powers[i - 1];
  return powers;
}();

constexpr auto kFourDigits = [] {
  std::array<std::uint32_t, 10'000> digits{};
  for (std::uint32_t n = 1; n < digits.size(); ++n) digits[n] = digits[n / 10] >> 8U | (n % 10) << 24U;
  return digits;
}();

/// The digits of a number below 10^8, one in each byte and the first in the lowest.
std::uint64_t eightDigits(std::uint64_t number) {
  const auto narrow = static_cast<std::uint32_t>(number);  // which is divided faster
  return kFourDigits[narrow / 10'000] | std::uint64_t{kFourDigits[narrow % 10'000]} << 32U;
}

/// Stores all eight, and keeps `count`.
char* put(char* out, std::uint64_t digits, int count = 8) {
  digits |= 0x3030'3030'3030'3030;
  std::memcpy(out, &digits, sizeof digits);
  return out + count;
}

char* putLast(char* out, std::uint64_t digits, int count) {
  return put(out, digits >> (8 * (8 - count)), count);
}

char* writeBelowTenTo8(char* out, std::uint64_t number) {
  const std::uint64_t digits = eightDigits(number);
  return putLast(out, digits, 8 - (std::countr_zero(digits | std::uint64_t{1} << 56U) / 8));
}

char* writeUnsigned(char* out, std::uint64_t number) {
  if (number < kTenTo8) return writeBelowTenTo8(out, number);
  if (number < kTenTo16) {
    out = writeBelowTenTo8(out, number / kTenTo8);
  } else {
    out = put(writeBelowTenTo8(out, number / kTenTo16), eightDigits(number / kTenTo8 % kTenTo8));
  }
  return put(out, eightDigits(number % kTenTo8));
}

/// Sixteen decimal places, but for the zeros at their end.
char* writePlaces(char* out, std::uint64_t places) {
  const std::uint64_t first = eightDigits(places / kTenTo8);
  const std::uint64_t second = eightDigits(places % kTenTo8);
  put(put(out, first), second);
  const int zeroBits = std::countl_zero(second) + (second == 0 ? std::countl_zero(first) : 0);
  return out + 16 - (zeroBits / 8);
}

/// `digits` over ten to the `places`.
struct Decimal {
  std::uint64_t digits;
  int places;
};

/// For a number from 10^-4 up that is not whole. In that range, 128 bits hold all that follows exactly.
///
/// It takes so many places that the numbers which round to `value` span from one to ten units of the last. If one of
/// them is a multiple of ten, it is the only one, and the shortest. Otherwise the nearest unit is.
Decimal shortestDecimal(double value) {
  constexpr std::uint64_t kHiddenBit = std::uint64_t{1} << 52U;
  const auto bits = std::bit_cast<std::uint64_t>(value);
  const std::uint64_t significand = (bits % kHiddenBit) | kHiddenBit;
  const int binaryPlaces = 1075 - static_cast<int>(bits / kHiddenBit);
  const int places = ((binaryPlaces * 1233) >> 12) + 1;  // 1233 / 4096 is log10(2)

  // These two are in units of the last place, times two to the `shift`.
  const int shift = binaryPlaces - places + 1;
  const std::uint64_t halfGap = kPowersOfFive[static_cast<std::size_t>(places)];
  const Wide scaled = Wide{2 * significand} * halfGap;
  const auto units = [shift](Wide number) { return static_cast<std::uint64_t>(number >> (shift & 63)); };

  const std::uint64_t tens = units(scaled + halfGap) / 10 * 10;
  const std::uint64_t halfToEven = (std::uint64_t{1} << (shift - 1)) - 1 + (units(scaled) & 1U);
  return {tens > units(scaled - halfGap) ? tens : units(scaled + halfToEven), places};
}

std::uint64_t tenTo(int exponent) {
  return kPowersOfFive[static_cast<std::size_t>(exponent)] << exponent;
}

char* writeField(char* out, std::int64_t number, int width, char separator) {
  out = putLast(out, eightDigits(static_cast<std::uint64_t>(number)), width);
  *out = separator;
  return out + 1;
}

}  // namespace

char* writeInteger(char* out, std::int64_t value) {
  const auto bits = static_cast<std::uint64_t>(value);
  *out = '-';
  return value < 0 ? writeUnsigned(out + 1, -bits) : writeUnsigned(out, bits);
}

char* writeReal(char* out, double value) {
  const double magnitude = std::abs(value);
  if (magnitude >= 0x1p53 || (magnitude < 1e-4 && magnitude != 0)) return fmt::format_to(out, "{}", value);
  *out = '-';
  const auto whole = static_cast<std::int64_t>(magnitude);
  out = writeUnsigned(out + (std::signbit(value) ? 1 : 0), static_cast<std::uint64_t>(whole));
  if (static_cast<double>(whole) == magnitude) return out;

  *out++ = '.';
  const auto [digits, places] = shortestDecimal(magnitude);
  if (places > 16) return writePlaces(putLast(out, eightDigits(digits / kTenTo16), places - 16), digits % kTenTo16);
  return writePlaces(out, (digits - (static_cast<std::uint64_t>(whole) * tenTo(places))) * tenTo(16 - places));
}

char* writeTime(char* out, std::int64_t nanosFromEpoch) {
  using namespace std::chrono;
  constexpr std::int64_t kNanosPerDay = nanoseconds{days{1}}.count();
  // Not by subtracting the day's start, which for the earliest times is out of range.
  const std::int64_t rest = nanosFromEpoch % kNanosPerDay;
  const year_month_day date{sys_days{days{(nanosFromEpoch / kNanosPerDay) - (rest < 0 ? 1 : 0)}}};
  const hh_mm_ss clock{nanoseconds{rest < 0 ? rest + kNanosPerDay : rest}};
  out = writeField(out, static_cast<int>(date.year()), 4, '-');
  out = writeField(out, static_cast<unsigned>(date.month()), 2, '-');
  out = writeField(out, static_cast<unsigned>(date.day()), 2, 'T');
  out = writeField(out, clock.hours().count(), 2, ':');
  out = writeField(out, clock.minutes().count(), 2, ':');
  out = writeField(out, clock.seconds().count(), 2, '.');
  const auto nanos = static_cast<std::uint64_t>(clock.subseconds().count());
  out = nanos == 0 ? out - 1 : writePlaces(out, nanos * tenTo(7));
  *out = 'Z';
  return out + 1;
}

}  // namespace bora::internal
