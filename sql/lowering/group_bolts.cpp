#include <absl/container/inlined_vector.h>
#include <fmt/core.h>

#include <bora/window_aggregate.hpp>

#include "operators/aggregate/query.hpp"
#include "operators/aggregate/window_task.hpp"
#include "operators/joins/stored_tuple.hpp"
#include "sql/lowering/flow.hpp"
#include "sql/lowering/grouping.hpp"
#include "streams/stages/forwarding_context.hpp"

namespace bora::sql {
namespace {

using detail::TupleAccess;

Fields numberedFields(std::string_view stem, std::size_t count) {
  Fields fields;
  for (std::size_t number = 1; number <= count; ++number) fields.push_back(fmt::format("{}_{}", stem, number));
  return fields;
}

/// All the calls of a query, as one `Aggregator`.
class Calls : public detail::WritesResults {
 public:
  /// Empty until it has had an input. Sliding windows copy these often, and many queries have a single call.
  using Accumulator = absl::InlinedVector<Cell, 1>;
  /// Which of the aggregator's own buffers holds what was read.
  enum class Input : std::uint8_t { Arguments, Cells };

  explicit Calls(GroupPlan plan) : plan_(std::move(plan)), arguments_(plan_.calls.size()), cells_(plan_.calls.size()) {}

  [[nodiscard]] Fields fields() const { return plan_.callFields(); }

  void prepare(TaskContext& context) {
    for (Accumulation& call : plan_.calls) call.prepare(context);
  }

  Input read(const Tuple& in) {
    Decoder values{TupleAccess::payload(in)};
    values.readEncoded(plan_.keys.size());
    if (values.readNull()) {
      for (std::size_t call = 0; call < arguments_.size(); ++call) {
        arguments_[call] = decode(values, plan_.calls[call].argumentType());
      }
      return Input::Arguments;
    }
    values.readInt();
    for (Cell& cell : cells_) cell = Codec<Cell>::decode(values);
    return Input::Cells;
  }

  void add(Accumulator& into, Input input) {
    if (input == Input::Cells) return merge(into, cells_);
    into.resize(arguments_.size());
    for (std::size_t call = 0; call < into.size(); ++call) plan_.calls[call].add(into[call], arguments_[call]);
  }

  void merge(Accumulator& into, const Accumulator& from) const {
    checkWidth(from);
    into.resize(plan_.calls.size());
    for (std::size_t call = 0; call < from.size(); ++call) plan_.calls[call].merge(into[call], from[call]);
  }

  std::size_t writeResult(const Accumulator& cells, Encoder& out) {
    static const Cell kNone;
    checkWidth(cells);
    try {
      for (std::size_t call = 0; call < plan_.calls.size(); ++call) {
        plan_.calls[call].writeResult(cells.empty() ? kNone : cells[call], out);
      }
    } catch (const QueryError& error) {
      failRun(error, plan_.script);
    }
    return plan_.calls.size();
  }

  Values result(const Accumulator& cells) {
    Encoder out;
    writeResult(cells, out);
    return Key::fromEncoded(out.bytes()).values();
  }

 private:
  void checkWidth(const Accumulator& cells) const {
    if (!cells.empty() && cells.size() != plan_.calls.size()) {
      internal::rejectSavedState("a group has other aggregates than the query");
    }
  }

  GroupPlan plan_;
  std::vector<Datum> arguments_;
  Accumulator cells_;
};

/// A group of the global window that has given no result yet.
struct Totals {
  Calls::Accumulator cells;
  std::int64_t tuples = 0;
  Time latest = Time::min();
};

}  // namespace
}  // namespace bora::sql

/// Stored as a `WindowAggregate` stores such a group.
template <>
struct bora::Codec<bora::sql::Totals> {
  static constexpr std::string_view kStateType = Codec<internal::GroupWindows>::kStateType;

  static void encode(Encoder& out, const sql::Totals& totals) {
    internal::GroupWindows group;
    group.due = Time::max();
    group.latest = totals.latest;
    internal::OpenWindow& window = group.open[internal::kAllTime];
    window.unreported = window.partial.tuples = totals.tuples;
    window.partial.cells.emplace_back(internal::CustomCell{std::string{detail::ValueArgument{totals.cells}.bytes()}});
    Codec<internal::GroupWindows>::encode(out, group);
  }

