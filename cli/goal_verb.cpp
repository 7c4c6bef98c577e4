// `bora goal`: shows or changes the goal of an estimator in a running topology.
#include <algorithm>
#include <thread>
#include <utility>

#include <fmt/core.h>

#include "cli/cluster_arguments.hpp"
#include "cli/cluster_board.hpp"
#include "cli/goal_report.hpp"
#include "cli/json_reports.hpp"
#include "cli/messages.hpp"
#include "cli/quantities.hpp"
#include "cli/verbs.hpp"
#include "sampling-bolts/manager/notes.hpp"
#include "topology-api/text.hpp"

namespace bora::cli {
namespace {

using namespace std::chrono_literals;
using internal::nameOf;
using Kind = Goal::Kind;

constexpr Option kErrorOption{.name = "error", .value = "SHARE", .help = "The greatest relative error: 2% or 0.02"};
constexpr Option kConfidenceOption{
    .name = "confidence", .value = "SHARE", .help = "How sure that and the intervals are: 95% or 0.95"};
constexpr Option kLatencyOption{
    .name = "latency", .value = "TIME", .help = "The longest from a source to the estimator: 200ms or 2s"};
constexpr Option kCpuOption{.name = "cpu", .value = "CORES", .help = "For the whole topology: 0.5, or 50% of one core"};

constexpr auto kGoalPatience = 30s;
constexpr auto kSilence = 2s;
constexpr auto kGoalPause = 100ms;

template <class T>
void change(std::optional<T>& part, const Arguments& arguments, const Option& option,
            T (*parse)(std::string_view, std::string_view)) {
  for (const std::string& text : arguments.values(option.name)) {
    part = text == "none" ? std::nullopt : std::optional{parse(fmt::format("--{}", option.name), text)};
  }
}

/// Throws `UsageError`.
Goal changed(Goal goal, const Arguments& arguments) {
  goal.ranking = rankingOf(goal);  // first, so that new parts come last
  change(goal.error, arguments, kErrorOption, parseShare);
  change(goal.confidence, arguments, kConfidenceOption, parseShare);
  change(goal.latency, arguments, kLatencyOption, parseTime);
  change(goal.cpu, arguments, kCpuOption, parseCores);
  goal.confidence = goal.confidence.value_or(internal::kDefaultConfidence);
  goal.ranking = rankingOf(goal);

  // The parts that were named share out their places in the order of the flags. The others keep theirs.
  std::vector<Kind> named;
  for (const std::string& option : arguments.optionOrder) {
    std::ranges::copy_if(goal.ranking, std::back_inserter(named), [&](Kind kind) { return nameOf(kind) == option; });
  }
  auto next = named.begin();
  for (Kind& place : goal.ranking) {
    if (arguments.has(nameOf(place))) place = *next++;
  }
  return goal;
}

/// One estimator of a running topology. Its workers may come and go meanwhile.
class RunningEstimator {
 public:
  RunningEstimator(const Arguments& arguments, const std::string& name, std::string component)
      : nimbus_(arguments), topology_(nimbus_.describe(name)), component_(std::move(component)) {
    checkComponent(topology_, component_);
    std::vector<std::string> withGoals;
    await("started", [&] {
      withGoals = componentsWithGoals(explanationOf(nimbus_, topology_));
      return true;
    });
    if (std::ranges::count(withGoals, component_) > 0) return;
    const std::string hint = internal::suggestion(component_, withGoals);
    throw Error{fmt::format(
        "{} was not started with a goal{}", internal::quoted(component_),
        hint.empty() ? "; give an estimator one in the code, or submit with -c sampling.goal.error=0.02" : hint)};
  }

  GoalStatus status() {
    std::optional<GoalStatus> status;
    await("reported", [&] { return (status = look()).has_value(); });
    return *status;
  }

  /// The operator's last goal, which the estimator may have yet to take.
  std::optional<Goal> posted() {
    const internal::Topic<Goal> topic{component_};
    const internal::OperatorNotes notes = nimbus_.call(internal::nimbus_rpc::kNotes, {topology_.name});
    const auto note = notes.find(topic.name());
    return note == notes.end() ? std::nullopt : internal::Topic<Goal>::decode(note->second.bytes);
  }

