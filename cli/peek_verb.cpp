// `bora peek`: a sample of the tuples that a component emits.
#include <algorithm>
#include <cstdio>
#include <set>
#include <thread>

#include <fmt/core.h>

#include "cli/cluster_arguments.hpp"
#include "cli/cluster_peek.hpp"
#include "cli/json_reports.hpp"
#include "cli/messages.hpp"
#include "cli/reports.hpp"
#include "cli/verbs.hpp"
#include "connectors/terminal_text.hpp"
#include "topology-api/text.hpp"

namespace bora::cli {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Tuples = std::vector<internal::PeekedTuple>;

constexpr Option kStreamOption{.name = "stream", .letter = 's', .value = "STREAM", .help = "Only this stream"};
constexpr Option kCountOption{
    .name = "count", .letter = 'n', .value = "COUNT", .help = "Stop after so many tuples; by default 10"};

constexpr std::size_t kUsualCount = 10;
constexpr int kMaxCount = 10'000;
constexpr auto kPeekPause = 250ms;
constexpr auto kLongestSilence = 5s;

/// At most `count`, taken from the tasks in turn so that a busy one hides no other. The order stays.
Tuples thinned(Tuples tuples, std::size_t count) {
  if (tuples.size() <= count) return tuples;
  std::map<TaskId, std::size_t> turns;
  std::vector<std::pair<std::size_t, std::size_t>> turnAndIndex;
  turnAndIndex.reserve(tuples.size());
  for (std::size_t i = 0; i < tuples.size(); ++i) turnAndIndex.emplace_back(turns[tuples[i].task]++, i);
  std::ranges::sort(turnAndIndex);
  turnAndIndex.resize(count);
  std::ranges::sort(turnAndIndex, {}, [](const auto& entry) { return entry.second; });
  Tuples kept;
  kept.reserve(count);
  for (const auto& [turn, index] : turnAndIndex) kept.push_back(std::move(tuples[index]));
  return kept;
}

void print(const Tuples& tuples) {
  for (const internal::PeekedTuple& tuple : tuples) {
    const std::string line =
        fmt::format("{}  task {}  {}  {}", utcText(tuple.time), tuple.task, tuple.stream, tuple.json);
    fmt::print("{}\n", internal::forTerminal(line).text);
  }
  if (std::fflush(stdout) != 0) throw Error{"cannot write to standard output"};
}

ExitStatus peek(const Arguments& arguments) {
  const std::string name = checkedTopologyName(arguments.operands[0]);
  const std::string& component = arguments.operands[1];
  const std::string stream = arguments.has(kStreamOption.name) ? arguments.values(kStreamOption.name).front() : "";
  std::size_t count = kUsualCount;
  for (const std::string& text : arguments.values(kCountOption.name)) {
    count = static_cast<std::size_t>(parseCount("-n", text, kMaxCount));
  }

  NimbusClient nimbus{arguments};
  internal::TopologyReport topology;
  ClusterCursor cursor;
  std::set<std::string> told;
  const auto look = [&] {
    topology = nimbus.describe(name);
    ClusterPeek found = peekAtWorkers(nimbus, topology, component, stream, cursor);
    for (const std::string& silence : found.silences) {
      if (told.insert(silence).second) tell(silence);
    }
    return found;
  };

  // The first question starts the copying. Its answer has only what an earlier peek left behind.
  ClusterPeek last = look();
  Tuples all;
  for (auto heardAt = Clock::now(); all.size() < count && Clock::now() - heardAt < kLongestSilence;) {
    std::this_thread::sleep_for(kPeekPause);
    last = look();
    Tuples fresh = thinned(std::move(last.tuples), count - all.size());
    if (!arguments.has(kJsonOption.name)) print(fresh);
    if (!fresh.empty()) heardAt = Clock::now();
    std::ranges::move(fresh, std::back_inserter(all));
  }
  if (all.empty() && !last.answered) throw Error{"no worker answered"};
  if (arguments.has(kJsonOption.name)) fmt::print("{}\n", peekedJson(all));
  if (all.size() < count) {
    tell(fmt::format("{} has emitted nothing{}{} for {} s{}", internal::quoted(component), all.empty() ? "" : " more",
                     stream.empty() ? "" : " on " + internal::quoted(stream), kLongestSilence.count(),
                     topology.status == "ACTIVE" ? "" : "; the topology is " + topology.status));
  }
  return ExitStatus::Done;
}

std::string peekDetails() {
  return "Each line has the time, the task, the stream and the tuple as JSON, cut short after 4 KiB.\n"
         "It is a sample from all workers, and holds up no task. It ends early after 5 s without a tuple.\n";
}

}  // namespace

Verb peekVerb() {
  return {.name = "peek",
          .summary = "Show some of the tuples that a component emits",
          .operands = {"NAME", "COMPONENT"},
          .options = {kStreamOption, kCountOption, kJsonOption, kConfigFileOption},
          .details = peekDetails,
          .run = peek};
}

}  // namespace bora::cli
