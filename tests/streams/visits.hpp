// The input of topology.cpp, and the form of its results.
#pragma once

#include <bora/value.hpp>

namespace bora::test {

inline constexpr std::int64_t kVisits = 100'000;
inline constexpr std::chrono::milliseconds kDisorder{60};
/// The sides of the join have the visits whose ids these divide.
inline constexpr std::int64_t kLeftStep = 20;
inline constexpr std::int64_t kRightStep = 30;

struct Visit {
  std::int64_t id = 0;
  std::string page;
  Time time;
};

inline Visit visitAt(std::int64_t id) {
  return {id, "page " + std::to_string(id * id % 13), Time{std::chrono::milliseconds{id + (id % 7 * 10)}}};
}

inline std::string describeRow(std::string_view kind, std::string_view page, const std::vector<std::int64_t>& numbers) {
  std::string text = std::string{kind} + " " + std::string{page};
  for (const std::int64_t number : numbers) text += " " + std::to_string(number);
  return text;
}

}  // namespace bora::test
