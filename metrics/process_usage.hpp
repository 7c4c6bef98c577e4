// What this process uses of its machine.
#pragma once

#include <chrono>
#include <cstdint>
#include <ctime>

namespace bora::internal {

/// In user and kernel mode: of all its threads, or of the one that has this clock.
std::chrono::nanoseconds cpuTime(clockid_t clock = CLOCK_PROCESS_CPUTIME_ID);
/// Zero where /proc cannot be read.
std::uint64_t residentBytes();

}  // namespace bora::internal
