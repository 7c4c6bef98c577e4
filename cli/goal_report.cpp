#include "cli/goal_report.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "cli/quantities.hpp"
#include "cli/table.hpp"

namespace bora::cli {
using Kind = Goal::Kind;

std::vector<std::string> componentsWithGoals(const internal::Explanation& explanation) {
  std::vector<std::string> components;
  for (const internal::Decision& decision : explanation.decisions) {
    if (decision.subject == "goal" && std::ranges::count(components, decision.component) == 0) {
      components.push_back(decision.component);
    }
  }
  return components;
}

std::string goalText(const Goal& goal) {
  const double confidence = goal.confidence.value_or(internal::kDefaultConfidence);
  if (goal.error || confidence == internal::kDefaultConfidence) return internal::describe(goal);
  return fmt::format("{}, with intervals at {:g}% confidence", internal::describe(goal), 100 * confidence);
}

void printGoalStatus(const GoalStatus& status) {
  std::string missed;
  for (const Kind kind : status.missed) missed.append(missed.empty() ? "" : ", ").append(internal::nameOf(kind));
  printTable("<<", {{"Goal:", goalText(status.goal)},
                    {"Rate:", shareText(status.rate) + " of the input is kept"},
                    {"Error:", status.error ? shareText(*status.error) : "-"},
                    {"Latency:", status.latency ? timeText(*status.latency) : "-"},
                    {"Backlog:", status.backlog ? timeText(*status.backlog) : "-"},
                    {"CPU:", status.cpu ? coresText(*status.cpu) : "-"},
                    {"Missed now:", missed.empty() ? "nothing" : missed},
                    {"Rows missed:", fmt::format("{} of {}", status.rowsMissed, status.rows)},
                    {"Reason:", status.reason}});
}

}  // namespace bora::cli
