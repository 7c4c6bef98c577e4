// Turns an aggregate with error bounds into an `Estimator`, for whose goal the planner adds a sampler. See
// docs/sql-sampling.md.
#include "sampling-bolts/estimators/query.hpp"
#include "sql/lowering/bare_spout.hpp"
#include "sql/lowering/estimated_call.hpp"
#include "sql/lowering/sampled_inputs.hpp"
#include "sql/lowering/window_placement.hpp"

namespace bora::sql {
namespace {

// The value, its bounds and its relative error.
constexpr std::size_t kFieldsPerEstimate = 4;
// A goal's sampler aims at the true error. Whoever reads the bounds of a query expects them to be within the goal too.
constexpr double kSampleMargin = 2;

void setGoal(Estimator& estimator, const EstimateGoal& goal) {
  if (goal.confidence) estimator.confidence(*goal.confidence);
  if (goal.latency && goal.isLatencyFirst) estimator.withLatency(*goal.latency);
  if (goal.error) estimator.within(*goal.error);
  if (goal.latency && !goal.isLatencyFirst) estimator.withLatency(*goal.latency);
}

// Whether these are rows of one table, as it has them.
bool isFromTable(const Relation& relation) {
  const auto& operation = relation.operation;
  if (std::holds_alternative<Filter>(operation)) return isFromTable(relation.inputs.front());
  return std::holds_alternative<Scan>(operation) || std::holds_alternative<Sample>(operation);
}

class EstimateLowering {
 public:
  EstimateLowering(Lowering& lowering, const Relation& relation)
      : lowering_(lowering), relation_(relation), aggregate_(std::get<Aggregate>(relation.operation)) {
    for (const AggregateCall& call : aggregate_.calls) calls_.emplace_back(call, *aggregate_.estimate);
    checkEstimable(relation.inputs.front());
  }

  Flow run() && {
    Flow input = lowerForSampling(lowering_, relation_.inputs.front(), *aggregate_.estimate);
    input.refuseUpdates(relation_.position, "an estimate");
    placeWindows(input);
    const Flow::Traits traits{.isBounded = input.traits().isBounded, .hasWatermarks = input.traits().hasWatermarks};
    setGoal(estimator_, *aggregate_.estimate);
    askForEstimates();
    return results(addEstimator(std::move(input)), traits);
  }

 private:
  void placeWindows(Flow& input) {
    if (!aggregate_.windowing) {
      if (input.traits().isBounded) return;
      throw QueryError{relation_.position,
                       "an estimate comes when its input ends, which this never does; group by a window, such as "
                       "tumble(ts, INTERVAL '1 minute')"};
    }
    const auto& [windows, time] = *aggregate_.windowing;
    if (std::holds_alternative<Session>(windows)) {
      throw QueryError{time.position, "a sample has other sessions than its table; group by tumble or hop"};
    }
    if (!input.timingOf(time)) input.filter(call("not", {call("is null", {time}, time.position)}, time.position));
    placement_.emplace(windows, input.timeBy(lowering_, time, windows, "a window"));
    estimator_.window(placement_->windows());
  }

  void askForEstimates() {
    std::optional<std::size_t> placeOfCount;
    for (const EstimatedCall& call : calls_) {
      const std::size_t next = estimator_.query().aggregates.size();
      if (const std::optional<Expression> value = call.input()) {
        // The sampler watches one value, and two columns' names could make the same name of a result.
        call.addTo(estimator_, addField(*value, fields_.empty()));
        places_.push_back(next);
      } else {
        if (!placeOfCount) estimator_.count();
        placeOfCount = places_.emplace_back(placeOfCount.value_or(next));
      }
    }
    if (calls_.empty()) estimator_.count();
    for (const Expression& key : aggregate_.keys) keys_.push_back(addField(key, true));
    estimator_.groupBy(keys_);
  }

  // A goal's sampler can go by groups and values only if they have the same names in the table.
  std::string addField(const Expression& value, bool isForSampler) {
    const Relation& input = relation_.inputs.front();
    std::string name = "$" + std::to_string(fields_.size() + 1) + " " + textOf(value, input.schema);
    if (isForSampler && value.kind == Expression::Kind::Column && isFromTable(input)) {
      const std::string& own = input.schema[value.column].name;
      if (isFree(own)) name = own;
    }
    values_.push_back(value);
    fields_.push_back({name, value.type});
    return name;
  }

  [[nodiscard]] bool isFree(const std::string& name) const {
    return !name.starts_with('$') && name != "window_start" && name != "window_end" &&
           std::ranges::count(fields_, name, &Field::name) == 0 &&
           std::ranges::count(internal::resultFields(estimator_.query()), name) == 0;
  }

