#include "monitor/estimator_book.hpp"

#include <algorithm>
#include <cmath>

#include "monitor/tally.hpp"
#include "sampling-bolts/manager/status.hpp"
#include "topology-api/topology.hpp"

namespace bora::internal {
namespace {

constexpr std::chrono::minutes kChartLength{10};
/// A group takes another's place only if it is this much larger, so that groups of one size do not take turns.
constexpr double kLargerBy = 1.5;

std::optional<double> secondsIn(std::optional<std::chrono::nanoseconds> span) {
  return span ? std::optional{secondsOf(*span)} : std::nullopt;
}

std::optional<double> ifFinite(double number) {
  return std::isfinite(number) ? std::optional{number} : std::nullopt;
}

GoalView goalViewOf(const GoalStatus& status, const Verdict& verdict) {
  GoalView view{.goal = describe(status.goal),
                .errorGoal = status.goal.error,
                .latencyGoal = secondsIn(status.goal.latency),
                .cpuGoal = status.goal.cpu,
                .latency = secondsIn(status.latency),
                .backlog = secondsIn(status.backlog),
                .cpu = status.cpu,
                .reason = status.reason};
  if (verdict.shedFor == Goal::Kind::Latency) view.latencyShare = verdict.share;
  for (const Goal::Kind kind : status.missed) view.missed.emplace_back(nameOf(kind));
  return view;
}

}  // namespace

void EstimatorBook::hear(const NoteReading& note, std::uint64_t generation, Moment now) {
  if (note.author < 1 || note.author > kMaxTasks) return;
  if (std::exchange(generation_, generation) != generation) {
    reports_.clear();
    estimates_.clear();
    for (Charted& charted : charted_) charted.size = 0;
  }
  if (note.topic.starts_with(kGoalReportTopic)) {
    if (std::optional<TaskReport> report = Topic<TaskReport>::decode(note.bytes)) reports_[note.author] = *report;
  } else if (std::optional<Estimates> estimates = Topic<Estimates>::decode(note.bytes)) {
    chart(note.author, *estimates, now);
    estimates_[note.author] = std::move(*estimates);
  }
}

void EstimatorBook::chart(int author, const Estimates& estimates, Moment now) {
  // A note travels in every reading until the next replaces it, and that may have the same rows.
  const std::vector<EstimateRow>& known = estimates_[author].rows;
  if (estimates.rows == known) return;
  for (Charted& charted : charted_) {
    if (charted.author == author && std::ranges::count(estimates.rows, charted.group, &EstimateRow::group) == 0) {
      charted.size /= 2;
    }
  }
  for (const EstimateRow& row : estimates.rows) {
    Charted* const charted = std::ranges::count(known, row) == 0 ? placeFor(row) : nullptr;
    if (charted == nullptr) continue;
    charted->author = author;
    charted->size = row.population;
    std::erase_if(charted->points,
                  [&](const auto& entry) { return std::ranges::count(estimates.aggregates, entry.first) == 0; });
    for (std::size_t i = 0; i < row.results.size(); ++i) {
      const std::optional<EstimateRow::Result>& result = row.results[i];
      if (!result || !std::isfinite(result->value.number)) continue;
      EstimatePoint point{.time = now,
                          .value = result->value.number,
                          .low = ifFinite(result->low.number),
                          .high = ifFinite(result->high.number),
                          .isReliable = row.isReliable};
      if (row.windowEnd) point.windowEnd = std::chrono::floor<std::chrono::milliseconds>(*row.windowEnd);
      std::deque<EstimatePoint>& points = charted->points[estimates.aggregates[i]];
      points.push_back(point);
      while (points.size() > kMaxPoints || now - points.front().time > kChartLength) points.pop_front();
    }
  }
}

EstimatorBook::Charted* EstimatorBook::placeFor(const EstimateRow& row) {
  const auto found = std::ranges::find(charted_, row.group, &Charted::group);
  if (found != charted_.end()) return &*found;
  if (charted_.size() < kMaxGroups) return &charted_.emplace_back(Charted{row.group});
  Charted& smallest = *std::ranges::min_element(charted_, {}, &Charted::size);
  return row.population > kLargerBy * smallest.size ? &(smallest = Charted{row.group}) : nullptr;
}

std::optional<SamplingView> EstimatorBook::sampling() const {
  std::vector<TaskReport> reports;
  reports.reserve(reports_.size());
  for (const auto& [task, report] : reports_) reports.push_back(report);
  if (const std::optional<GoalStatus> status = statusOf(reports)) {
    return SamplingView{status->rate, status->error, goalViewOf(*status, *verdictAmong(reports))};
  }
  if (estimates_.empty()) return std::nullopt;

  // Without a goal there are no reports, but the estimates tell the same.
  reports.clear();
  for (const auto& [task, estimates] : estimates_) {
    reports.push_back({.lastRows = estimates.lastRows, .kept = estimates.kept, .represented = estimates.represented});
  }
  const std::optional<LastRows> last = lastRowsAmong(reports);
  return SamplingView{.rate = rateAmong(reports).value_or(1),
                      .error = last ? std::optional{last->worstError} : std::nullopt};
}

std::vector<EstimateSeries> EstimatorBook::series(Moment since) const {
  std::multimap<double, const Charted*, std::greater<>> bySize;
  for (const Charted& charted : charted_) bySize.emplace(charted.size, &charted);
  std::vector<EstimateSeries> all;
  for (const auto& [size, charted] : bySize) {
    for (const auto& [aggregate, points] : charted->points) {
      EstimateSeries& series = all.emplace_back(EstimateSeries{aggregate, charted->group});
      std::ranges::copy_if(points, std::back_inserter(series.points),
                           [&](const EstimatePoint& point) { return point.time > since; });
    }
  }
  return all;
}

}  // namespace bora::internal