  GoalStatus set(const Goal& goal) {
    ClusterBoard board{nimbus_, topology_};
    try {
      setGoal(board, component_, goal);
    } catch (const TopologyError& impossible) {
      throw UsageError{impossible.what()};
    }
    nimbus_.bePatient();
    std::optional<GoalStatus> status;
    std::optional<Goal> latest;
    await("taken the goal, which the cluster keeps for it,",
          [&] { return (latest = posted()) != goal || ((status = look()) && status->goal == goal); });
    if (latest == goal) return status.value();
    throw Error{fmt::format("before {} took the goal, {}", internal::quoted(component_),
                            latest ? "it was changed again, to " + goalText(*latest) : "its code was replaced")};
  }

 private:
  std::optional<GoalStatus> look() { return goalStatus(ClusterBoard{nimbus_, topology_}, component_); }

  /// Outlasts workers that do not answer. `deed` ends the sentence "it has not ...".
  void await(std::string_view deed, const std::function<bool()>& done) {
    bool hasTold = false;
    for (const auto start = std::chrono::steady_clock::now();; std::this_thread::sleep_for(kGoalPause)) {
      std::string obstacle;
      try {
        if (done()) return;
      } catch (const Error& error) {
        if (topology_.workers.empty()) throw;
        obstacle = fmt::format(": {}", error.what());
      }
      const auto waited = std::chrono::steady_clock::now() - start;
      if (waited > kGoalPatience) {
        throw Error{fmt::format("{} has not {} after {} s{}", internal::quoted(component_), deed, kGoalPatience.count(),
                                obstacle)};
      }
      if (waited > kSilence && !std::exchange(hasTold, true)) {
        tell(fmt::format("waiting up to {} s for {}{}", kGoalPatience.count(), internal::quoted(component_), obstacle));
      }
      topology_ = nimbus_.describe(topology_.name);
    }
  }

  NimbusClient nimbus_;
  internal::TopologyReport topology_;
  std::string component_;
};

ExitStatus goal(const Arguments& arguments) {
  const std::string name = checkedTopologyName(arguments.operands[0]);
  const std::string& component = arguments.operands[1];
  std::ignore = changed({}, arguments);  // a mistake in a value needs no cluster to show

  RunningEstimator estimator{arguments, name, component};
  GoalStatus status = estimator.status();
  const Goal present = estimator.posted().value_or(status.goal);
  const auto isGiven = [&](const Option& option) { return arguments.has(option.name); };
  if (std::ranges::any_of(std::array{kErrorOption, kConfidenceOption, kLatencyOption, kCpuOption}, isGiven)) {
    status = estimator.set(changed(present, arguments));
    tell(fmt::format("the goal of {} is now {}", internal::quoted(component), goalText(status.goal)));
    if (!arguments.has(kJsonOption.name)) return ExitStatus::Done;
  } else if (present != status.goal) {
    tell(fmt::format("{} has yet to take its new goal: {}", internal::quoted(component), goalText(present)));
  }
  arguments.has(kJsonOption.name) ? fmt::print("{}\n", goalStatusJson(status)) : printGoalStatus(status);
  return ExitStatus::Done;
}

std::string goalDetails() {
  return "COMPONENT is an estimator that was started with a goal. With no part of a goal given, this shows\n"
         "the goal and how it is being met. Otherwise it changes those parts, keeps the others, and returns\n"
         "once the topology has taken them. The value 'none' drops a part. Of parts that are given together,\n"
         "the earlier is kept when they conflict. The change lasts until 'bora submit --replace'.\n";
}

}  // namespace

Verb goalVerb() {
  return {.name = "goal",
          .summary = "Show or change the goal of a running estimator",
          .operands = {"NAME", "COMPONENT"},
          .options = {kErrorOption, kConfidenceOption, kLatencyOption, kCpuOption, kJsonOption, kConfigFileOption},
          .details = goalDetails,
          .run = goal};
}

}  // namespace bora::cli
