// Reads a topology's graph in a child process, since the user's code may crash, hang, exit or print.
#pragma once

#include <filesystem>

#include "coordination/protocol.hpp"

namespace bora::cli {

/// Runs the entry point of the bundle unpacked in `codeFolder` as a worker would, and passes the last 64 KiB that it
/// prints on to standard error. Its own files go beside that folder. Throws `Error`, which calls the library
/// `original`.
internal::Graph readGraph(const std::filesystem::path& codeFolder, const internal::Submission& submission,
                          const std::filesystem::path& original, std::chrono::milliseconds patience);

}  // namespace bora::cli
