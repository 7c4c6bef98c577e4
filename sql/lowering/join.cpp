// Picks the operator for a join. See docs/sql-joins.md.
#include <algorithm>

#include "operators/joins/untimed_joins.hpp"
#include "sql/lowering/join_terms.hpp"
#include "sql/lowering/lookup_in_place.hpp"
#include "sql/lowering/lowering.hpp"
#include "sql/lowering/pair_condition.hpp"
#include "sql/lowering/partner_filter.hpp"
#include "sql/lowering/sampled_inputs.hpp"
#include "sql/lowering/shared_table.hpp"
#include "sql/lowering/window_placement.hpp"
#include "sql/tables/connector_table.hpp"

namespace bora::sql {
namespace {

using internal::kLeft;
using internal::kRight;
using internal::kSides;
using internal::otherThan;
using internal::Side;

constexpr std::string_view kBoundInTime =
    "bound the time between the two rows, as in b.ts BETWEEN a.ts AND a.ts + INTERVAL '1 hour', or join by window, as "
    "in tumble(a.ts, INTERVAL '1 minute') = tumble(b.ts, INTERVAL '1 minute')";

using MakeBolt = std::function<std::unique_ptr<Bolt>(const detail::JoinQuery&)>;

template <class Operator>
MakeBolt makerOf(const Operator& prototype) {
  return [prototype](const detail::JoinQuery& query) {
    const auto& [left, right] = query.inputs;
    return Operator{prototype}
        .left(left.component, left.keys)
        .right(right.component, right.keys)
        .kind(query.kind)
        .where(query.condition)();
  };
}

/// Whether its tables have all their rows already, so that no one waits for a result while they are read in turn.
bool isAtRest(const Relation& relation) {
  const auto* scan = std::get_if<Scan>(&relation.operation);
  if (scan == nullptr) return std::ranges::all_of(relation.inputs, isAtRest);
  const auto* connector = dynamic_cast<const ConnectorTable*>(scan->table.get());
  return scan->table->description().isBounded && (connector == nullptr || !connector->traits().isLive);
}

/// Whether it gives a single row for each window, as far as its plan shows.
bool isSummary(const Relation& relation) {
  const auto& operation = relation.operation;
  if (std::holds_alternative<Filter>(operation) || std::holds_alternative<Project>(operation)) {
    return isSummary(relation.inputs.front());
  }
  const auto* aggregate = std::get_if<Aggregate>(&operation);
  if (aggregate == nullptr) return false;
  const auto isTime = [](const Expression& key) { return key.type == Type::Timestamp; };
  return aggregate->keys.empty() ||
         (std::ranges::all_of(aggregate->keys, isTime) && combinesRows(relation.inputs.front()));
}

struct Method {
  std::string_view name;
  MakeBolt makeBolt;
  /// Whether the joined rows have the event time of that input's.
  Pair<bool> keepsTime{};
  std::optional<Side> table{};
  bool tableKeepsTimes = false;
  /// If not zero, that time is kept only to within tumbling windows of this size.
  std::chrono::nanoseconds span{0};
};

class JoinLowering {
 public:
  JoinLowering(Lowering& lowering, const Relation& relation)
      : lowering_(lowering),
        relation_(relation),
        join_(std::get<Join>(relation.operation)),
        inputs_{lowering.lower(relation.inputs[kLeft]), lowering.lower(relation.inputs[kRight])},
        conditions_(conjunctsOf(join_.condition)) {}

