// `bora run`: one worker with no peers, in this process.
#include <charconv>
#include <cstdio>
#include <cstdlib>

#include <fmt/format.h>

#include "cli/local_ui.hpp"
#include "cli/messages.hpp"
#include "cli/signals.hpp"
#include "cli/status_line.hpp"
#include "cli/topology_arguments.hpp"
#include "cli/topology_code.hpp"
#include "cli/verbs.hpp"
#include "topology-api/text.hpp"
#include "worker/local_run.hpp"

namespace bora::cli {
namespace {

using namespace std::chrono_literals;

/// How soon a signal or a failure is noticed. The end of a run is noticed at once.
constexpr auto kWatchInterval = 50ms;
constexpr auto kProgressInterval = 250ms;
/// How long executors get, after a failure, to return from user code and clean up.
constexpr auto kFailureGrace = 2s;

constexpr Option kFromOption{.name = "from",
                             .value = "PATH",
                             .help = "Start from this savepoint or checkpoint, if state.dir does not descend from it"};

constexpr Option kUiOption{.name = "ui", .help = "Serve the web UI on loopback, and print a link that signs in"};
constexpr Option kUiPortOption{
    .name = "ui-port", .value = "N", .help = "The same as --ui, on this port and not a free one"};

/// Unset if no UI is wanted.
std::optional<std::uint16_t> uiPortOf(const Arguments& arguments) {
  if (!arguments.has(kUiPortOption.name))
    return arguments.has(kUiOption.name) ? std::optional<std::uint16_t>{0} : std::nullopt;
  const std::string text = arguments.values(kUiPortOption.name).front();
  std::uint16_t port = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), port);
  if (error == std::errc{} && end == text.data() + text.size()) return port;
  throw UsageError{fmt::format("'--ui-port' takes a number from 0 to 65535, not {}", internal::quoted(text))};
}

bool isToStop(const std::optional<LocalUi>& ui) {
  return stopRequested() || (ui && ui->isKilled());
}

/// The figures of a run that has ended are still worth a look, and those of one that has failed most of all.
void keepServing(const std::optional<LocalUi>& ui, const std::optional<std::string>& failure = {}) {
  if (!ui || isToStop(ui)) return;
  if (failure) tell(*failure);
  tell("the web UI stays up with the final figures; interrupt to exit");
  while (!isToStop(ui)) std::this_thread::sleep_for(kWatchInterval);
}

double rateBetween(const TopologyStats& before, const TopologyStats& now) {
  const double seconds = (now.elapsed - before.elapsed).count();
  return seconds > 0 ? static_cast<double>(now.spouts.emitted - before.spouts.emitted) / seconds : 0;
}

/// Shows progress and passes on a request to stop, until the topology has ended or failed.
/// Returns whether it was stopped.
bool watch(internal::LocalRun& run, const std::optional<LocalUi>& ui) {
  bool draining = false;
  TopologyStats shown;
  for (auto waited = kWatchInterval; !run.waitFor(kWatchInterval) && !run.failure(); waited += kWatchInterval) {
    if (!draining && isToStop(ui)) {
      draining = true;
      // What bolts emit when they finish would be wrong for a run that is going to be resumed.
      run.takesCheckpoints() ? run.suspend() : run.drain();
      tell(stopRequested() ? "draining; interrupt again to stop at once" : "killed through the web UI; draining");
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

/// Leaves without destructors, which would wait for a stuck executor or free what it uses.
[[noreturn]] void abandon(const std::string& failure) {
  tell(failure);
  if (ftrylockfile(stdout) == 0) std::fflush(stdout);
  std::_Exit(static_cast<int>(ExitStatus::Failed));
}

std::string summary(const internal::LocalRun& run, bool stopped) {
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

ExitStatus runTopology(const Arguments& arguments) {
  const Config overrides = configOverrides(arguments);
  const std::optional<std::uint16_t> uiPort = uiPortOf(arguments);
  const std::filesystem::path file = locateTopology(arguments.operands[0]);
  const auto code = loadLocalCode(file);
  const auto topology = code->build(arguments.topologyArgs, overrides, {});
  internal::LocalOptions options{.name = file.stem()};
  if (arguments.has(kFromOption.name)) options.from = arguments.values(kFromOption.name).front();
  RecentErrors errors{*topology};
  if (uiPort) {
    LocalUi::prepare(*uiPort);
    options.onError = std::bind_front(&RecentErrors::add, &errors);
  }

  handleStopSignals();
  internal::LocalRun run{topology, std::move(options)};
  std::optional<LocalUi> ui;
  if (uiPort) tell("the web UI is at " + ui.emplace(run, errors, *topology, file.stem(), *uiPort).signInLink());
  if (const auto& restored = run.restored()) {
    tell(fmt::format("resuming from checkpoint {} in {}", restored->manifest().id,
                     internal::quoted(restored->folder().native())));
  }
  const bool stopped = watch(run, ui);
  if (const std::optional<std::string> failure = run.failure()) {
    const std::string cause = code->placed(*failure, arguments.topologyArgs, overrides);
    keepServing(ui, cause);
    if (!run.waitFor(kFailureGrace)) abandon(cause);
    throw Error{cause};
  }

  std::fflush(stdout);  // results come before the summary where both go to one place
  tell(summary(run, stopped));
  keepServing(ui);
  return ExitStatus::Done;
}

std::string details() {
  std::string text =
      "TOPOLOGY is a shared object that uses BORA_TOPOLOGY, a .yaml file, or the name of an example.\n"
      "What follows '--' becomes its args. It runs until its spouts have finished.\n"
      "Ctrl-C stops the spouts and lets the bolts finish; a second one exits at once.\n"
      "\n"
      "With -c state.dir=FOLDER it takes checkpoints there, and resumes from the last one.\n"
      "Ctrl-C then takes a checkpoint in place of letting the bolts finish.\n"
      "\n"
      "With --ui, a run that finishes or fails keeps serving its final figures until Ctrl-C.\n";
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
          .options = {kSetOption, kFromOption, kUiOption, kUiPortOption},
          .takesTopologyArgs = true,
          .details = details,
          .run = runTopology};
}

}  // namespace bora::cli
