// Chooses among the kinds of code that a topology can have. Both throw `Error`.
#pragma once

#include "worker/topology_library.hpp"

namespace bora::cli {

/// The relative paths that a YAML or SQL file holds start at its folder.
std::unique_ptr<const internal::TopologyCode> loadLocalCode(const std::filesystem::path& file);

/// For a process whose working directory holds the bundle's resources.
std::unique_ptr<const internal::TopologyCode> loadUnpackedCode(const std::filesystem::path& codeFolder);

}  // namespace bora::cli
