// The files of cli/project/, which the build puts into the program.
#pragma once

#include <span>
#include <string_view>

namespace bora::cli {

struct ProjectFile {
  std::string_view name;
  /// With "@NAME@" where the project's name goes.
  std::string_view text;
};

std::span<const ProjectFile> projectFiles();

}  // namespace bora::cli
