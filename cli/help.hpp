// Help texts, made from the verbs' descriptions.
#pragma once

#include "cli/verb.hpp"

namespace bora::cli {

/// For `bora --help`.
std::string overview();

/// For `bora help VERB` and `bora VERB --help`.
std::string helpFor(const Verb& verb);

}  // namespace bora::cli
