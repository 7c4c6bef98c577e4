// What a `Goal` means, and where it comes from.
#pragma once

#include <bora/config.hpp>
#include <bora/goal.hpp>

namespace bora::internal {

using Seconds = std::chrono::duration<double>;

inline constexpr std::array kGoalKinds{Goal::Kind::Error, Goal::Kind::Latency, Goal::Kind::Cpu};
inline constexpr double kDefaultConfidence = 0.95;

[[nodiscard]] std::string_view nameOf(Goal::Kind kind);
[[nodiscard]] bool asksFor(const Goal& goal, Goal::Kind kind);
/// A confidence or a ranking alone asks for nothing.
[[nodiscard]] bool asksForAnything(const Goal& goal);
/// The kinds that the goal asks for, the dearest first.
[[nodiscard]] std::vector<Goal::Kind> rankingOf(const Goal& goal);
/// Whether load may be shed for `kind`: the goal has it, and no error goal ranks above it.
[[nodiscard]] bool mayShedFor(const Goal& goal, Goal::Kind kind);
/// (z / error)²: the units that the textbook asks for, for each unit of relative variance. 0 without an error goal.
[[nodiscard]] double precisionOf(const Goal& goal);
/// Throws `TopologyError`, which says what is impossible about it.
void checkGoal(const Goal& goal);
/// "error within 2% at 95% confidence, then latency within 200 ms".
[[nodiscard]] std::string describe(const Goal& goal);

/// Whether `config` gives an estimator a goal. It may still hold a `${env:NAME}`.
[[nodiscard]] bool configuresGoal(const Config& config);
/// `stated`, with each key of `config` over it. Throws `TopologyError` if that is impossible.
[[nodiscard]] Goal configuredGoal(Goal stated, const Config& config);

}  // namespace bora::internal
