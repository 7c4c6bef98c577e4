// `bora run`: one worker with no peers, in this process.
#include <cstdio>
#include <cstdlib>

#include <fmt/format.h>

#include "cli/messages.hpp"
#include "cli/signals.hpp"
#include "cli/status_line.hpp"
#include "cli/topology_arguments.hpp"
#include "cli/verbs.hpp"
#include "worker/topology_library.hpp"
#include "worker/worker.hpp"

namespace bora::cli {
namespace {

using namespace std::chrono_literals;

/// How soon a signal or a failure is noticed. The end of a run is noticed at once.
constexpr auto kWatchInterval = 50ms;
constexpr auto kProgressInterval = 250ms;
/// How long executors get, after a failure, to return from user code and clean up.
constexpr auto kFailureGrace = 2s;

double rateBetween(const TopologyStats& before, const TopologyStats& now) {
  const double seconds = (now.elapsed - before.elapsed).count();
  return seconds > 0 ? static_cast<double>(now.spouts.emitted - before.spouts.emitted) / seconds : 0;
}

/// Shows progress and passes on a request to stop, until the topology has ended or failed.
/// Returns whether it was drained.
bool watch(internal::Worker& worker) {
  bool draining = false;
  TopologyStats shown;
  for (auto waited = kWatchInterval; !worker.waitFor(kWatchInterval) && !worker.failure(); waited += kWatchInterval) {
    if (!draining && stopRequested()) {
      draining = true;
      worker.drain();
      tell("draining; interrupt again to stop at once");
    }
    if (waited % kProgressInterval != 0ms) continue;
    TopologyStats now = worker.stats();
    showStatusLine(fmt::format("{} {:.0f} s: {}", draining ? "draining" : "running", now.elapsed.count(),
                               describeCounts(now.spouts, rateBetween(shown, now))));
    shown = std::move(now);
  }
  hideStatusLine();
  return draining;
}

/// Leaves without destructors, which would wait for a stuck executor or free what it uses.
[[noreturn]] void abandon(const std::string& failure) {
  tell(failure);
  if (ftrylockfile(stdout) == 0) std::fflush(stdout);
  std::_Exit(static_cast<int>(ExitStatus::Failed));
}

ExitStatus run(const Arguments& arguments) {
  const Config overrides = configOverrides(arguments);
  const internal::TopologyLibrary library{locateTopology(arguments.operands[0])};
  const auto topology = library.build(arguments.topologyArgs, overrides);

  handleStopSignals();
  internal::Worker worker{topology};
  const bool drained = watch(worker);
  if (const std::optional<std::string> failure = worker.failure()) {
    if (!worker.waitFor(kFailureGrace)) abandon(*failure);
    throw Error{*failure};
  }

  std::fflush(stdout);  // results come before the summary where both go to one place
  const TopologyStats stats = worker.stats();
  tell(fmt::format("{} in {:.2f} s: {}", drained ? "drained" : "finished", stats.elapsed.count(),
                   describeCounts(stats.spouts, rateBetween({}, stats))));
  return ExitStatus::Done;
}

std::string details() {
  std::string text =
      "TOPOLOGY is a shared object that uses BORA_TOPOLOGY, or the name of an example.\n"
      "What follows '--' becomes its args. It runs until its spouts have finished.\n"
      "Ctrl-C stops the spouts and lets the bolts finish; a second one exits at once.\n";
  if (const auto examples = exampleNames(); !examples.empty()) {
    text += fmt::format("\nExamples: {}\n", fmt::join(examples, ", "));
  }
  return text;
}

}  // namespace

Verb runVerb() {
  return {.name = "run",
          .summary = "Run a topology in this process",
          .operands = {"TOPOLOGY"},
          .options = {kSetOption},
          .takesTopologyArgs = true,
          .details = details,
          .run = run};
}

}  // namespace bora::cli
