// Parses the words that follow a verb.
#pragma once

#include <span>

#include "cli/verb.hpp"

namespace bora::cli {

/// Every verb has this one.
inline constexpr Option kHelpOption{.name = "help", .letter = 'h', .help = "Show this help"};

/// Throws `UsageError`. With `--help`, the operands are not checked.
Arguments parseArguments(const Verb& verb, std::span<const std::string> words);

}  // namespace bora::cli
