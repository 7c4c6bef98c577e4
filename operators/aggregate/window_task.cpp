#include "operators/aggregate/window_task.hpp"

#include <queue>

#include <fmt/core.h>

#include "operators/aggregate/query.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

using Function = detail::WindowQuery::Function;

constexpr std::string_view kDeadlines = "deadlines";
constexpr std::string_view kEarlyPeriods = "early periods";
constexpr std::string_view kLatePeriods = "late periods";
/// Ordering the last panes holds their groups in memory, which state on disk may not fit.
constexpr std::size_t kMostGroupsOrdered = 100'000;

Time wallClock() {
  return std::chrono::system_clock::now();
}

Time endOfPeriod(std::chrono::nanoseconds period) {
  return clampedTime((floorDivide(nanosOf(wallClock()), period.count()) + 1) * period.count());
}

void warnOfWeights(const detail::WindowQuery& query, TaskContext& context) {
  const auto isBuiltIn = [](const auto& aggregate) { return aggregate.function != Function::Custom; };
  if (context.isBelowSampler() && context.taskIndex() == 0 && std::ranges::any_of(query.aggregates, isBuiltIn)) {
    context.log().warn(
        "this WindowAggregate is below a sampler and ignores weights, so its results describe the sample and not the "
        "stream; an Estimator uses them");
  }
}

std::vector<std::size_t> placesOf(const Fields& fields, const std::vector<std::optional<std::string>>& layout) {
  std::vector<std::size_t> places;
  places.reserve(fields.size());
  for (const std::string& field : fields) {
    places.push_back(static_cast<std::size_t>(std::find(layout.begin(), layout.end(), field) - layout.begin()));
  }
  return places;
}

[[noreturn]] void rejectUntimed(const Tuple& tuple, const WindowHost& host) {
  const bool canChooseClock = host.kind == WindowHost{}.kind;
  throw TopologyError{fmt::format(
      "a tuple from {} has no event time; emit it with .at(time), name the source's time field, {}",
      internal::quoted(tuple.sourceComponent()),
      canChooseClock ? "call useIngestionTime() on the spout, or call byProcessingTime() on the WindowAggregate"
                     : "or call useIngestionTime() on the spout")};
}

}  // namespace

void checkSavedQuery(const detail::WindowQuery& query, const WindowHost& host, TaskContext& context) {
  const TaskState<std::string> saved = context.state().broadcast<std::string>("query");
  const std::string description = host.description ? *host.description : describe(query);
  if (!saved->empty() && *saved != description) {
    throw StateError{
        fmt::format("the state of {} is that of '{}', and not of '{}'; give the new {} another component id",
                    internal::quoted(context.componentId()), printable(*saved), printable(description), host.kind)};
  }
  *saved = description;
}

WindowTask::WindowTask(const detail::WindowQuery& query, TaskContext& context, WindowHost host)
    : context_(context),
      host_(std::move(host)),
      measure_(measureOf(query)),
      trigger_(query.trigger.value_or(Trigger{})),
      keyLayout_(layOutKey(query.groupBy, context.state().keyFields())),
      aggregates_(query, context),
      writer_(query, host_, aggregates_, context, placesOf(query.groupBy, keyLayout_)),
      rules_(query, aggregates_, writer_),
      partlyLate_(context.metrics().counter("partly_late")),
      outside_(context.metrics().counter("outside_windows")) {
  checkSavedQuery(query, host_, context);
  warnOfWeights(query, context);
  State& state = context.state();
  groups_ = state.value<GroupWindows>("groups");
  if (measure_ == WindowMeasure::EventTime) deadlines_ = state.timers(kDeadlines, TimeDomain::Event);
  if (measure_ == WindowMeasure::ProcessingTime) deadlines_ = state.timers(kDeadlines);
  if (trigger_.earlyPeriod) earlyPeriods_ = state.timers(kEarlyPeriods);
  if (trigger_.latePeriod) latePeriods_ = state.timers(kLatePeriods);
}

WindowTask::KeyLayout WindowTask::layOutKey(const Fields& groupBy, const Fields& groupedBy) {
  KeyLayout layout;
  // Only a single task can be grouped by a field outside `groupBy`, and it owns whatever key there is.
  for (const std::string& field : groupedBy) {
    layout.push_back(std::ranges::count(groupBy, field) > 0 ? std::optional{field} : std::nullopt);
  }
  for (const std::string& field : groupBy) {
    if (std::ranges::count(groupedBy, field) == 0) layout.emplace_back(field);
  }
  return layout;
}

