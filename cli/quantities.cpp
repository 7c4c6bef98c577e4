#include "cli/quantities.hpp"

#include <cmath>

#include <fmt/core.h>

#include "cli/verb.hpp"
#include "topology-api/quantity.hpp"
#include "topology-api/text.hpp"

namespace bora::cli {
namespace {

using namespace std::chrono_literals;
using internal::Quantity;
using internal::quoted;

constexpr std::chrono::hours kLongestTime{24 * 365};

/// Zero unless the text starts with a finite number above that.
Quantity positive(std::string_view text) {
  const std::optional<Quantity> quantity = Quantity::of(text);
  return quantity && quantity->number > 0 ? *quantity : Quantity{};
}

}  // namespace

double parseShare(std::string_view taker, std::string_view text) {
  const Quantity given = positive(text);
  if (const auto& [number, unit] = given; unit.empty() && number >= 1 && number < 100) {
    throw UsageError{fmt::format("{} {} is ambiguous; write {:g}% or {:g}", taker, text, number, number / 100)};
  }
  if (const double share = given.fraction().value_or(0); share > 0 && share < 1) return share;
  throw UsageError{fmt::format("{} takes a share above 0% and below 100%, or none, not {}", taker, quoted(text))};
}

std::chrono::nanoseconds parseTime(std::string_view taker, std::string_view text) {
  const Quantity given = positive(text);
  if (given.unit.empty() && given.number > 0) {
    throw UsageError{fmt::format("{0} {1} is ambiguous; give a unit, as in {1}ms or {1}s", taker, text)};
  }
  if (const auto time = given.time(kLongestTime); time && *time >= 1us) return *time;
  throw UsageError{
      fmt::format("{} takes a time of up to a year in us, ms, s, min or h, or none, not {}", taker, quoted(text))};
}

double parseCores(std::string_view taker, std::string_view text) {
  if (const double cores = positive(text).fraction().value_or(0); cores > 0) return cores;
  throw UsageError{fmt::format("{} takes cores above 0, as in 0.5 or 50%, or none, not {}", taker, quoted(text))};
}

std::string shareText(double share) {
  return std::isfinite(share) ? fmt::format("{:.4g}%", share * 100) : "unbounded";
}

std::string timeText(std::chrono::nanoseconds time) {
  const std::chrono::duration<double> seconds = time;
  return time >= 1s ? fmt::format("{:.4g} s", seconds.count()) : fmt::format("{:.4g} ms", seconds.count() * 1e3);
}

std::string ageText(double span) {
  const auto seconds = static_cast<std::int64_t>(span > 0 ? std::min(span, 1e18) : 0);
  if (seconds < 60) return fmt::format("{}s", seconds);
  if (seconds < 3'600) return fmt::format("{}m {:02}s", seconds / 60, seconds % 60);
  if (seconds < 86'400) return fmt::format("{}h {:02}m", seconds / 3'600, seconds / 60 % 60);
  return fmt::format("{}d {:02}h", seconds / 86'400, seconds / 3'600 % 24);
}

std::string coresText(double cores) {
  return fmt::format("{:.3g} core{}", cores, cores == 1 ? "" : "s");
}

}  // namespace bora::cli
