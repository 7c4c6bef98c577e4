// How the command line shows an estimator's goal.
#pragma once

#include "coordination/explanation.hpp"
#include "sampling-bolts/manager/goal_rules.hpp"

namespace bora::cli {

using internal::rankingOf;

/// The components that a goal was planned for.
std::vector<std::string> componentsWithGoals(const internal::Explanation& explanation);

/// With its confidence, which matters to the intervals even without an error goal.
std::string goalText(const Goal& goal);

void printGoalStatus(const GoalStatus& status);

}  // namespace bora::cli
