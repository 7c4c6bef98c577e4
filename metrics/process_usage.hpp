// What this process uses of its machine.
#pragma once

#include <chrono>
#include <cstdint>

namespace bora::internal {

/// Of all its threads, in user and kernel mode.
std::chrono::nanoseconds processCpuTime();
/// Zero where /proc cannot be read.
std::uint64_t residentBytes();

}  // namespace bora::internal
