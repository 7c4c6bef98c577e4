// Asks several servers at once, so that those that are silent cost one timeout together.
#pragma once

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace bora::cli {

/// Calls `job` with each number below `count`, and waits for all. Then it throws what one of them threw.
template <class Job>
void inParallel(std::size_t count, const Job& job) {
  constexpr std::size_t kMaxThreads = 64;
  std::atomic<std::size_t> next{0};
  const auto work = [&] {
    for (std::size_t index = next++; index < count; index = next++) job(index);
  };
  std::vector<std::future<void>> others;
  while (others.size() + 1 < std::min(count, kMaxThreads)) others.push_back(std::async(std::launch::async, work));
  work();
  for (std::future<void>& other : others) other.get();
}

}  // namespace bora::cli