  Flow run() && {
    for (const Flow& input : inputs_) input.refuseUpdates(relation_.position, "a join");
    const Method method = join_.window ? byWindow(*join_.window) : byCondition();
    Schema schema;
    std::vector<Expression> columns;
    std::vector<std::optional<Timing>> timings;
    detail::JoinQuery query{.kind = join_.kind};
    // Most rows that find their key in a table match it. As a filter below, the rest of the condition decodes a pair
    // only once for itself and for the steps that follow.
    const bool filtersBelow =
        method.table && !method.tableKeepsTimes && join_.kind == JoinKind::Inner && !keys_[kLeft].empty();
    if (!conditions_.empty() && !filtersBelow) {
      query.condition = PairCondition{allOf(conditions_, relation_.position), width(kLeft), lowering_.script()};
    }
    for (const Side side : kSides) {
      query.inputs[side].stream = kDefaultStream;
      query.inputs[side].keys = addKeys(side);
      for (std::size_t index = 0; index < inputs_[side].schema().size(); ++index) {
        const Field& field = inputs_[side].schema()[index];
        if (index < width(side)) columns.push_back(column(schema.size(), field.type, relation_.position));
        schema.push_back(field);
        timings.push_back(timingAfter(method, side, index));
      }
    }
    Flow joined = mayLookUpInPlace(method, query) ? lookUpInPlace(*method.table, query, std::move(schema))
                                                  : addBolt(method, std::move(query), std::move(schema));
    for (std::size_t index = 0; index < timings.size(); ++index) joined.setTiming(index, timings[index]);
    joined.project(std::move(columns), relation_.schema);
    if (!conditions_.empty() && filtersBelow) joined.filter(allOf(conditions_, relation_.position));
    return joined;
  }

 private:
  [[nodiscard]] std::size_t width(Side side) const { return relation_.inputs[side].schema.size(); }
  [[nodiscard]] bool isBounded(Side side) const { return inputs_[side].traits().isBounded; }
  [[nodiscard]] bool isOuter(Side side) const { return internal::isOuterIn(join_.kind, side); }

  [[nodiscard]] bool hasEventTime(Side side) const {
    for (std::size_t index = 0; index < width(side); ++index) {
      if (inputs_[side].timingOf(index)) return true;
    }
    return false;
  }

  [[nodiscard]] std::optional<Timing> timingAfter(const Method& method, Side side, std::size_t index) const {
    const std::optional<Timing>& timing = inputs_[side].timings()[index];
    if (!timing || !method.keepsTime[side]) return std::nullopt;
    if (method.span.count() == 0) return timing;
    const bool isInWindow = timing->lead.count() == 0 && (method.span % timing->span).count() == 0;
    return isInWindow ? std::optional{Timing{.span = method.span}} : std::nullopt;
  }

  Method byWindow(const Join::SharedWindow& window) {
    keys_ = takeKeys(conditions_, width(kLeft));
    const Pair<Expression> times{window.leftTime, window.rightTime};
    const bool mayBeNull = !inputs_[kLeft].timingOf(times[kLeft]) || !inputs_[kRight].timingOf(times[kRight]);
    Pair<Timing> timings;
    for (const Side side : kSides) {
      timings[side] = inputs_[side].timeBy(lowering_, times[side], window.windows, "a join by window");
      // A null time makes a null key, which matches nothing.
      if (mayBeNull) keys_[side].push_back(call("=", {times[side], times[side]}, times[side].position));
    }
    const std::optional<Timing> timing = sharedTiming(timings[kLeft], timings[kRight]);
    if (!timing) {
      throw QueryError{window.rightTime.position,
                       "a join by window needs times of one kind on both sides: the tables' event times, or the same "
                       "bound of equal windows; compare the times with BETWEEN instead"};
    }
    const bool areEventTimes = *timing == Timing{};
    return {.name = "window-join",
            .makeBolt = makerOf(WindowJoin{WindowPlacement{window.windows, *timing}.windows()}),
            .keepsTime = {areEventTimes, areEventTimes},
            .span = grainOf(window.windows)};
  }

  Method byCondition() {
    std::optional<Side> table = chooseTable();
    // A stream is never late for a table. Between equals, an interval keeps less and tries fewer pairs.
    const bool prefersTable = table && !isBounded(otherThan(*table));
    if (!prefersTable) {
      if (const std::optional<TimeBounds> bounds = takeTimeBounds(conditions_, inputs_)) return byInterval(*bounds);
    }
    keys_ = takeKeys(conditions_, width(kLeft));
    if (table) {
      return {.name = "table-join",
              .makeBolt = [table](const detail::JoinQuery& query) { return internal::makeLookupJoin(query, *table); },
              .keepsTime = {table != kLeft, table != kRight},
              .table = table};
    }
    if (isBounded(kLeft) && isBounded(kRight)) return {"full-join", makerOf(WindowJoin{GlobalWindow{}})};
    checkForAllTime();
    return {"running-join", internal::makeRunningJoin};
  }

