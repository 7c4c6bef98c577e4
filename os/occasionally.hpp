// Keeps a daemon's loop from filling its log with a trouble that lasts.
#pragma once

#include <chrono>
#include <map>
#include <string>

namespace bora::internal {

/// It remembers a subject for one interval only. Not thread-safe.
class Occasionally {
 public:
  using Time = std::chrono::steady_clock::time_point;

  explicit Occasionally(std::chrono::seconds interval = std::chrono::minutes{1}) : interval_(interval) {}

  /// True at the first call for `subject`, and then once an interval at most.
  bool isDue(const std::string& subject = {}, Time now = Time::clock::now()) {
    std::erase_if(quietUntil_, [now](const auto& entry) { return entry.second <= now; });
    return quietUntil_.try_emplace(subject, now + interval_).second;
  }

 private:
  std::chrono::seconds interval_;
  std::map<std::string, Time> quietUntil_;
};

}  // namespace bora::internal