  // The planner cannot see that a bolt above sorts or aggregates, and might put a goal's sampler before it.
  std::vector<std::string> addBarrier(Flow input) {
    const Steps steps{.input = typesOf(input.schema())};
    const Fields fields = input.fields();
    const std::string id = lowering_.newId("unsampled");
    const std::vector<std::string> sources = std::move(input).add(lowering_);
    BoltDeclarer barrier = lowering_.builder().setBolt(
        id, detail::hostInBolt([steps, fields] { return emittingStage(steps, steps.input, fields); }),
        lowering_.parallelism());
    barrier.addConfiguration("sampling.barrier", true);
    for (const std::string& source : sources) barrier.localOrShuffleGrouping(source);
    return {id};
  }

  // Whether a file's tuples have all the estimator's fields already. Keys that are doubles need a step, which makes one
  // of the two zeros.
  [[nodiscard]] bool areFieldsInFile() const {
    const Relation& input = relation_.inputs.front();
    const Relation& read = std::holds_alternative<Sample>(input.operation) ? input.inputs.front() : input;
    if (!canSkipRows(read) || std::ranges::count(aggregate_.keys, Type::Double, &Expression::type) > 0) return false;
    const auto& [table, columns] = std::get<Scan>(read.operation);
    return std::ranges::equal(values_, fields_, [&](const Expression& value, const Field& field) {
      return value.kind == Expression::Kind::Column &&
             table->description().schema[columns[value.column]].name == field.name;
    });
  }

  std::vector<std::string> addSources(Flow input) {
    if (std::vector<std::string> ids = input.untouchedSources(); !ids.empty() && areFieldsInFile()) return ids;
    if (fields_.empty()) addField(literal(true, Type::Boolean, relation_.position), false);
    input.project(std::move(values_), std::move(fields_), aggregate_.keys);
    return combinesRows(relation_.inputs.front()) ? addBarrier(std::move(input)) : std::move(input).add(lowering_);
  }

  // Nothing is fused into it, since the planner knows it by its type.
  std::string addEstimator(Flow input) {
    const std::vector<std::string> sources = addSources(std::move(input));
    std::string id = lowering_.newId("estimate");
    BoltDeclarer bolt = lowering_.builder().setBolt(id, estimator_, keys_.empty() ? 1 : lowering_.parallelism());
    bolt.addConfiguration("sampling.margin", kSampleMargin);
    for (const std::string& source : sources) {
      keys_.empty() ? bolt.globalGrouping(source) : bolt.fieldsGrouping(source, keys_);
    }
    return id;
  }

  Flow results(const std::string& estimator, const Flow::Traits& traits) {
    const Position position = relation_.position;
    const std::size_t firstEstimate = keys_.size() + (placement_ ? 2 : 0);
    Schema emitted{relation_.schema.begin(), relation_.schema.begin() + static_cast<std::ptrdiff_t>(firstEstimate)};
    emitted.resize(firstEstimate + (kFieldsPerEstimate * estimator_.query().aggregates.size()), {"", Type::Double});
    const Expression isReliable = column(emitted.size(), Type::Boolean, position);
    emitted.push_back({"reliable", Type::Boolean});

    std::vector<Expression> columns;
    for (std::size_t index = 0; index < firstEstimate; ++index) {
      const bool isKey = index < keys_.size();
      columns.push_back(isKey ? column(index, emitted[index].type, position) : placement_->bound(index, position));
    }
    for (std::size_t index = 0; index < calls_.size(); ++index) {
      const std::size_t first = firstEstimate + (kFieldsPerEstimate * places_[index]);
      std::ranges::move(calls_[index].results(first, isReliable), std::back_inserter(columns));
    }
    columns.push_back(isReliable);

    Flow flow = Flow::below(lowering_.newId("bounds"), {estimator}, 1, std::move(emitted), traits);
    flow.project(std::move(columns), relation_.schema);
    if (placement_) {
      flow.setTiming(keys_.size(), placement_->startTiming());
      flow.setTiming(keys_.size() + 1, placement_->endTiming());
    }
    return flow;
  }

  Lowering& lowering_;
  const Relation& relation_;
  const Aggregate& aggregate_;
  std::vector<EstimatedCall> calls_;
  /// For each call, which of the estimator's aggregates answers it.
  std::vector<std::size_t> places_;
  /// What the estimator gets of each row.
  std::vector<Expression> values_;
  Schema fields_;
  Fields keys_;
  std::optional<WindowPlacement> placement_;
  Estimator estimator_;
};

}  // namespace

Flow lowerEstimate(Lowering& lowering, const Relation& relation) {
  return EstimateLowering{lowering, relation}.run();
}

}  // namespace bora::sql