  static sql::Totals decode(Decoder& in) {
    const internal::GroupWindows group = Codec<internal::GroupWindows>::decode(in);
    const internal::Partial* const partial = group.open.size() == 1 ? &group.open.begin()->second.partial : nullptr;
    const bool hasOneCell = partial != nullptr && partial->cells.size() == 1;
    const auto* const cell = hasOneCell ? std::get_if<internal::CustomCell>(&partial->cells.front()) : nullptr;
    if (cell == nullptr) in.reject("is not the state of a group with no windows");
    return {detail::decodeAs<sql::Calls::Accumulator>(cell->bytes()), partial->tuples, group.latest};
  }
};

namespace bora::sql {
namespace {

/// Reports a late tuple once for each row that was combined into it, and shows just its keys, by the query's names.
class LateRowsContext final : public internal::ForwardingContext {
 public:
  LateRowsContext(TaskContext& task, Fields keys) : ForwardingContext(task), keys_(std::move(keys)) {}

  void reportLate(const Tuple& in) override {
    internal::StoredTuple row = internal::StoredTuple::of(in);
    row.payload.resize(Decoder{row.payload}.readEncoded(keys_.size()).size());
    const auto schema = std::make_shared<const StreamSchema>(
        StreamSchema{std::string{in.sourceComponent()}, std::string{in.sourceStream()}, keys_});
    const internal::TupleView view{row, schema};
    const std::int64_t rows = in.get<std::optional<std::int64_t>>(keys_.size()).value_or(1);
    for (std::int64_t count = 0; count < rows; ++count) task_.reportLate(view.get());
  }

 private:
  Fields keys_;
};

/// Adds what SQL needs of a `WindowAggregate`: late rows are counted one by one, and no rows at all may give a result.
class GroupBolt final : public WindowAggregate {
 public:
  explicit GroupBolt(const GroupPlan& plan, std::optional<std::chrono::nanoseconds> period)
      : WindowAggregate(plan.windows), plan_(plan), isUpdating_(period) {
    groupBy(plan.keyFields()).aggregate(Calls{plan});
    if (period) trigger({.earlyPeriod = period}).refine(Refinement::Retracting);
  }

  void prepare(TaskContext& context) override {
    checkSavedWork(context, plan_.description);
    if (plan_.keys.empty() && !plan_.lead) hasRow_ = context.state().value<bool>("has row");
    WindowAggregate::prepare(context_.emplace(context, plan_.keyNames));
  }

  void execute(const Tuple& in, Collector& out) override {
    if (hasRow_ && !std::exchange(isRowNoted_, true)) (*hasRow_)[Key{}] = true;
    WindowAggregate::execute(in, out);
  }

  // When the watermark leaps, as over a backlog, a group gives several windows while its state is at hand.
  void onTimer(const Timer& timer, Collector& out) override {
    const auto* const hop = plan_.mayMixWindows ? std::get_if<Sliding>(&plan_.windows) : nullptr;
    if (hop == nullptr) return WindowAggregate::onTimer(timer, out);
    const Time reach = std::min(context_->watermark(), internal::clampedSum(timer.time, hop->size));
    WindowAggregate::onTimer({timer.name, timer.key, reach}, out);
  }

  void finish(Collector& out) override {
    WindowAggregate::finish(out);
    if (!hasRow_ || context_->taskIndex() != 0 || std::exchange((*hasRow_)[Key{}], true)) return;
    Values row = Calls{plan_}.result({});
    row.insert(row.begin(), 2, Value{});
    if (isUpdating_) row.insert(row.end(), {"on-time", false});
    out.emitValues(row);
  }

 private:
  GroupPlan plan_;
  bool isUpdating_;
  std::optional<LateRowsContext> context_;
  std::optional<ValueState<bool>> hasRow_;  // only with neither keys nor windows
  bool isRowNoted_ = false;
};

/// Does what a `GroupBolt` with keys does in the global window. Such a query may have millions of groups, and here one
/// is a single small allocation, and not four.
class TotalsBolt final : public Bolt {
 public:
  explicit TotalsBolt(const GroupPlan& plan) : plan_(plan), calls_(plan) {}

  void declareOutputFields(OutputDeclarer& out) override { internal::declareWindowQuery(query(), out); }

  void prepare(TaskContext& context) override {
    checkSavedWork(context, plan_.description);
    internal::checkSavedQuery(query(), {}, context);
    calls_.prepare(context);
    groups_ = context.state().value<Totals>("groups");
    isSampled_ = context.isBelowSampler();
    isDurable_ = context.state().isDurable();
    noteWatermark(context.watermark());
  }

  void execute(const Tuple& in, Collector& out) override {
    const Calls::Input input = calls_.read(in);
    Totals& totals = groups_[Encoded{Decoder{TupleAccess::payload(in)}.readEncoded(plan_.keys.size())}];
    calls_.add(totals.cells, input);
    ++totals.tuples;
    if (in.hasEventTime()) totals.latest = std::max(totals.latest, in.eventTime());
    out.ack(in);
  }

