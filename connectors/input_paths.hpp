// Finds the files that a glob or a folder stands for.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace bora::internal {

enum class PathKind : std::uint8_t { Single, Folder, Glob };

struct Match {
  std::string path;
  /// The path from the first part that the user did not spell out, or else its last part.
  std::string name;
};

/// Whatever exists is taken literally, though its name have the characters of a glob.
PathKind kindOf(const std::string& path);

/// Sorted by their bytes. A folder or a glob gives only regular files, and a single path gives itself, whether or not
/// it exists. Throws `Error` if a folder cannot be listed.
std::vector<Match> expand(const std::string& path, PathKind kind);

/// Starts a relative path at `folder`, whose own name is never taken for a glob.
std::string pathFrom(const std::string& folder, const std::string& path);

[[noreturn]] void throwNoMatch(const std::string& glob);

std::string_view baseName(std::string_view path);

/// Deals a file to a task whatever other files there are. Names that differ by a running number take turns.
std::uint64_t dealOf(std::string_view name);

}  // namespace bora::internal
