// The parts of a command line that the verbs for a cluster share.
#pragma once

#include <chrono>
#include <filesystem>
#include <optional>

#include "cli/verb.hpp"

namespace bora::cli {

inline constexpr Option kConfigFileOption{
    .name = "config", .value = "FILE", .help = "The cluster's bora.yaml, if not the one in BORA_HOME"};
inline constexpr Option kJsonOption{.name = "json", .help = "Write JSON"};
inline constexpr Option kDrainOption{
    .name = "wait-time",
    .letter = 'w',
    .value = "SECONDS",
    .help = "Wait at most so long for tuples in flight; by default the message timeout"};

std::optional<std::filesystem::path> configFile(const Arguments& arguments);

// These throw `UsageError`.

std::string checkedTopologyName(const std::string& name);
/// `taker` names the option.
int parseCount(std::string_view taker, std::string_view text, int max, int min = 1);
/// `min` and `max` are seconds too.
std::chrono::milliseconds parseSeconds(std::string_view taker, std::string_view text, double min, double max);
/// The value of `kDrainOption`.
std::optional<std::chrono::milliseconds> longestDrain(const Arguments& arguments);

}  // namespace bora::cli
