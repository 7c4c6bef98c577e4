// Chooses between the two kinds of code that a topology can have.
#pragma once

#include "transport/code_file.hpp"
#include "worker/topology_library.hpp"
#include "yaml-topology/yaml_topology.hpp"

namespace bora::cli {

/// Relative paths that a YAML file holds start at `folder`. Throws `Error`.
inline std::unique_ptr<const internal::TopologyCode> loadCode(const std::filesystem::path& file,
                                                              const std::filesystem::path& folder) {
  if (internal::isYamlFile(file)) return std::make_unique<yaml::YamlTopology>(file, folder);
  return std::make_unique<internal::TopologyLibrary>(file);
}

inline std::unique_ptr<const internal::TopologyCode> loadLocalCode(const std::filesystem::path& file) {
  return loadCode(file, file.parent_path());
}

/// For a process whose working directory holds the bundle's resources.
inline std::unique_ptr<const internal::TopologyCode> loadUnpackedCode(const std::filesystem::path& codeFolder) {
  return loadCode(internal::unpackedCode(codeFolder), {});
}

}  // namespace bora::cli