const WindowTask::Input& WindowTask::inputOf(const Tuple& tuple, const Collector& out) {
  for (const Input& input : inputs_) {
    if (input.fields == &tuple.fields()) [[likely]]
      return input;
  }
  Input input{&tuple.fields(), {}, {}, ownLateStream(tuple.sourceComponent(), tuple.sourceStream())};
  for (const auto& field : keyLayout_) {
    input.key.push_back(field ? std::optional{tuple.positionOf(*field)} : std::nullopt);
  }
  for (const std::string& field : aggregates_.inputs()) input.values.push_back(tuple.positionOf(field));
  // A task cannot list its inputs or its streams, so it asks for the stream that only some inputs have.
  try {
    (void)out.stream(input.lateStream);
  } catch (const TopologyError&) {
    input.lateStream = kLateStream;
  }
  return inputs_.emplace_back(std::move(input));
}

void WindowTask::execute(const Tuple& in, Collector& out) {
  if (measure_ == WindowMeasure::EventTime && !in.hasEventTime()) rejectUntimed(in, host_);
  const Input& input = inputOf(in, out);
  aggregates_.read(in, input.values);
  key_.clear();
  for (const auto& position : input.key) position ? key_.append(in.get<Encoded>(*position)) : key_.append(nullptr);
  writer_.aim(key_, &out);

  GroupWindows& group = groups_[key_];
  Time now = group.progress;
  Time time{};
  if (measure_ == WindowMeasure::EventTime) {
    now = std::max(now, context_.watermark());
    time = in.eventTime();
  } else if (measure_ == WindowMeasure::ProcessingTime) {
    clock_ = std::max(clock_, wallClock());
    time = now = std::max(now, clock_);
  } else {
    if (measure_ == WindowMeasure::Count) time = now = std::max(now, Time{});
    if (in.hasEventTime()) group.latest = std::max(group.latest, in.eventTime());
  }
  if (group.due && *group.due <= now) rules_.advance(group, now);  // the clock is ahead of its timers
  group.progress = now;

  if (Partial* const partial = shortcut(group, time, now)) {
    aggregates_.add(*partial);
  } else {
    addSlowly(group, input, in, time, out);
  }
  if (measure_ != WindowMeasure::Count) return;
  const Time next = time + Time::duration{1};
  if (group.due && *group.due <= next) {
    rules_.advance(group, next);
    group.due = group.hasWindows() ? std::optional{rules_.deadline(group)} : std::nullopt;
  }
  group.progress = next;
}

Partial* WindowTask::shortcut(GroupWindows& group, Time time, Time now) const {
  if (measure_ != WindowMeasure::None) return time >= now ? group.slices.recent(time) : nullptr;
  // Only triggers care how many tuples no pane has reported.
  const bool isPlain = !trigger_.earlyPeriod && !trigger_.earlyCount && !group.open.empty();
  return isPlain ? &group.open.begin()->second.partial : nullptr;
}

void WindowTask::addSlowly(GroupWindows& group, const Input& input, const Tuple& in, Time time, Collector& out) {
  WindowRules::Outcome outcome{};
  try {
    outcome = rules_.add(group, in, time);
  } catch (...) {
    settle(key_, group);  // it may be new, and empty
    throw;
  }
  settle(key_, group);
  if (outcome == WindowRules::Outcome::Late) {
    context_.reportLate(in);
    out.anchored(in).stream(input.lateStream).emitValues(in);
  } else if (outcome == WindowRules::Outcome::Outside) {
    outside_.add();
  } else if (outcome == WindowRules::Outcome::PartlyLate) {
    if (partlyLate_.value() == 0) {
      context_.log().warn(
          "a tuple came after some of its windows had closed, and counts only in the others; the metric partly_late "
          "counts such tuples, and a longer watermark delay or allowLateness() would take them in");
    }
    partlyLate_.add();
  }
}

