#include "cli/cluster_arguments.hpp"

#include <fmt/core.h>

#include "coordination/validation.hpp"
#include "topology-api/text.hpp"

namespace bora::cli {
namespace {

constexpr double kMaxDrainSeconds = 86'400;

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

int parseCount(std::string_view taker, std::string_view text, int max, int min) {
  if (const std::optional<int> count = internal::numberWithin(text, min, max)) return *count;
  throw UsageError{
      fmt::format("{} takes a whole number from {} to {}, not {}", taker, min, max, internal::quoted(text))};
}

std::chrono::milliseconds parseSeconds(std::string_view taker, std::string_view text, double min, double max) {
  const std::optional<double> seconds = internal::numberWithin(text, min, max);
  if (!seconds) {
    throw UsageError{
        fmt::format("{} takes seconds from {:g} to {:.0f}, not {}", taker, min, max, internal::quoted(text))};
  }
  return std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>{*seconds});
}

std::optional<std::chrono::milliseconds> longestDrain(const Arguments& arguments) {
  if (!arguments.has(kDrainOption.name)) return std::nullopt;
  return parseSeconds("-w", arguments.values(kDrainOption.name).front(), 0, kMaxDrainSeconds);
}

}  // namespace bora::cli
