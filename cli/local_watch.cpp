#include "cli/local_watch.hpp"

#include <cstdio>
#include <cstdlib>

#include <fmt/core.h>

#include "cli/messages.hpp"
#include "cli/signals.hpp"
#include "cli/status_line.hpp"
#include "cli/verb.hpp"
#include "topology-api/text.hpp"

namespace bora::cli {
namespace {

using namespace std::chrono_literals;

constexpr auto kProgressInterval = 250ms;
/// How long executors get, after a failure, to return from user code and clean up.
constexpr auto kFailureGrace = 2s;

double rateBetween(const TopologyStats& before, const TopologyStats& now) {
  const double seconds = (now.elapsed - before.elapsed).count();
  return seconds > 0 ? static_cast<double>(now.spouts.emitted - before.spouts.emitted) / seconds : 0;
}

void stop(internal::LocalRun& run) {
  // What bolts emit when they finish would be wrong for a run that is going to be resumed.
  run.takesCheckpoints() ? run.suspend() : run.drain();
  tell(stopRequested() ? "draining; interrupt again to stop at once" : "killed through the web UI; draining");
}

}  // namespace

bool watch(internal::LocalRun& run, const std::function<bool()>& isToStop, Stopping stopping) {
  bool draining = false;
  TopologyStats shown;
  for (auto waited = kWatchInterval; !run.waitFor(kWatchInterval) && !run.failure(); waited += kWatchInterval) {
    if (!draining && isToStop()) {
      draining = true;
      if (stopping == Stopping::Abandon) break;
      stop(run);
    }
    if (waited % kProgressInterval != 0ms) continue;
    TopologyStats now = run.stats();
    showStatusLine(fmt::format("{} {:.0f} s: {}", draining ? "draining" : "running", now.elapsed.count(),
                               describeCounts(now.spouts, rateBetween(shown, now))));
    shown = std::move(now);
  }
  hideStatusLine();
  return draining;
}

void leaveFailedRun(internal::LocalRun& run, const std::string& cause) {
  if (run.waitFor(kFailureGrace)) throw Error{cause};
  // Destructors would wait for the stuck executor, or free what it uses.
  tellFailure(cause);
  if (ftrylockfile(stdout) == 0) std::fflush(stdout);
  std::_Exit(static_cast<int>(ExitStatus::Failed));
}

std::string summaryOf(const internal::LocalRun& run, bool stopped) {
  const TopologyStats stats = run.stats();
  const char* const verb = !stopped ? "finished" : (run.takesCheckpoints() ? "suspended" : "drained");
  std::string text = fmt::format("{} in {:.2f} s: {}", verb, stats.elapsed.count(),
                                 describeCounts(stats.spouts, rateBetween({}, stats)));
  for (const auto& [component, counts] : stats.components) {
    if (counts.late > 0) text += fmt::format("; {} late at {}", counts.late, internal::quoted(component));
  }
  if (!run.takesCheckpoints()) return text;
  const CheckpointStats& checkpoints = stats.checkpoints;
  text += fmt::format("; {} checkpoint{}, the longest {:.0f} ms", checkpoints.committed,
                      checkpoints.committed == 1 ? "" : "s", checkpoints.longestTime.count() * 1e3);
  if (checkpoints.failed > 0) text += fmt::format(", and {} that failed", checkpoints.failed);
  if (stats.rollbacks > 0) text += fmt::format("; {} rollback{}", stats.rollbacks, stats.rollbacks == 1 ? "" : "s");
  if (stopped) return text + "; run it again to go on";
  if (run.restored() && stats.spouts.emitted == 0)
    text += "; there was no new input, so empty state.dir to start afresh";
  return text;
}

}  // namespace bora::cli
