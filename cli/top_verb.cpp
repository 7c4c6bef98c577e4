// `bora top`: a topology's rates, latencies and bottleneck, live in the terminal.
#include <fmt/core.h>

#include "cli/cluster_arguments.hpp"
#include "cli/json_reports.hpp"
#include "cli/nimbus_client.hpp"
#include "cli/quantities.hpp"
#include "cli/top_view.hpp"
#include "cli/verbs.hpp"
#include "monitor/live_json.hpp"

namespace bora::cli {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using internal::LiveView;

constexpr Option kIntervalOption{
    .name = "interval", .letter = 'i', .value = "SECONDS", .help = "Renew the figures so often; by default 1"};
constexpr Option kOnceOption{.name = "once", .help = "Print the table once, as in a pipe"};

std::string liveJsonOf(NimbusClient& nimbus, const std::string& name) {
  std::string json;
  nimbus.withLeader(
      [&](internal::RpcClient& leader) { json = leader.call(internal::nimbus_rpc::kLive, name, kReadTimeout); });
  return json;
}

/// Until the user quits or the topology is removed. While no Nimbus answers, the last view stays, marked as stale.
void watch(NimbusClient& nimbus, LiveView view, std::chrono::milliseconds interval) {
  nimbus.cluster();  // to know the standbys before the leader is lost
  nimbus.beImpatient();
  FullScreen screen;
  std::string outage;
  Clock::time_point heardAt = Clock::now();
  for (Clock::time_point due = heardAt + interval;;) {
    screen.draw(topLines(view, screenSize(), outage));
    const FullScreen::Event event = screen.await(due);
    if (event == FullScreen::Event::Quit) return;
    if (event == FullScreen::Event::NeedsRedrawing) continue;
    try {
      view = internal::liveViewFromJson(liveJsonOf(nimbus, view.name));
      heardAt = Clock::now();
      outage.clear();
    } catch (const NoSuchTopology&) {
      throw;
    } catch (const Error& error) {
      const std::chrono::duration<double> age = Clock::now() - heardAt;
      outage = fmt::format("these figures are {} old; {}", ageText(age.count()), error.what());
    }
    due = Clock::now() + interval;
  }
}

ExitStatus top(const Arguments& arguments) {
  const std::string name = checkedTopologyName(arguments.operands[0]);
  std::chrono::milliseconds interval = 1s;
  for (const std::string& text : arguments.values(kIntervalOption.name)) {
    interval = parseSeconds("--interval", text, 0.1, 3'600);
  }
  NimbusClient nimbus{arguments};
  const std::string json = liveJsonOf(nimbus, name);
  LiveView view = internal::liveViewFromJson(json);
  if (arguments.has(kJsonOption.name)) {
    fmt::print("{}\n", topJson(json));
  } else if (arguments.has(kOnceOption.name) || !FullScreen::isPossible()) {
    for (const ScreenLine& line : topLines(view, {.columns = screenSize().columns})) fmt::print("{}\n", line.text);
  } else {
    watch(nimbus, std::move(view), interval);
  }
  return ExitStatus::Done;
}

std::string topDetails() {
  return "The figures are of the last few seconds. P50 and P99 are the time to complete a tree for a spout,\n"
         "and to execute a tuple for a bolt. BUSY is the share of time spent working, and BLOCKED that spent\n"
         "held back by slower bolts. A star marks the bottleneck. The key q or Ctrl-C quits.\n"
         "With --json, or if standard output is no terminal, it prints once.\n";
}

}  // namespace

Verb topVerb() {
  return {.name = "top",
          .summary = "Watch a topology's rates, latencies and bottleneck",
          .operands = {"NAME"},
          .options = {kIntervalOption, kOnceOption, kJsonOption, kConfigFileOption},
          .details = topDetails,
          .run = top};
}

}  // namespace bora::cli
