// Help texts, made from the verbs' descriptions.
#pragma once

#include "cli/verb.hpp"

namespace bora::cli {

inline constexpr std::string_view kExitStatuses = "0 done, 1 failed, 2 wrong usage, 3 no such topology";

/// "bora kill NAME [-w SECONDS] [--config FILE]"
std::string synopsis(const Verb& verb);

/// "-w, --wait-time SECONDS"
std::string spellings(const Option& option);

/// For `bora --help`.
std::string overview();

/// For `bora help VERB` and `bora VERB --help`.
std::string helpFor(const Verb& verb);

}  // namespace bora::cli