  [[nodiscard]] std::optional<Side> chooseTable() const {
    const auto fits = [&](Side side) { return isBounded(side) && !isOuter(side); };
    if (!fits(kLeft)) return fits(kRight) ? std::optional{kRight} : std::nullopt;
    // These are the signs of the large side, which is better not kept.
    const bool isRightLarge =
        sampleIn(relation_.inputs[kRight]) != nullptr || (hasEventTime(kRight) && !hasEventTime(kLeft));
    return fits(kRight) && !isRightLarge ? kRight : kLeft;
  }

  // A pair has the later of its rows' times, and an unmatched row the last time that a partner could have had.
  Method byInterval(const TimeBounds& bounds) {
    keys_ = takeKeys(conditions_, width(kLeft));
    Method method{
        .name = "interval-join",
        .makeBolt = makerOf(IntervalJoin{bounds.lower, bounds.upper}),
        .keepsTime = {bounds.upper.count() <= 0 && !isOuter(kRight), bounds.lower.count() >= 0 && !isOuter(kLeft)}};
    // All of a summary is less to keep than an interval's worth of the other side.
    for (const Side side : kSides) {
      if (!mayReadInTurn() || isOuter(side) || !isSummary(relation_.inputs[side])) continue;
      method.table = side;
      method.tableKeepsTimes = true;
      method.makeBolt = [bounds, side](const detail::JoinQuery& query) {
        return internal::makeIntervalLookupJoin(query, bounds.lower, bounds.upper, side);
      };
    }
    return method;
  }

  // A sampler is pushed only into a spout that is not steered.
  [[nodiscard]] bool mayReadInTurn() const { return isAtRest(relation_) && sampleIn(relation_) == nullptr; }

  void checkForAllTime() const {
    if (join_.kind != JoinKind::Inner) {
      throw QueryError{relation_.position,
                       "this outer join could never tell that a row has no match, since the other side never ends; "
                       "make it an inner join, " +
                           std::string{kBoundInTime}};
    }
    if (keys_[kLeft].empty()) {
      throw QueryError{relation_.position,
                       "this would try each row of one unbounded table with all rows of another, for ever; add an "
                       "equality between them, " +
                           std::string{kBoundInTime}};
    }
  }

  // Gives an input names that the other lacks, and a field for each key. Returns those fields.
  Fields addKeys(Side side) {
    const std::string prefix = side == kLeft ? "left." : "right.";
    Schema schema = inputs_[side].schema();
    for (Field& field : schema) field.name.insert(0, prefix);
    std::vector<Expression> columns = columnsOf(schema, relation_.position);
    std::vector<std::size_t> places;
    for (const Expression& key : keys_[side]) {
      const bool hasField = key.kind == Expression::Kind::Column && std::ranges::count(places, key.column) == 0;
      places.push_back(hasField ? key.column : columns.size());
      if (hasField) continue;
      columns.push_back(key);
      schema.push_back({prefix + textOf(key, inputs_[side].schema()), key.type});
    }
    inputs_[side].project(std::move(columns), std::move(schema), keys_[side]);
    const Fields fields = inputs_[side].fields();
    Fields keys;
    for (const std::size_t place : places) keys.push_back(fields[place]);
    return keys;
  }

  [[nodiscard]] std::vector<std::size_t> positionsOf(Side side, const Fields& keys) const {
    const Fields fields = inputs_[side].fields();
    std::vector<std::size_t> positions;
    for (const std::string& key : keys) {
      positions.push_back(static_cast<std::size_t>(std::ranges::find(fields, key) - fields.begin()));
    }
    return positions;
  }

  [[nodiscard]] bool mayLookUpInPlace(const Method& method, const detail::JoinQuery& query) const {
    const bool goesByKeysAlone = method.table && !method.tableKeepsTimes && !keys_[kLeft].empty() && !query.condition;
    return goesByKeysAlone && lowering_.sharesMemory() && mayReadInTurn() &&
           inputs_[otherThan(*method.table)].canWait();
  }

