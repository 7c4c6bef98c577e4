// `bora new`: writes a CMake project with a topology and its tests.
#include <fcntl.h>
#include <sys/stat.h>

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "cli/cluster_arguments.hpp"
#include "cli/messages.hpp"
#include "cli/project_files.hpp"
#include "cli/verbs.hpp"
#include "os/files.hpp"

namespace bora::cli {
namespace {

namespace fs = std::filesystem;

ExitStatus newProject(const Arguments& arguments) {
  // A topology's name needs no quoting in CMake or in a shell.
  const std::string name = checkedTopologyName(arguments.operands[0]);
  const fs::path folder = name;
  if (::mkdir(folder.c_str(), 0777) != 0) internal::throwErrno("create the folder", folder);
  try {
    for (const ProjectFile& file : projectFiles()) {
      const fs::path path = folder / file.name;
      internal::writeAll(internal::openFile(path, O_WRONLY | O_CREAT | O_EXCL, 0666),
                         absl::StrReplaceAll(std::string{file.text}, {{"@NAME@", name}}), path);
    }
  } catch (...) {
    std::error_code ignored;
    fs::remove_all(folder, ignored);
    throw;
  }
  tell(fmt::format("wrote the project '{0}'; {0}/README.md says how to build, test and run it", name));
  return ExitStatus::Done;
}

std::string newDetails() {
  return "It makes the folder NAME, which must not exist, with a bolt, a topology and their tests.\n"
         "The project builds with CMake, against an installed Bora or one that it fetches with git.\n";
}

}  // namespace

Verb newVerb() {
  return {.name = "new",
          .summary = "Start a C++ project for a topology",
          .operands = {"NAME"},
          .details = newDetails,
          .run = newProject};
}

}  // namespace bora::cli
