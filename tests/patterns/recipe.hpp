// Random patterns as plain data, from which come both a `Pattern` and what brute force finds.
#pragma once

#include <random>

#include <bora/pattern.hpp>

namespace bora::test {

/// An event's id is its value times this, plus a serial number. So ids order ties by value first.
inline constexpr std::int64_t kIdsPerValue = 1'000;
inline constexpr int kValues = 4;

struct Recipe {
  enum class Link : std::uint8_t { Next, FollowedBy, NotFollowedBy };
  /// What a step asks of an event besides its value.
  enum class Relation : std::uint8_t { None, AtLeastPrevious, UnlikeFirst, OwnSumBelowFive };
  enum class Skip : std::uint8_t { Nothing, ToNext, PastLastEvent, ToFirst, ToLast };

  struct Step {
    Link link = Link::FollowedBy;
    /// A bit for each value that fits.
    unsigned values = 0;
    Relation relation = Relation::None;
    int least = 1;
    int most = 1;
    bool isOptional = false;
    bool isConsecutive = false;
  };
  static constexpr int kEndless = INT32_MAX;

  std::vector<Step> steps;
  std::optional<std::chrono::nanoseconds> within;
  Skip skip = Skip::Nothing;
  std::size_t skipTarget = 0;
};

/// Always valid. `within` is a multiple of `unit`.
Recipe randomRecipe(std::mt19937& random, std::chrono::nanoseconds unit);

/// Steps are named "a", "b" and so on.
std::string stepName(std::size_t step);
/// For tuples with an "id".
Pattern patternOf(const Recipe& recipe);
/// Such as "a3001 a1002 c2005 ".
std::string textOf(const Recipe& recipe, const Match& match);

}  // namespace bora::test
