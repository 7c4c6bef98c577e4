// Fills in `${1}`, `${@}`, `${key}` and `${key:-default}`. What is filled in is text, and is never parsed again.
#pragma once

#include <bora/config.hpp>

#include "coordination/yaml_document.hpp"

namespace bora::yaml {

/// Keys are those of `overrides`, and then those of the document's own `config`. A `${env:NAME}` stays as it is.
/// Throws `YamlError`, also for an argument that the document does not use.
void substitute(internal::YamlNode& document, const std::vector<std::string>& args, const Config& overrides);

}  // namespace bora::yaml
