// Numbers with units, as users type them on a command line or in a file.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>

namespace bora::internal {

struct Quantity {
  double number = 0;
  std::string_view unit;

  /// Nothing unless the text starts with a finite number. Spaces may come before the unit.
  static std::optional<Quantity> of(std::string_view text) {
    double number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (error != std::errc{} || !std::isfinite(number)) return std::nullopt;
    return Quantity{number, {std::find_if(end, text.end(), [](char c) { return c != ' '; }), text.end()}};
  }

  /// "0.02" or "2%".
  [[nodiscard]] std::optional<double> fraction() const {
    if (unit != "%") return unit.empty() ? std::optional{number} : std::nullopt;
    // Dividing would round a second time, and 99.9% would not be 0.999. Any double's digits fit.
    std::array<char, 400> digits{};
    char* const end = std::to_chars(digits.begin(), digits.end(), number, std::chars_format::fixed).ptr;
    return of(std::string{digits.begin(), end} + "e-2").value_or(Quantity{}).number;
  }

  /// Nothing unless it is from 1 to 2^53, as a whole number or in KiB, MiB or GiB.
  [[nodiscard]] std::optional<std::uint64_t> bytes() const {
    constexpr std::array<std::pair<std::string_view, double>, 4> kUnits{
        {{"", 1}, {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}}};
    for (const auto& [name, size] : kUnits) {
      const double count = number * size;
      if (name != unit || count < 1 || count > 0x1p53 || (unit.empty() && count != std::floor(count))) continue;
      return static_cast<std::uint64_t>(count);
    }
    return std::nullopt;
  }

  /// Nothing for another unit than us, ms, s, min or h, or beyond `longest` in either direction.
  [[nodiscard]] std::optional<std::chrono::nanoseconds> time(std::chrono::nanoseconds longest) const {
    using namespace std::chrono_literals;
    constexpr std::array<std::pair<std::string_view, std::chrono::nanoseconds>, 5> kUnits{
        {{"h", 1h}, {"min", 1min}, {"s", 1s}, {"ms", 1ms}, {"us", 1us}}};
    for (const auto& [name, length] : kUnits) {
      if (name == unit && std::abs(number) * length <= longest) {
        return std::chrono::round<std::chrono::nanoseconds>(number * length);
      }
    }
    return std::nullopt;
  }
};

}  // namespace bora::internal
