// A topology's code is a shared object or a YAML file. Its name says which, also in a bundle.
#pragma once

#include <filesystem>

namespace bora::internal {

/// Whether it ends in .yaml, .yml or .flux, in either case.
bool isYamlFile(const std::filesystem::path& path);

/// The code of a bundle that was unpacked into `folder`.
std::filesystem::path unpackedCode(const std::filesystem::path& folder);

}  // namespace bora::internal