void WindowTask::settle(const Key& key, GroupWindows& group) {
  if (!group.hasWindows()) {
    if (measure_ != WindowMeasure::Count) erase(key, group);  // by count, the ordinal must stay
    return;
  }
  // A timer that is too early is left to fire for nothing, which spares a growing session one for each tuple.
  if (const Time deadline = rules_.deadline(group); !group.due || deadline < *group.due) {
    if (deadlines_ && group.due) deadlines_->cancel(key, *group.due);
    if (deadlines_) deadlines_->set(key, deadline);
    group.due = deadline;
  }
  if (trigger_.earlyPeriod && !group.earlyDue && rules_.awaitsEarlyPeriod(group)) {
    earlyPeriods_.set(key, group.earlyDue.emplace(endOfPeriod(*trigger_.earlyPeriod)));
  }
  if (trigger_.latePeriod && !group.lateDue && rules_.awaitsLatePeriod(group)) {
    latePeriods_.set(key, group.lateDue.emplace(endOfPeriod(*trigger_.latePeriod)));
  }
}

void WindowTask::erase(const Key& key, const GroupWindows& group) {
  if (deadlines_ && group.due) deadlines_->cancel(key, *group.due);
  if (group.earlyDue) earlyPeriods_.cancel(key, *group.earlyDue);
  if (group.lateDue) latePeriods_.cancel(key, *group.lateDue);
  groups_.erase(key);
}

void WindowTask::onTimer(const Timer& timer, Collector& out) {
  writer_.aim(timer.key, &out);
  GroupWindows& group = groups_[timer.key];
  if (timer.name == kDeadlines) {
    if (measure_ == WindowMeasure::ProcessingTime) clock_ = std::max(clock_, timer.time);
    group.due.reset();
    rules_.advance(group, timer.time);
  } else if (timer.name == kEarlyPeriods) {
    group.earlyDue.reset();
    // A window that ends with the period is on time, whichever timer comes first.
    if (measure_ == WindowMeasure::ProcessingTime) rules_.advance(group, timer.time);
    rules_.endEarlyPeriod(group);
  } else {
    group.lateDue.reset();
    rules_.endLatePeriod(group);
  }
  settle(timer.key, group);
}

std::optional<Time> WindowTask::finishStep(const Key& key, Collector& out) {
  writer_.aim(key, &out);
  GroupWindows& group = groups_[key];
  const Time last = rules_.lastDeadline(group);
  const auto hasStep = [&] { return group.hasWindows() && rules_.deadline(group) <= last; };
  if (hasStep()) rules_.advance(group, rules_.deadline(group));
  if (hasStep()) return rules_.deadline(group);
  erase(key, group);
  return std::nullopt;
}

void WindowTask::showGroup(const Key& key, const GroupWindows& group, Collector* out) {
  writer_.aim(key, out);
  for (const auto& [window, content] : group.open) {
    writer_.write(group, window, PaneWriter::Timing::Early, content.partial, nullptr);
  }
}

bool WindowTask::showGroups(Collector* out) {
  bool hasGroups = false;
  groups_.forEach([&](const Key& key, const GroupWindows& group) {
    showGroup(key, group, out);
    hasGroups = true;
  });
  return hasGroups;
}

bool WindowTask::previewGroups(std::chrono::steady_clock::time_point deadline) {
  // There is no other way out of `forEach`.
  struct OutOfTime : std::exception {};
  try {
    groups_.forEach([&](const Key& key, const GroupWindows& group) {
      if (std::chrono::steady_clock::now() > deadline) throw OutOfTime{};
      showGroup(key, group, nullptr);
    });
  } catch (const OutOfTime&) {
    return false;
  }
  return true;
}

void WindowTask::finish(Collector& out) {
  struct Next {
    Time time;
    std::size_t key = 0;
    bool operator>(const Next& other) const { return std::tie(time, key) > std::tie(other.time, other.key); }
  };
  std::vector<Key> keys;
  std::priority_queue<Next, std::vector<Next>, std::greater<>> queue;
  groups_.forEach([&](const Key& key, const GroupWindows& group) {
    if (keys.size() < kMostGroupsOrdered) {
      queue.push({group.hasWindows() ? rules_.deadline(group) : Time::min(), keys.size()});
      keys.push_back(key);
    } else {
      while (finishStep(key, out)) {
      }
    }
  });
  while (!queue.empty()) {
    const std::size_t key = queue.top().key;
    queue.pop();
    if (const std::optional<Time> time = finishStep(keys[key], out)) queue.push({*time, key});
  }
}

}  // namespace bora::internal
