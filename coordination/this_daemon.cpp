#include "coordination/this_daemon.hpp"

#include <unistd.h>

#include <algorithm>
#include <thread>

namespace bora::internal {
namespace {

const std::chrono::system_clock::time_point kLoadedAt = std::chrono::system_clock::now();

/// 0 if the system does not say.
std::uint64_t systemFigure(int name) {
  return static_cast<std::uint64_t>(std::max(sysconf(name), 0L));
}

}  // namespace

DaemonFacts thisDaemon() {
  return {BORA_VERSION, std::chrono::floor<std::chrono::seconds>(kLoadedAt)};
}

MachineFacts thisMachine() {
  return {systemFigure(_SC_PHYS_PAGES) * systemFigure(_SC_PAGESIZE), std::thread::hardware_concurrency()};
}

}  // namespace bora::internal
