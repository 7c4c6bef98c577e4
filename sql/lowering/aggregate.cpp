// `GROUP BY` and `DISTINCT`: decides what tells that a group is complete, and wires the stage and the bolt.
#include <fmt/format.h>

#include "sql/lowering/grouping.hpp"
#include "sql/lowering/lowering.hpp"
#include "sql/lowering/window_placement.hpp"
#include "sql/plan/describe.hpp"

namespace bora::sql {
namespace {

constexpr std::chrono::milliseconds kUpdatePeriod{200};

/// Null for a row that the call's filter turns away, as all calls skip nulls.
Expression argumentOf(const AggregateCall& call) {
  Expression argument = call.argument.value_or(literal(true, Type::Boolean, call.position));
  if (!call.filter) return argument;
  Expression null = literal({}, argument.type, call.position);
  return sql::call("case", {*call.filter, std::move(argument), std::move(null)}, call.position);
}

std::string describeWork(const Aggregate& aggregate, const Schema& input) {
  const auto typed = [&](const Expression& value) {
    return fmt::format("{}::{}", textOf(value, input), nameOf(value.type));
  };
  std::vector<std::string> parts;
  std::ranges::transform(aggregate.keys, std::back_inserter(parts), typed);
  if (aggregate.windowing) parts.push_back("windows of " + typed(aggregate.windowing->time));
  for (const AggregateCall& call : aggregate.calls) {
    parts.push_back(fmt::format("{}({}{}{})", nameOf(call.kind), call.isDistinct ? "DISTINCT " : "",
                                typed(argumentOf(call)),
                                call.parameter != 0 ? fmt::format(", {}", call.parameter) : ""));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

/// Runs `step`, and gives a place in the query to what the engine refuses.
template <class Step>
void checkAt(Position position, const Step& step) {
  try {
    step();
  } catch (const TopologyError& error) {
    throw QueryError{position, error.what()};
  }
}

class AggregateLowering {
 public:
  AggregateLowering(Lowering& lowering, const Relation& relation)
      : lowering_(lowering),
        relation_(relation),
        aggregate_(std::get<Aggregate>(relation.operation)),
        input_(lowering.lower(relation.inputs.at(0))) {
    input_.refuseUpdates(relation.position, isDistinct() ? "DISTINCT" : "an aggregate");
    plan_.description = describeWork(aggregate_, input_.schema());
    plan_.script = lowering.script();
    for (const Expression& key : aggregate_.keys) {
      keyTimings_.push_back(input_.timingOf(key));
      plan_.keys.push_back(key.type);
      plan_.keyNames.push_back(textOf(key, input_.schema()));
    }
    for (const AggregateCall& call : aggregate_.calls) {
      const std::size_t index = plan_.calls.size();
      const Type type = relation.schema.at(relation.schema.size() - aggregate_.calls.size() + index).type;
      checkAt(call.position, [&] { plan_.calls.emplace_back(call, type, std::to_string(index + 1)); });
    }
  }

  Flow lower() && {
    if (aggregate_.windowing) return inWindows(*aggregate_.windowing);
    const Expression* bound = findKey([](const Timing& timing) { return timing.isWindowBound; });
    if (bound != nullptr && input_.traits().hasWatermarks) return byWindowBound(*bound);
    if (isDistinct()) return firstOfEach();
    projectInput(nullptr);
    if (input_.traits().isBounded) return withoutBounds(shuffleInto("group", groupBolt(plan_), paneSchema()));
    return withoutBounds(shuffleInto("group", updatingGroupBolt(plan_, kUpdatePeriod), paneSchema(), true));
  }

 private:
  [[nodiscard]] bool isDistinct() const {
    return aggregate_.calls.empty() && !aggregate_.keys.empty() && !aggregate_.windowing;
  }

  template <class Predicate>
  [[nodiscard]] const Expression* findKey(const Predicate& fits) const {
    const auto key = std::ranges::find_if(aggregate_.keys, [&](const Expression& each) {
      const std::optional<Timing> timing = input_.timingOf(each);
      return timing && fits(*timing);
    });
    return key != aggregate_.keys.end() ? &*key : nullptr;
  }

  Flow inWindows(const Windowing& windowing) {
    const Position position = windowing.time.position;
    checkAt(position, [&] { internal::checkWindows(windowing.windows); });
    // A stream is asked while the columns that a refusal suggests are still there. Otherwise the time is computed once.
    if (!input_.traits().isBounded) input_.timeBy(lowering_, windowing.time, windowing.windows, "a window");
    projectInput(&windowing.time);
    const Expression time = column(input_.schema().size() - 1, Type::Timestamp, position);
    const Timing timing = input_.timeBy(lowering_, time, windowing.windows, "a window");
    const WindowPlacement placement{windowing.windows, timing};
    plan_.windows = placement.windows();
    plan_.lead = timing.lead;
    plan_.needsTime = true;
    plan_.mayMixWindows = !lowering_.showsOrderOf(relation_);

    Flow flow = shuffleInto("window", groupBolt(plan_), relation_.schema);
    const std::size_t start = plan_.keys.size();
    std::vector<Expression> columns = columnsOf(flow.schema(), relation_.position);
    for (const std::size_t bound : {start, start + 1}) columns[bound] = placement.bound(bound, position);
    flow.project(std::move(columns), relation_.schema);
    flow.setTiming(start, placement.startTiming());
    flow.setTiming(start + 1, placement.endTiming());
    return flow;
  }

  /// All the rows of a group have one event time, so the shortest window holds them and says when they are complete.
  Flow byWindowBound(const Expression& bound) {
    plan_.windows = Tumbling{std::chrono::nanoseconds{1}};
    plan_.lead = input_.timingOf(bound)->lead;
    projectInput(&bound);
    return withKeyTimings(withoutBounds(shuffleInto("window", groupBolt(plan_), paneSchema())));
  }

  Flow firstOfEach() {
    const Expression* time = findKey([](const Timing& /*timing*/) { return true; });
    if (time != nullptr) {
      plan_.windows = Tumbling{std::chrono::nanoseconds{1}};
      plan_.lead = input_.timingOf(*time)->lead;
    }
    projectInput(time);
    return withKeyTimings(shuffleInto("distinct", distinctBolt(plan_), relation_.schema));
  }

  /// To the keys, the arguments, and `time` if there is one.
  void projectInput(const Expression* time) {
    std::vector<Expression> columns = aggregate_.keys;
    std::ranges::transform(aggregate_.calls, std::back_inserter(columns), argumentOf);
    if (time != nullptr) columns.push_back(*time);
    Schema schema;
    for (const Expression& value : columns) schema.push_back({"value", value.type});
    input_.project(std::move(columns), std::move(schema));
  }

  Flow shuffleInto(std::string_view name, detail::Factory<Bolt> bolt, Schema schema, bool isUpdating = false) {
    const Flow::Traits traits{input_.traits().isBounded, input_.traits().hasWatermarks, isUpdating};
    const auto combining = [plan = plan_](const Steps& steps) { return combiningStage(steps, plan); };
    const auto subscribe = [inputs = std::move(input_).add(lowering_, combining),
                            keys = plan_.keyFields()](BoltDeclarer& declarer) {
      for (const std::string& id : inputs)
        keys.empty() ? declarer.globalGrouping(id) : declarer.fieldsGrouping(id, keys);
    };
    const int executors = plan_.keys.empty() ? 1 : lowering_.parallelism();
    return Flow::ofBolt(lowering_.newId(name), std::move(bolt), executors, subscribe, std::move(schema), traits);
  }

  /// What the bolt emits for a query that has no windows of its own.
  [[nodiscard]] Schema paneSchema() const {
    Schema schema = relation_.schema;
    schema.insert(schema.begin() + std::ssize(plan_.keys), 2, {"bound", Type::Timestamp});
    return schema;
  }

  [[nodiscard]] Flow withoutBounds(Flow flow) const {
    std::vector<Expression> columns = columnsOf(flow.schema(), relation_.position);
    const auto start = columns.begin() + std::ssize(plan_.keys);
    columns.erase(start, start + 2);
    flow.project(std::move(columns), relation_.schema);
    return flow;
  }

  [[nodiscard]] Flow withKeyTimings(Flow flow) const {
    for (std::size_t key = 0; key < plan_.keys.size(); ++key) flow.setTiming(key, keyTimings_[key]);
    return flow;
  }

  Lowering& lowering_;
  const Relation& relation_;
  const Aggregate& aggregate_;
  Flow input_;
  Timings keyTimings_;
  GroupPlan plan_;
};

}  // namespace

Flow lowerAggregate(Lowering& lowering, const Relation& relation) {
  return AggregateLowering{lowering, relation}.lower();
}

}  // namespace bora::sql
