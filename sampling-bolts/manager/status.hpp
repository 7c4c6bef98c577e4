// From the reports of an estimator's tasks to what its user is told.
#pragma once

#include "sampling-bolts/manager/notes.hpp"

namespace bora::internal {

/// A task whose groups have stopped coming has only older rows, which no longer count.
[[nodiscard]] std::optional<LastRows> lastRowsAmong(std::span<const TaskReport> reports);
/// The share of the input that is kept. Unset without input.
[[nodiscard]] std::optional<double> rateAmong(std::span<const TaskReport> reports);
/// Null until the estimator's first task has reported.
[[nodiscard]] const Verdict* verdictAmong(std::span<const TaskReport> reports);
/// Unset until then.
[[nodiscard]] std::optional<GoalStatus> statusOf(std::span<const TaskReport> reports);
/// A sentence about `status.missed`, which is not empty.
[[nodiscard]] std::string describeMisses(const GoalStatus& status);

}  // namespace bora::internal
