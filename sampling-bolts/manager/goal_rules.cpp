#include "sampling-bolts/manager/goal_rules.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include <bora/error.hpp>

#include "sampling-bolts/deviations.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

using Milliseconds = std::chrono::duration<double, std::milli>;

constexpr std::string_view kErrorKey = "sampling.goal.error";
constexpr std::string_view kConfidenceKey = "sampling.goal.confidence";
constexpr std::string_view kLatencyKey = "sampling.goal.latency.ms";
constexpr std::string_view kCpuKey = "sampling.goal.cpu";
constexpr std::string_view kRankingKey = "sampling.goal.ranking";

std::vector<Goal::Kind> parseRanking(std::string_view text) {
  constexpr std::string_view kSeparators = ", ";
  std::vector<Goal::Kind> ranking;
  for (std::size_t start = 0; (start = text.find_first_not_of(kSeparators)) != std::string_view::npos;) {
    const std::string_view word = text.substr(start, text.find_first_of(kSeparators, start) - start);
    const auto* const kind = std::ranges::find(kGoalKinds, word, [](Goal::Kind each) { return nameOf(each); });
    if (kind == kGoalKinds.end()) {
      throw TopologyError{fmt::format("{} takes error, latency and cpu, not {}", kRankingKey, internal::quoted(word))};
    }
    ranking.push_back(*kind);
    text.remove_prefix(start + word.size());
  }
  return ranking;
}

void checkShare(std::string_view what, std::optional<double> share) {
  if (share && !(*share > 0 && *share < 1)) {
    throw TopologyError{fmt::format("{} must be above 0 and below 1, not {}", what, *share)};
  }
}

}  // namespace

std::string_view nameOf(Goal::Kind kind) {
  if (kind == Goal::Kind::Error) return "error";
  return kind == Goal::Kind::Latency ? "latency" : "cpu";
}

bool asksFor(const Goal& goal, Goal::Kind kind) {
  if (kind == Goal::Kind::Error) return goal.error.has_value();
  return kind == Goal::Kind::Latency ? goal.latency.has_value() : goal.cpu.has_value();
}

bool asksForAnything(const Goal& goal) {
  return goal.error || goal.latency || goal.cpu;
}

std::vector<Goal::Kind> rankingOf(const Goal& goal) {
  std::vector<Goal::Kind> kinds;
  const auto add = [&](Goal::Kind kind) {
    if (asksFor(goal, kind) && std::ranges::count(kinds, kind) == 0) kinds.push_back(kind);
  };
  std::ranges::for_each(goal.ranking, add);
  std::ranges::for_each(kGoalKinds, add);
  return kinds;
}

bool mayShedFor(const Goal& goal, Goal::Kind kind) {
  const std::vector<Goal::Kind> kinds = rankingOf(goal);
  return std::ranges::find(kinds, kind) < std::ranges::find(kinds, Goal::Kind::Error);
}

double precisionOf(const Goal& goal) {
  if (!goal.error) return 0;
  return std::pow(deviationsFor(goal.confidence.value_or(kDefaultConfidence)) / *goal.error, 2);
}

std::string describe(const Goal& goal) {
  std::string text;
  for (const Goal::Kind kind : rankingOf(goal)) {
    if (!text.empty()) text += ", then ";
    if (kind == Goal::Kind::Error) {
      text += fmt::format("error within {:g}% at {:g}% confidence", 100 * *goal.error,
                          100 * goal.confidence.value_or(kDefaultConfidence));
    } else if (kind == Goal::Kind::Latency) {
      text += fmt::format("latency within {:g} ms", Milliseconds{*goal.latency}.count());
    } else {
      text += fmt::format("cpu within {:g} {}", *goal.cpu, *goal.cpu == 1 ? "core" : "cores");
    }
  }
  return text;
}

bool configuresGoal(const Config& config) {
  return config.contains(kErrorKey) || config.contains(kLatencyKey) || config.contains(kCpuKey);
}

Goal configuredGoal(Goal stated, const Config& config) {
  if (config.contains(kErrorKey)) stated.error = config.get<double>(kErrorKey);
  if (config.contains(kConfidenceKey)) stated.confidence = config.get<double>(kConfidenceKey);
  if (config.contains(kLatencyKey)) {
    stated.latency = std::chrono::round<std::chrono::nanoseconds>(Milliseconds{config.get<double>(kLatencyKey)});
  }
  if (config.contains(kCpuKey)) stated.cpu = config.get<double>(kCpuKey);
  if (config.contains(kRankingKey)) stated.ranking = parseRanking(config.get<std::string_view>(kRankingKey));
  checkGoal(stated);
  return stated;
}

void checkGoal(const Goal& goal) {
  checkShare("an error goal", goal.error);
  checkShare("a confidence", goal.confidence);
  if (goal.latency && goal.latency->count() <= 0) {
    throw TopologyError{fmt::format("a latency goal must be above 0, not {} ms", Milliseconds{*goal.latency}.count())};
  }
  if (goal.cpu && !(*goal.cpu > 0 && std::isfinite(*goal.cpu))) {
    throw TopologyError{fmt::format("a cpu goal must be a number of cores above 0, not {}", *goal.cpu)};
  }
  for (const Goal::Kind kind : goal.ranking) {
    if (std::ranges::count(goal.ranking, kind) > 1) {
      throw TopologyError{fmt::format("the ranking of goals has {} twice", nameOf(kind))};
    }
  }
}

}  // namespace bora::internal
