// A topology's code is a shared object, a YAML file or a SQL script. Its name says which, also in a bundle.
#pragma once

#include <filesystem>

namespace bora::internal {

/// A SQL script travels in a file of this name, with what was settled when it was submitted.
inline constexpr std::string_view kUnpackedSqlJob = "topology.sqljob";

/// Whether it ends in .yaml, .yml or .flux, in either case.
bool isYamlFile(const std::filesystem::path& path);
bool isSqlFile(const std::filesystem::path& path);

/// The code of a bundle that was unpacked into `folder`.
std::filesystem::path unpackedCode(const std::filesystem::path& folder);

}  // namespace bora::internal
