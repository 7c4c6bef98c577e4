#include "sampling-bolts/manager/status.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "topology-api/topology.hpp"

namespace bora {
namespace internal {
namespace {

std::optional<std::chrono::nanoseconds> inNanoseconds(std::optional<Seconds> span) {
  if (!span) return std::nullopt;
  return std::chrono::round<std::chrono::nanoseconds>(*span);
}

std::string reasonFor(const GoalStatus& status, const Verdict& verdict) {
  const Goal& goal = status.goal;
  if (verdict.share < 1) {
    return fmt::format("load is shed for the {} goal{}{}", nameOf(verdict.shedFor),
                       goal.error ? ", which ranks above the error goal" : "",
                       verdict.isAtFloor ? ", down to sampling.shed.floor" : "");
  }
  for (const Goal::Kind kind : status.missed) {
    if (kind == Goal::Kind::Error) continue;
    return mayShedFor(goal, kind)
               ? fmt::format("no load is shed for the {} goal, as nothing shows yet that it would help", nameOf(kind))
               : fmt::format("no load is shed for the {} goal, as the error goal ranks above it", nameOf(kind));
  }
  if (!goal.error) return "there is no overload, so no load is shed";
  if (status.rate < 1) return "the sample is as large as the error goal needs";
  return status.error ? "the error goal needs all of the input, as far as is known"
                      : "all input is kept until the first rows show what the error goal needs";
}

std::string measured(const GoalStatus& status, Goal::Kind kind) {
  if (kind == Goal::Kind::Latency) return fmt::format("latency is {:.0f} ms", 1000 * Seconds{*status.latency}.count());
  if (kind == Goal::Kind::Cpu) return fmt::format("cpu is {:.2f} cores", *status.cpu);
  if (*status.error <= *status.goal.error) return "a row is not reliable";
  return fmt::format("error is {:.3g}%", 100 * *status.error);
}

}  // namespace

std::optional<LastRows> lastRowsAmong(std::span<const TaskReport> reports) {
  std::optional<LastRows> last;
  for (const TaskReport& report : reports) {
    if (!report.lastRows) continue;
    if (!last || report.lastRows->windowEnd > last->windowEnd) {
      last = report.lastRows;
    } else if (report.lastRows->windowEnd == last->windowEnd) {
      last->worstError = std::max(last->worstError, report.lastRows->worstError);
      last->anyMissed = last->anyMissed || report.lastRows->anyMissed;
    }
  }
  return last;
}

std::optional<double> rateAmong(std::span<const TaskReport> reports) {
  double kept = 0;
  double represented = 0;
  for (const TaskReport& report : reports) {
    kept += report.kept;
    represented += report.represented;
  }
  return represented > 0 ? std::optional{std::min(kept / represented, 1.0)} : std::nullopt;
}

const Verdict* verdictAmong(std::span<const TaskReport> reports) {
  const auto found = std::ranges::find_if(reports, [](const TaskReport& report) { return report.verdict.has_value(); });
  return found == reports.end() ? nullptr : &*found->verdict;
}

std::optional<GoalStatus> statusOf(std::span<const TaskReport> reports) {
  const Verdict* const verdict = verdictAmong(reports);
  if (verdict == nullptr) return std::nullopt;
  GoalStatus status{.goal = verdict->goal,
                    .latency = inNanoseconds(verdict->latency),
                    .backlog = inNanoseconds(verdict->backlog),
                    .cpu = verdict->cpu};
  for (const TaskReport& report : reports) {
    status.rows += report.rows;
    status.rowsMissed += report.rowsMissed;
  }
  status.rate = rateAmong(reports).value_or(verdict->share);

  const Goal& goal = status.goal;
  if (const std::optional<LastRows> last = lastRowsAmong(reports)) {
    status.error = last->worstError;
    if (goal.error && last->anyMissed) status.missed.push_back(Goal::Kind::Error);
  }
  if (goal.latency && status.latency > goal.latency) status.missed.push_back(Goal::Kind::Latency);
  if (goal.cpu && status.cpu > goal.cpu) status.missed.push_back(Goal::Kind::Cpu);
  status.reason = reasonFor(status, *verdict);
  return status;
}

std::string describeMisses(const GoalStatus& status) {
  std::string misses;
  for (const Goal::Kind kind : status.missed) misses += (misses.empty() ? "" : " and ") + measured(status, kind);
  return fmt::format("the goal ({}) is missed: {}; {}", describe(status.goal), misses, status.reason);
}

}  // namespace internal

void setGoal(Board& board, std::string_view estimator, const Goal& goal) {
  internal::checkName("component id", estimator);
  internal::checkGoal(goal);
  if (!internal::asksForAnything(goal)) throw TopologyError{"a goal needs an error, a latency or a cpu limit"};
  internal::Topic<Goal>{estimator}.post(board, goal);
}

std::optional<GoalStatus> goalStatus(const Board& board, std::string_view estimator) {
  return internal::statusOf(internal::Topic<internal::TaskReport>{estimator}.read(board));
}

}  // namespace bora