  Flow lookUpInPlace(Side table, const detail::JoinQuery& query, Schema schema) {
    const Side stream = otherThan(table);
    const auto inputOf = [&](Side side) {
      return LookupInPlace::Input{typesOf(inputs_[side].schema()), positionsOf(side, query.inputs[side].keys)};
    };
    const LookupInPlace lookup{.stream = inputOf(stream),
                               .table = inputOf(table),
                               .isTableLeft = table == kLeft,
                               .keepsUnmatched = isOuter(stream),
                               .fields = fieldsOf(schema),
                               .rows = std::make_shared<SharedTable>()};
    const std::string id = lowering_.newId("join-table");
    const std::string topic = internal::tableEndTopic(id);
    const std::vector<std::string> parts = std::move(inputs_[table]).add(lowering_);
    BoltDeclarer builder = lowering_.builder().setBolt(id, tableBuilder(lookup, topic)).setNumTasks(1);
    for (const std::string& part : parts) builder.globalGrouping(part);

    const Flow::Link link = [lookup](const Steps& steps, std::unique_ptr<detail::Stage> rest) {
      return lookupStage(steps, lookup, std::move(rest));
    };
    inputs_[stream].linkAfter(lowering_, topic, link, std::move(schema));
    return std::move(inputs_[stream]);
  }

  Flow addBolt(const Method& method, detail::JoinQuery query, Schema schema) {
    Flow::Traits traits{.isBounded = isBounded(kLeft) && isBounded(kRight)};
    const std::string id = lowering_.newId(method.name);
    const std::string feederId = method.table ? lowering_.newId("join-table") : "";
    for (const Side side : kSides) {
      std::string& source = query.inputs[side].component;
      if (method.table != side || method.tableKeepsTimes) traits.hasWatermarks |= inputs_[side].traits().hasWatermarks;
      if (method.table != side) {
        const Fields& keys = query.inputs[side].keys;
        const bool needsPartner = method.table && !isOuter(side) && !keys.empty();
        source = needsPartner ? addFiltered(side, {id, feederId, positionsOf(side, keys), method.tableKeepsTimes})
                              : std::move(inputs_[side]).addAsOne(lowering_);
        continue;
      }
      const std::vector<std::string> parts = std::move(inputs_[side]).add(lowering_);
      source = feederId;
      BoltDeclarer feeder = internal::addTableFeeder(lowering_.builder(), source, method.tableKeepsTimes);
      for (const std::string& part : parts) feeder.globalGrouping(part);
      if (mayReadInTurn()) lowering_.readAfter(relation_.inputs[otherThan(side)], internal::tableEndTopic(source));
    }
    const auto subscribe = [inputs = query.inputs, table = method.table](BoltDeclarer& bolt) {
      for (const auto& input : inputs) {
        input.keys.empty() ? bolt.globalGrouping(input.component) : bolt.fieldsGrouping(input.component, input.keys);
      }
      if (table) bolt.allGrouping(inputs[*table].component, internal::kTableEndStream);
    };
    return Flow::ofBolt(
        id, [make = method.makeBolt, query] { return make(query); }, keys_[kLeft].empty() ? 1 : lowering_.parallelism(),
        subscribe, std::move(schema), traits);
  }

  std::string addFiltered(Side side, const PartnerFilter& filter) {
    const Fields fields = inputs_[side].fields();
    const Flow::Ending ending = [filter, fields, types = typesOf(inputs_[side].schema())](const Steps& steps) {
      return partnerFilterStage(steps, types, fields, filter);
    };
    return std::move(inputs_[side]).addAsOne(lowering_, ending);
  }

  Lowering& lowering_;
  const Relation& relation_;
  const Join& join_;
  Pair<Flow> inputs_;
  /// What is left to be tried on each pair.
  Conditions conditions_;
  Pair<std::vector<Expression>> keys_;
};

}  // namespace

Flow lowerJoin(Lowering& lowering, const Relation& relation) {
  return JoinLowering{lowering, relation}.run();
}

}  // namespace bora::sql
