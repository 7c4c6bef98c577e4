// `ORDER BY`: the tasks above give each row a key, and a single task keeps the rows until their window or the input
// ends.
#include <fmt/core.h>

#include <bora/state.hpp>

#include "operators/saved_state.hpp"
#include "operators/window_shapes.hpp"
#include "sql/lowering/limit.hpp"
#include "sql/lowering/sorted_row.hpp"

namespace bora::sql {
namespace {

constexpr std::string_view kMaxBytesKey = "sql.sort.max.bytes";
/// The most that a task picks before the shuffle.
constexpr std::size_t kMostPicked = 10'000;
/// How many more rows than twice those wanted are held before the worst are dropped.
constexpr std::size_t kSlack = 64;

struct Ordering {
  Sort sort;
  Schema schema;
  /// Of `sort.withinWindow`. Without it, windows wait for the end of the input.
  std::optional<Timing> timing;
  Position position = 0;
  Script script;

  /// How many of the first rows can matter.
  [[nodiscard]] std::size_t wanted() const {
    return sort.limit ? static_cast<std::size_t>(*sort.limit) + static_cast<std::size_t>(sort.offset) : SIZE_MAX;
  }

  [[nodiscard]] bool isCrowded(std::size_t rows) const { return rows > kSlack && (rows - kSlack) / 2 >= wanted(); }

  [[nodiscard]] std::string describe() const {
    std::string text = "the order of (";
    for (const Field& field : schema) text += fmt::format("{};", nameOf(field.type));
    text += ") by";
    for (const Sort::Key& key : sort.keys) {
      text += fmt::format(" {} {} nulls {}", key.column + 1, key.isDescending ? "desc" : "asc",
                          key.areNullsFirst ? "first" : "last");
    }
    if (sort.withinWindow) text += fmt::format(" within {}", *sort.withinWindow + 1);
    return sort.limit ? text + fmt::format(" up to {}", wanted()) : text;
  }
};

/// Moves the best `count` of `rows` to their front, and returns the worst of those.
const SortedRow& pickBest(std::span<SortedRow> rows, std::size_t count) {
  const auto last = rows.begin() + static_cast<std::ptrdiff_t>(count - 1);
  std::ranges::nth_element(rows, last);
  return *last;
}

/// Emits each row's window, key and columns. Under a limit, it sends on only those that are among the best it has seen.
class KeyingStage final : public detail::Stage {
 public:
  KeyingStage(const Steps& steps, Ordering ordering) : runner_(steps), ordering_(std::move(ordering)) {}

  void declare(const Fields& /*input*/, OutputDeclarer& out) override { out.declare({"window", "key", "row"}); }
  [[nodiscard]] bool gathers() const override {
    return !ordering_.sort.withinWindow && ordering_.wanted() <= kMostPicked;
  }

  void push(const Tuple& in, BasicCollector& out) override {
    if (!runner_.run(in) || ordering_.sort.limit == 0) return;
    const Row row = runner_.row();
    key_.clear();
    for (const Sort::Key& key : ordering_.sort.keys) {
      appendSortKey(key_, row[key.column], ordering_.schema[key.column].type, key);
    }
    if (bar_ && key_ > bar_->key) return;
    Encoder columns;
    for (std::size_t index = 0; index < row.size(); ++index) encode(columns, row[index], ordering_.schema[index].type);
    if (gathers()) return hold(columns.bytes());
    const std::optional<std::size_t> window = ordering_.sort.withinWindow;
    out.emit(window ? row[*window].integer : 0, key_, columns.bytes());
  }

  void drain(BasicCollector& out) override {
    dropWorst();
    for (const SortedRow& row : std::span{rows_}.first(std::exchange(held_, 0))) out.emit(0, row.key, row.columns);
  }

 private:
  void hold(std::string_view columns) {
    if (held_ == rows_.size()) rows_.emplace_back();
    rows_[held_].key = key_;
    rows_[held_].columns = columns;
    if (ordering_.isCrowded(++held_)) dropWorst();
  }

  void dropWorst() {
    if (held_ <= ordering_.wanted()) return;
    bar_ = pickBest(std::span{rows_}.first(held_), ordering_.wanted());
    held_ = ordering_.wanted();
  }

  StepRunner runner_;
  Ordering ordering_;
  std::string key_;
  std::vector<SortedRow> rows_;  // those after `held_` are kept for their memory
  std::size_t held_ = 0;
  std::optional<SortedRow> bar_;  // enough rows that are no worse have been seen
};

class SortBolt final : public Bolt {
 public:
  explicit SortBolt(Ordering ordering) : ordering_(std::move(ordering)) {}

  void declareOutputFields(OutputDeclarer& out) override { out.declare(fieldsOf(ordering_.schema)); }

