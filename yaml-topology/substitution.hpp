// Fills in `${1}`, `${@}`, `${key}` and `${key:-default}`. What is filled in is text, and is never parsed again.
#pragma once

#include <set>

#include <bora/config.hpp>

#include "coordination/yaml_document.hpp"

namespace bora::yaml {

inline constexpr std::string_view kNameKey = "topology.name";

/// Keys are those of `overrides`, and then those of the document's own `config`. A `${env:NAME}` stays as it is.
/// Returns the keys that the document sets or refers to. Throws `YamlError`, also for an argument that it does not use.
std::set<std::string> substitute(internal::YamlNode& document, const std::vector<std::string>& args,
                                 const Config& overrides);

}  // namespace bora::yaml
