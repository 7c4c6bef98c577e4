// What both readers of the Kafka benchmark do with a record, and how they are timed.
#pragma once

#include <chrono>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace bora::bench {

/// Adds up the numbers that records start with, and times them from the first to the last.
class KafkaTally {
 public:
  explicit KafkaTally(std::int64_t expected) : expected_(expected) {}

  void add(std::string_view value) {
    if (records_ == 0) start_ = Clock::now();
    std::int64_t number = 0;
    std::memcpy(&number, value.data(), sizeof number);
    sum_ += number;
    if (++records_ == expected_) end_ = Clock::now();
  }

  [[nodiscard]] std::int64_t records() const { return records_; }
  [[nodiscard]] std::int64_t sum() const { return sum_; }
  [[nodiscard]] double seconds() const { return std::chrono::duration<double>{end_ - start_}.count(); }

 private:
  using Clock = std::chrono::steady_clock;

  std::int64_t expected_;
  std::int64_t records_ = 0;
  std::int64_t sum_ = 0;
  Clock::time_point start_;
  Clock::time_point end_;
};

}  // namespace bora::bench
