// Loads a user's shared object, and has it build its topology.
#pragma once

#include <filesystem>

#include <bora/entry_point.hpp>

#include "topology-api/topology.hpp"

namespace bora::internal {

/// What a topology is built from, by the client and again by each worker.
class TopologyCode {
 public:
  virtual ~TopologyCode() = default;

  /// The config starts as `overrides`. Throws `Error`.
  [[nodiscard]] virtual std::shared_ptr<const Topology> build(const std::vector<std::string>& args,
                                                              const Config& overrides,
                                                              const Deployment& deployment) const = 0;

  /// The failure of a topology that was built from the same, with its place in the code if that can be told.
  [[nodiscard]] virtual std::string placed(const std::string& failure, const std::vector<std::string>& /*args*/,
                                           const Config& /*overrides*/) const {
    return failure;
  }
};

/// Throws `Error` unless the file holds a topology that this Bora can load. Runs none of its code.
void checkTopologyLibrary(const std::filesystem::path& path);

/// A library is never unloaded: objects, exceptions and threads of its making may outlive any owner.
class TopologyLibrary final : public TopologyCode {
 public:
  /// Throws `Error`. A relative path starts at the working directory, and no other place is searched.
  /// The dynamic loader cannot be unwound, so if a static initialiser throws, the process says why
  /// and exits with status 1.
  explicit TopologyLibrary(const std::filesystem::path& path);

  /// Calls the entry point, and checks the result.
  [[nodiscard]] std::shared_ptr<const Topology> build(const std::vector<std::string>& args, const Config& overrides,
                                                      const Deployment& deployment) const override;

 private:
  std::string name_;  // quoted, for messages
  detail::EntryPoint* entryPoint_ = nullptr;
};

}  // namespace bora::internal
