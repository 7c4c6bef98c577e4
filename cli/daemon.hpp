// One of the daemons of `bora cluster`.
#pragma once

#include "os/address.hpp"
#include "supervisor/detached_process.hpp"

namespace bora::cli {

/// For `DetachedProcess`.
inline std::filesystem::path processFileOf(std::string_view role, const std::filesystem::path& localDir) {
  return localDir / (std::string{role} + ".process");
}

struct Daemon {
  /// "zookeeper", "nimbus" or "supervisor".
  std::string role;
  /// The role, and for a supervisor its number.
  std::string name;
  internal::Address address;
  std::filesystem::path configFile;
  std::filesystem::path localDir;
  std::filesystem::path log;

  [[nodiscard]] std::filesystem::path processFile() const { return processFileOf(role, localDir); }

  /// Nothing unless it runs.
  [[nodiscard]] std::optional<internal::DetachedProcess> process() const {
    auto found = internal::DetachedProcess::find(processFile());
    return found && found->running() ? std::move(found) : std::nullopt;
  }
};

}  // namespace bora::cli
