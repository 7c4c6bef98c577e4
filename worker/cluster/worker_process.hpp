// The life of a worker on a cluster.
#pragma once

#include <filesystem>

namespace bora::internal {

/// Runs the worker that a `Launch` file describes, and ends the process: with status 0 when it has
/// lost its place or got SIGTERM, and 1 after an error.
[[noreturn]] void runWorkerProcess(const std::filesystem::path& launchFile);

}  // namespace bora::internal