  void prepare(TaskContext& context) override {
    checkSavedWork(context, ordering_.describe());
    maxBytes_ = context.config().get<std::int64_t>(kMaxBytesKey);
    rows_ = context.state().list<SortedRow>("rows");
    tallies_ = context.state().value<SortTally>("tallies");
    if (ordering_.timing) ends_ = context.state().timers("ends", TimeDomain::Event);
  }

  void execute(const Tuple& in, Collector& out) override {
    row_.key = in.get<std::string_view>(1);
    row_.columns = in.get<std::string_view>(2);
    add(in.get<std::int64_t>(0), row_);
    out.ack(in);
  }

  void onTimer(const Timer& timer, Collector& out) override {
    const auto window = timer.key.get<std::int64_t>();
    emitWindow(window, out.at(timeOf(window)));
  }

  void finish(Collector& out) override {
    std::vector<std::int64_t> windows;
    tallies_.forEach([&](const Key& key, const SortTally& /*tally*/) { windows.push_back(key.get<std::int64_t>()); });
    std::ranges::sort(windows);
    for (const std::int64_t window : windows) emitWindow(window, out);
  }

 private:
  static std::int64_t bytesOf(const SortedRow& row) {
    return static_cast<std::int64_t>(sizeof row + row.key.size() + row.columns.size());
  }

  [[nodiscard]] Time timeOf(std::int64_t window) const {
    return internal::clampedSum(Time{Time::duration{window}}, ordering_.timing->lead);
  }

  void add(std::int64_t window, const SortedRow& row) {
    SortTally& tally = tallies_[window];
    auto& [count, bytes, bar] = tally;
    if (bar && row > *bar) return;
    if (count == 0 && ordering_.timing) ends_.set(window, internal::clampedSum(timeOf(window), Time::duration{1}));
    rows_.add(window, row);
    bytes += bytesOf(row);
    ++count;
    if (ordering_.isCrowded(count) || (bytes > maxBytes_ && count > ordering_.wanted())) dropWorst(window, tally);
    if (bytes <= maxBytes_) return;
    const std::string cause =
        fmt::format("ORDER BY holds more than {} bytes of rows; add a LIMIT, or raise {}", maxBytes_, kMaxBytesKey);
    failRun({ordering_.position, cause}, ordering_.script);
  }

  void dropWorst(std::int64_t window, SortTally& tally) {
    auto& [count, bytes, bar] = tally;
    std::vector<SortedRow> rows = rows_.get(window);
    if (rows.size() != count) internal::rejectSavedState("the sorted rows are not as many as were counted");
    count = ordering_.wanted();
    bar = pickBest(rows, count);
    bytes = 0;
    rows_.clear(window);
    for (const SortedRow& row : std::span{rows}.first(count)) {
      rows_.add(window, row);
      bytes += bytesOf(row);
    }
  }

  void emitWindow(std::int64_t window, const Collector& out) {
    std::vector<SortedRow> rows = rows_.get(window);
    rows_.clear(window);
    tallies_.erase(window);
    std::ranges::sort(rows);
    const std::size_t end = std::min(rows.size(), ordering_.wanted());
    for (auto index = static_cast<std::size_t>(ordering_.sort.offset); index < end; ++index) {
      emitEncoded(out, rows[index].columns, ordering_.schema.size());
    }
  }

  Ordering ordering_;
  std::int64_t maxBytes_ = 0;
  ListState<SortedRow> rows_;
  ValueState<SortTally> tallies_;
  Timers ends_;
  SortedRow row_;  // kept for its memory
};

}  // namespace

Flow lowerSort(Lowering& lowering, const Relation& relation) {
  const auto& sort = std::get<Sort>(relation.operation);
  if (sort.keys.empty() && !sort.withinWindow) return lowerLimit(lowering, relation);

  Flow input = lowering.lower(relation.inputs.at(0));
  input.refuseUpdates(relation.position, "ORDER BY");
  const Ordering ordering{sort, relation.schema, sort.withinWindow ? input.timingOf(*sort.withinWindow) : std::nullopt,
                          relation.position, lowering.script()};
  if (!input.traits().isBounded && !ordering.timing) {
    throw QueryError{relation.position,
                     "ORDER BY would wait for the end of an unbounded table; in a SELECT that groups by tumble, hop or "
                     "session it orders each window"};
  }
  Flow::Traits traits = input.traits();
  traits.isOrdered = true;
  const Timings timings = input.timings();

  const auto keying = [ordering](const Steps& steps) { return std::make_unique<KeyingStage>(steps, ordering); };
  const auto subscribe = [inputs = std::move(input).add(lowering, keying)](BoltDeclarer& bolt) {
    for (const std::string& component : inputs) bolt.globalGrouping(component);
  };
  const auto bolt = [ordering] { return std::make_unique<SortBolt>(ordering); };
  Flow flow = Flow::ofBolt(lowering.newId("sort"), bolt, 1, subscribe, relation.schema, traits);
  if (ordering.timing) flow.setTimings(timings);
  return flow;
}

}  // namespace bora::sql
