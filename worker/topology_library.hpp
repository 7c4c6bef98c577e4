// Loads a user's shared object, and has it build its topology.
#pragma once

#include <filesystem>

#include <bora/entry_point.hpp>

#include "topology-api/topology.hpp"

namespace bora::internal {

/// Throws `Error` unless the file holds a topology that this Bora can load. Runs none of its code.
void checkTopologyLibrary(const std::filesystem::path& path);

/// A library is never unloaded: objects, exceptions and threads of its making may outlive any owner.
class TopologyLibrary {
 public:
  /// Throws `Error`. A relative path starts at the working directory, and no other place is searched.
  /// The dynamic loader cannot be unwound, so if a static initialiser throws, the process says why
  /// and exits with status 1.
  explicit TopologyLibrary(const std::filesystem::path& path);

  /// Calls the entry point, whose config starts as `overrides`, and checks the result. Throws `Error`.
  [[nodiscard]] std::shared_ptr<const Topology> build(const std::vector<std::string>& args, const Config& overrides,
                                                      const Deployment& deployment = {}) const;

 private:
  std::string name_;  // quoted, for messages
  detail::EntryPoint* entryPoint_ = nullptr;
};

}  // namespace bora::internal
