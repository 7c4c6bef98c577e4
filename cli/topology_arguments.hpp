// The parts of a command line that say which topology to load, and with what config.
#pragma once

#include <filesystem>

#include <bora/config.hpp>

#include "cli/verb.hpp"

namespace bora::cli {

inline constexpr Option kSetOption{.name = "set",
                                   .letter = 'c',
                                   .value = "KEY=VALUE",
                                   .help = "Set a config key, over whatever the code sets",
                                   .repeats = true};

/// The values of `kSetOption`; of two for one key, the later wins. Throws `UsageError`.
Config configOverrides(const Arguments& arguments);

/// The examples that were built or installed with this program, sorted.
std::vector<std::string> exampleNames();

/// The file that a path or an example's name stands for. Throws `NoSuchTopology` for a word that
/// is neither; whether a path leads anywhere is for the loader to say.
std::filesystem::path locateTopology(const std::string& operand);

}  // namespace bora::cli