  void onWatermark(Time watermark, Collector& /*out*/) override { noteWatermark(watermark); }

  void finish(Collector& out) override {
    const Collector rows = isSampled_ ? out.weight(1) : out;
    groups_.forEach([&](const Key& key, const Totals& totals) {
      Encoder row;
      row.writeEncoded(key.encoded());
      row.writeNull();  // the bounds
      row.writeNull();
      calls_.writeResult(totals.cells, row);
      const Time time = std::max(totals.latest, watermark_);
      emitEncoded(time != Time::min() ? rows.at(time) : rows, row.bytes(), plan_.keys.size() + 2 + plan_.calls.size());
      if (isDurable_) groups_.erase(key);  // or else they go with the task, which is quicker
    });
  }

 private:
  [[nodiscard]] detail::WindowQuery query() const {
    const detail::WindowQuery::Aggregate all{.function = detail::WindowQuery::Function::Custom,
                                             .custom = std::make_shared<detail::AggregatorOf<Calls>>(Calls{plan_})};
    return {GlobalWindow{}, plan_.keyFields(), {all}};
  }

  void noteWatermark(Time watermark) {
    if (watermark != Time::max()) watermark_ = watermark;
  }

  GroupPlan plan_;
  Calls calls_;
  ValueState<Totals> groups_;
  bool isSampled_ = false;
  bool isDurable_ = false;
  Time watermark_ = Time::min();  // the last before the end
};

/// Drops the field `timing`, and each retraction that is followed by the same row again, along with that row.
class ChangesStage final : public detail::Stage {
 public:
  void declare(const Fields& input, OutputDeclarer& out) override {
    columns_ = input.size() - 2;
    Fields fields{input.begin(), input.end() - 2};
    fields.emplace_back(kRetract);
    out.declare(std::move(fields));
  }

  // The row that replaces a retraction comes right after it, within the same callback.
  void push(const Tuple& in, BasicCollector& out) override {
    const std::string_view row = Decoder{TupleAccess::payload(in)}.readEncoded(columns_);
    if (in.get<bool>(columns_ + 1)) {
      retracted_ = row;
      return;
    }
    if (row != retracted_) {
      if (!retracted_.empty()) emit(retracted_, true, out);
      emit(row, false, out);
    }
    retracted_.clear();
  }

 private:
  void emit(std::string_view row, bool retract, const BasicCollector& out) const {
    Encoder values;
    values.writeEncoded(row);
    values.writeBool(retract);
    emitEncoded(out, values.bytes(), columns_ + 1);
  }

  std::size_t columns_ = 0;
  std::string retracted_;
};

class DistinctBolt final : public Bolt {
 public:
  explicit DistinctBolt(GroupPlan plan) : plan_(std::move(plan)) {}

  void declareOutputFields(OutputDeclarer& out) override { out.declare(out.inputFields()); }

  void prepare(TaskContext& context) override {
    checkSavedWork(context, plan_.description);
    seen_ = context.state().value<bool>("seen");
  }

  void execute(const Tuple& in, Collector& out) override {
    const Encoded key{Decoder{TupleAccess::payload(in)}.readEncoded(plan_.keys.size())};
    if (seen_.find(key) == nullptr) {
      seen_[key] = true;
      out.emitValues(in);  // not anchored, since a replay would count as a repeat
    }
    out.ack(in);
  }

 private:
  GroupPlan plan_;
  ValueState<bool> seen_;
};

}  // namespace

Fields GroupPlan::keyFields() const {
  return numberedFields("key", keys.size());
}

Fields GroupPlan::callFields() const {
  return numberedFields("call", calls.size());
}

detail::Factory<Bolt> groupBolt(GroupPlan plan) {
  if (!plan.keys.empty() && !plan.lead) return [plan = std::move(plan)] { return std::make_unique<TotalsBolt>(plan); };
  return [plan = std::move(plan)] { return std::make_unique<GroupBolt>(plan, std::nullopt); };
}

detail::Factory<Bolt> updatingGroupBolt(GroupPlan plan, std::chrono::nanoseconds period) {
  return detail::fuseIntoBolt([plan = std::move(plan), period] { return std::make_unique<GroupBolt>(plan, period); },
                              [] { return std::make_unique<ChangesStage>(); });
}

detail::Factory<Bolt> distinctBolt(GroupPlan plan) {
  return [plan = std::move(plan)] { return std::make_unique<DistinctBolt>(plan); };
}

}  // namespace bora::sql
