#include "cli/topology_watch.hpp"

#include <algorithm>
#include <thread>

#include <fmt/core.h>

#include "cli/messages.hpp"
#include "cli/reports.hpp"
#include "cli/status_line.hpp"
#include "topology-api/text.hpp"

namespace bora::cli {
namespace {

using namespace std::chrono_literals;
using Duration = std::chrono::steady_clock::duration;
using internal::TopologyReport;

constexpr Duration kShortestPause = 10ms;
constexpr Duration kLongestPause = 200ms;
constexpr auto kErrorInterval = 500ms;
constexpr auto kRateInterval = 1s;
/// Of one look at the errors. A failing bolt can report thousands.
constexpr std::size_t kMaxErrorsShown = 10;
/// So many crashes of one worker show that waiting is of no use.
constexpr int kMaxCrashes = 4;

double seconds(Duration duration) {
  return std::chrono::duration<double>{duration}.count();
}

/// What a topology is held up by.
std::string obstacle(const TopologyReport& report) {
  if (!report.problem.empty()) return report.problem;
  std::map<std::string_view, int> states;
  for (const internal::WorkerReport& worker : report.workers) ++states[stateName(worker.state)];
  std::string text = "it is " + report.status;
  for (const auto& [state, count] : states) text += fmt::format(", with {} {}", counted(count, "worker"), state);
  return text;
}

}  // namespace

void throwIfUndone(const TopologyReport& report, std::string_view change) {
  if (report.refusal.empty()) return;
  throw Error{fmt::format("'{}' was not {}, and goes on as before: {}", report.name, change, report.refusal)};
}

TopologyWatch::TopologyWatch(NimbusClient& nimbus, std::string name, std::string id,
                             std::chrono::system_clock::time_point since)
    : nimbus_(nimbus), supervisors_(nimbus), name_(std::move(name)), id_(std::move(id)), since_(since) {
  nimbus_.bePatient();
}

TopologyReport TopologyWatch::await(std::string_view goal, std::chrono::milliseconds patience, const Condition& done) {
  for (const Clock::time_point deadline = Clock::now() + patience;; pause()) {
    TopologyReport report = look();
    if (report.status == "FINISHED" || done(report)) return report;
    if (std::ranges::any_of(crashes_, [](const auto& worker) { return worker.second >= kMaxCrashes; })) {
      throw Error{
          fmt::format("'{0}' has not {1}, because a worker keeps crashing; see 'bora errors {0}', and end it "
                      "with 'bora kill {0}'",
                      name_, goal)};
    }
    if (Clock::now() >= deadline) {
      throw Error{fmt::format("'{}' has not {} after {:.0f} s, and the cluster keeps trying: {}", name_, goal,
                              seconds(patience), obstacle(report))};
    }
  }
}

void TopologyWatch::awaitRemoval(std::chrono::milliseconds patience) {
  const Clock::time_point deadline = Clock::now() + patience;
  for (; const std::optional<TopologyReport> report = nimbus_.describe(name_, id_); pause()) {
    if (Clock::now() < deadline) continue;
    throw Error{fmt::format("'{}' has not gone after {:.0f} s, and the cluster keeps trying: {}", name_,
                            seconds(patience), obstacle(*report))};
  }
}

void TopologyWatch::followToEnd() {
  TopologyReport report = look();
  Clock::time_point measuredAt = started_;
  std::uint64_t emitted = 0;
  double rate = 0;
  for (; report.status != "FINISHED"; report = look()) {
    const Counts spouts = spoutCounts(report);
    if (const Clock::time_point now = Clock::now(); now - measuredAt >= kRateInterval) {
      // Counts start again when a worker does.
      rate = static_cast<double>(spouts.emitted - std::min(emitted, spouts.emitted)) / seconds(now - measuredAt);
      emitted = spouts.emitted;
      measuredAt = now;
    }
    showStatusLine(fmt::format("{} {:.0f} s: {}", internal::printable(report.status), seconds(Clock::now() - started_),
                               describeCounts(spouts, rate)));
    pause();
  }
  const double elapsed = seconds(Clock::now() - started_);
  hideStatusLine();
  showNewErrors(report);
  if (report.takesCheckpoints) {
    if (report.rollbacks > 0) tell(counted(report.rollbacks, "rollback") + " to a checkpoint on the way");
  } else if (report.restarts > 0) {
    tell(counted(report.restarts, "worker restart") +
         " on the way: tuples were replayed, and what those workers' bolts held in memory was lost");
  }
  const Counts spouts = spoutCounts(report);
  tell(fmt::format("'{}' finished in {:.2f} s: {}", name_, elapsed,
                   describeCounts(spouts, static_cast<double>(spouts.emitted) / elapsed)));
}

TopologyReport TopologyWatch::look() {
  std::optional<TopologyReport> report = nimbus_.describe(name_, id_);
  if (!report || report->status == "KILLED") throw Error{fmt::format("'{}' was killed", name_)};
  if (report->status == "FAILED") throw TopologyFailed{fmt::format("'{}' failed: {}", name_, report->problem)};
  if (Clock::now() - errorsRead_ >= kErrorInterval) showNewErrors(*report);
  return std::move(*report);
}

void TopologyWatch::pause() const {
  std::this_thread::sleep_for(std::clamp((Clock::now() - started_) / 100, kShortestPause, kLongestPause));
}

void TopologyWatch::showNewErrors(const TopologyReport& report) {
  supervisors_.refresh(report);
  auto errors = supervisors_.errorsOf(id_).value_or(std::vector<internal::ErrorReport>{});
  std::erase_if(errors, [&](const internal::ErrorReport& error) {
    return error.time <= shownUntil_.try_emplace(error.worker, since_).first->second;
  });
  std::size_t seen = 0;
  for (const internal::ErrorReport& error : errors) {
    shownUntil_[error.worker] = error.time;
    if (!error.signal.empty()) ++crashes_[error.worker];
    if (++seen <= kMaxErrorsShown) tell(headline(error));
  }
  if (seen > kMaxErrorsShown) tell(fmt::format("and {} more; see 'bora errors {}'", seen - kMaxErrorsShown, name_));
  errorsRead_ = Clock::now();
}

}  // namespace bora::cli
