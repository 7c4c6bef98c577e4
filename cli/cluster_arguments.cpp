#include "cli/cluster_arguments.hpp"

#include <charconv>

#include <fmt/core.h>

#include "coordination/records.hpp"
#include "topology-api/text.hpp"

namespace bora::cli {
namespace {

constexpr double kMaxDrainSeconds = 86'400;

template <class Number>
std::optional<Number> parseWithin(std::string_view text, Number min, Number max) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error == std::errc{} && end == text.end() && number >= min && number <= max) return number;
  return std::nullopt;
}

}  // namespace

std::optional<std::filesystem::path> configFile(const Arguments& arguments) {
  if (!arguments.has(kConfigFileOption.name)) return std::nullopt;
  return arguments.values(kConfigFileOption.name).front();
}

std::string checkedTopologyName(const std::string& name) {
  try {
    internal::checkTopologyName(name);
  } catch (const Error& error) {
    throw UsageError{error.what()};
  }
  return name;
}

int parseCount(std::string_view taker, std::string_view text, int max) {
  if (const std::optional<int> count = parseWithin(text, 1, max)) return *count;
  throw UsageError{fmt::format("{} takes a whole number from 1 to {}, not {}", taker, max, internal::quoted(text))};
}

std::optional<std::chrono::milliseconds> longestDrain(const Arguments& arguments) {
  if (!arguments.has(kDrainOption.name)) return std::nullopt;
  const std::string text = arguments.values(kDrainOption.name).front();
  const std::optional<double> seconds = parseWithin(text, 0.0, kMaxDrainSeconds);
  if (!seconds) {
    throw UsageError{
        fmt::format("-w takes seconds from 0 to {:.0f}, not {}", kMaxDrainSeconds, internal::quoted(text))};
  }
  return std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>{*seconds});
}

}  // namespace bora::cli
