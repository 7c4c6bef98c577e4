// `bora cluster`: a whole cluster on this machine.

#include <fmt/format.h>

#include <bora/value.hpp>

#include "cli/cluster_arguments.hpp"
#include "cli/cluster_control.hpp"
#include "cli/messages.hpp"
#include "cli/reports.hpp"
#include "cli/signals.hpp"
#include "cli/table.hpp"
#include "cli/verbs.hpp"
#include "topology-api/text.hpp"

namespace bora::cli {
namespace {

constexpr Option kSupervisorsOption{
    .name = "supervisors", .value = "N", .help = "For up: how many, with four slots each; 2 at first"};
constexpr Option kAsJsonOption{.name = "json", .help = "For up and status: list the daemons as JSON"};

std::optional<int> supervisorsOf(const Arguments& arguments) {
  if (!arguments.has(kSupervisorsOption.name)) return std::nullopt;
  const std::string text = arguments.values(kSupervisorsOption.name).front();
  return parseCount("'--supervisors'", text, ClusterHome::kMaxSupervisors);
}

void printJson(const ClusterHome& home) {
  const auto json = [](const std::string& text) { return Value{text}.toJson(); };
  std::vector<std::string> entries;
  for (const Daemon& daemon : home.daemons()) {
    const auto process = daemon.process();
    entries.push_back(fmt::format(R"({{"name":{},"role":{},"pid":{},"address":{},"config":{},"log":{}}})",
                                  json(daemon.name), json(daemon.role),
                                  process ? std::to_string(process->pid()) : "null", json(daemon.address.text()),
                                  json(daemon.configFile), json(daemon.log)));
  }
  fmt::print("{{\"home\":{},\"daemons\":[{}]}}\n", json(home.path()), fmt::join(entries, ","));
}

void printDaemons(const ClusterHome& home) {
  const std::vector<Daemon> daemons = home.daemons();
  if (daemons.empty()) return tell("there is no cluster here; 'bora cluster up' starts one");
  std::vector<Row> rows{{"DAEMON", "PID", "ADDRESS", "CONFIG", "LOG"}};
  for (const Daemon& daemon : daemons) {
    const auto process = daemon.process();
    rows.push_back({daemon.name, process ? std::to_string(process->pid()) : "down", daemon.address.text(),
                    daemon.configFile, daemon.log});
  }
  printTable("<<<<<", rows);
}

void up(const ClusterHome& home, const Arguments& arguments) {
  const std::optional<int> supervisors = supervisorsOf(arguments);
  handleStopSignals();
  const auto [started, ui] = bringUp(home, supervisors);
  const std::string where = internal::printable(home.path().native());
  tell(started == 0 ? fmt::format("the cluster in '{}' is already up", where)
                    : fmt::format("the cluster in '{}' is up: started {}", where, counted(started, "daemon")));
  tell(ui.url.empty() ? ui.problem : fmt::format("its web UI is at {}; 'bora ui' prints a link that signs in", ui.url));
  if (arguments.has(kAsJsonOption.name)) printJson(home);
}

void refuse(const Arguments& arguments, const Option& option) {
  if (!arguments.has(option.name)) return;
  throw UsageError{fmt::format("'bora cluster {}' has no option '--{}'", arguments.operands[0], option.name)};
}

ExitStatus run(const Arguments& arguments) {
  const std::string& action = arguments.operands[0];
  const ClusterHome home{internal::boraHome()};
  if (action == "up") {
    up(home, arguments);
  } else if (action == "down") {
    refuse(arguments, kSupervisorsOption);
    refuse(arguments, kAsJsonOption);
    tell(bringDown(home) == 0 ? "nothing was running" : "the cluster is down");
  } else if (action == "status") {
    refuse(arguments, kSupervisorsOption);
    arguments.has(kAsJsonOption.name) ? printJson(home) : printDaemons(home);
  } else {
    throw UsageError{fmt::format("'bora cluster' takes up, down or status, not {}", internal::quoted(action))};
  }
  return ExitStatus::Done;
}

std::string clusterDetails() {
  return "up      starts ZooKeeper, Nimbus and the supervisors, or those that are missing\n"
         "down    stops them and all workers; the topologies resume at the next up\n"
         "status  lists each daemon's pid, address, config file and log\n"
         "\n"
         "They listen on free loopback ports and keep everything in BORA_HOME, which is\n"
         "~/.bora by default. The other commands find the cluster there.\n";
}

}  // namespace

Verb clusterVerb() {
  return {.name = "cluster",
          .summary = "Start or stop a cluster on this machine",
          .operands = {"up|down|status"},
          .options = {kSupervisorsOption, kAsJsonOption},
          .details = clusterDetails,
          .run = run};
}

}  // namespace bora::cli
