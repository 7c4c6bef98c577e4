// `bora run`: one worker with no peers, in this process.
#include <cstdio>

#include <fmt/format.h>

#include "cli/cluster_arguments.hpp"
#include "cli/local_ui.hpp"
#include "cli/local_watch.hpp"
#include "cli/messages.hpp"
#include "cli/signals.hpp"
#include "cli/topology_arguments.hpp"
#include "cli/topology_code.hpp"
#include "cli/verbs.hpp"
#include "topology-api/text.hpp"

namespace bora::cli {
namespace {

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
  return static_cast<std::uint16_t>(parseCount("'--ui-port'", text, UINT16_MAX, /*min=*/0));
}

bool isToStop(const std::optional<LocalUi>& ui) {
  return stopRequested() || (ui && ui->isKilled());
}

/// The figures of a run that has ended are still worth a look, and those of one that has failed most of all.
void keepServing(const std::optional<LocalUi>& ui, const std::optional<std::string>& failure = {}) {
  if (!ui || isToStop(ui)) return;
  if (failure) tellFailure(*failure);
  tell("the web UI stays up with the final figures; interrupt to exit");
  while (!isToStop(ui)) std::this_thread::sleep_for(kWatchInterval);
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
  const bool stopped = watch(run, [&] { return isToStop(ui); });
  if (const std::optional<std::string> failure = run.failure()) {
    const std::string cause = code->placed(*failure, arguments.topologyArgs, overrides);
    keepServing(ui, cause);
    leaveFailedRun(run, cause);
  }

  std::fflush(stdout);  // results come before the summary where both go to one place
  tell(summaryOf(run, stopped));
  keepServing(ui);
  return ExitStatus::Done;
}

std::string runDetails() {
  std::string text =
      "TOPOLOGY is a shared object that uses BORA_TOPOLOGY, a .yaml or .sql file, or the name of an example.\n"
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
          .details = runDetails,
          .run = runTopology};
}

}  // namespace bora::cli
