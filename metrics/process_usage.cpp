#include "metrics/process_usage.hpp"

#include <unistd.h>

#include <sstream>

#include <bora/error.hpp>

#include "os/files.hpp"

namespace bora::internal {

std::chrono::nanoseconds cpuTime(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
}

std::uint64_t residentBytes() {
  try {
    std::uint64_t mappedPages = 0;
    std::uint64_t residentPages = 0;
    std::istringstream{readWholeFile("/proc/self/statm", 256)} >> mappedPages >> residentPages;
    return residentPages * static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE));
  } catch (const Error&) {
    return 0;
  }
}

}  // namespace bora::internal
