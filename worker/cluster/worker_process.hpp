// The life of a worker on a cluster.
#pragma once

#include <filesystem>
#include <memory>

namespace bora::internal {

class TopologyCode;

/// Loads the code of an unpacked bundle. Throws `Error`.
using CodeLoader = std::unique_ptr<const TopologyCode> (*)(const std::filesystem::path& codeFolder);

/// Runs the worker that a `Launch` file describes, and ends the process: with status 0 when it has
/// lost its place or got SIGTERM, and 1 after an error.
[[noreturn]] void runWorkerProcess(const std::filesystem::path& launchFile, CodeLoader loadCode);

}  // namespace bora::internal
