#include "sampling-bolts/estimators/estimator_task.hpp"

#include "operators/aggregate/query.hpp"
#include "sampling-bolts/estimators/query.hpp"
#include "sampling-bolts/manager/goal_rules.hpp"
#include "sampling-bolts/manager/marks.hpp"

namespace bora::internal {
namespace {

/// Rows that are worked out only to be watched may take a hundredth of a task's time. A pass is broken off once it
/// has held up the input for so long, as restored groups may be any number. They stop for good if that happens twice
/// running: once may be the machine's doing.
constexpr int kPausePerPreview = 100;
constexpr std::chrono::milliseconds kLongestPreview{100};

bool endsInTime(const detail::WindowQuery& query) {
  const WindowMeasure measure = measureOf(query);
  return measure == WindowMeasure::EventTime || measure == WindowMeasure::ProcessingTime;
}

}  // namespace

/// The `Aggregator`. It has no task while the topology is built.
struct EstimatorTask::Row {
  using Accumulator = Group;
  /// The columns hold what was read.
  struct Read {};

  [[nodiscard]] Fields fields() const { return names; }
  [[nodiscard]] Read read(const Tuple& in) const {
    task->read(in);
    return {};
  }
  void add(Group& group, Read /*read*/) const { task->columns_.add(group, task->header_->repeats); }
  static void merge(Group& into, const Group& from) { into.merge(from); }
  [[nodiscard]] Values result(const Group& group) const {
    task->hasNewRows_ = true;
    return task->rows_.resultsOf(group, task->pane_, task->trace_.greatestWeightIn(task->pane_.window));
  }

  Fields names;
  EstimatorTask* task = nullptr;
};

detail::WindowQuery EstimatorTask::windowQuery(const detail::Query& query, EstimatorTask* task) {
  return {.windows = query.windows.value_or(GlobalWindow{}),
          .groupBy = query.groupBy,
          .aggregates = {{.function = detail::WindowQuery::Function::Custom,
                          .custom = std::make_shared<detail::AggregatorOf<Row>>(Row{resultFields(query), task})}}};
}

void EstimatorTask::declare(const detail::Query& query, OutputDeclarer& out) {
  checkQuery(query, out);
  declareWindowQuery(windowQuery(query, nullptr), out, {.showsBounds = query.windows.has_value()});
}

EstimatorTask::EstimatorTask(detail::Query query, TaskContext& context)
    : query_(std::move(query)),
      context_(context),
      guarantee_(context.config().get<std::string_view>("topology.guarantee")),
      link_(GoalLink::make(query_.goal, context)),
      header_(context.state().broadcast<EstimatorHeader>("estimator")),
      columns_(query_, link_ != nullptr),
      trace_(query_.windows.value_or(GlobalWindow{}), header_->weights),
      poster_(query_, endsInTime(windowQuery(query_, nullptr)), context),
      rows_(query_, columns_, link_.get(), poster_, context),
      windows_(windowQuery(query_, this), context, host()) {
  // An error goal that an operator sets later is met too, by keeping everything.
  if (link_ && configuredGoal(query_.goal, context.config()).error) checkErrorGoal(query_);
  if (header_->mayRepeat) ++header_->repeats;
}

WindowHost EstimatorTask::host() {
  return {
      .kind = "Estimator",
      .description = describe(query_, context_.state().keyFields()) + ", as " + std::string{Codec<Group>::kStateType},
      .showsBounds = query_.windows.has_value(),
      .weighsRows = false,  // an estimator below must not take estimates for facts
      .onPane = [this](const PaneName& pane) { pane_ = pane; }};
}

bool EstimatorTask::isGlobal() const {
  return !query_.windows || std::holds_alternative<GlobalWindow>(*query_.windows);
}

void EstimatorTask::read(const Tuple& in) {
  try {
    columns_.read(in);
  } catch (const ValueError& error) {
    // At-most-once would only count the failure, and end well with estimates that lack the tuple.
    if (guarantee_ == "at-most-once" && !std::exchange(hasEscalated_, true)) context_.escalate(error.what());
    throw;
  }
}

void EstimatorTask::execute(const Tuple& in, Collector& out) {
  windows_.execute(in, out);
  if (link_) link_->sawInput(in);
  if (in.weight() > 1 && !(link_ && hasOwnRate(in.lineage().stratum))) trace_.note(in);
  if (poster_.sawInput(in.weight()) && poster_.isDue()) postEstimates();
}

// Without windows no row comes until the end. A goal has interim rows made anyway.
void EstimatorTask::postEstimates() {
  const auto start = std::chrono::steady_clock::now();
  if (!query_.windows && !link_ && longPreviews_ < 2 && start >= previewDueAt_ && poster_.isWatched()) {
    const bool isWhole = windows_.previewGroups(start + kLongestPreview);
    previewDueAt_ = start + kPausePerPreview * (std::chrono::steady_clock::now() - start);
    longPreviews_ = isWhole ? 0 : longPreviews_ + 1;
    if (!isWhole) poster_.forgetRows();
  }
  poster_.post();
}

void EstimatorTask::tick() {
  if (!link_) return;
  if (isGlobal() && link_->wantsInterimRows()) windows_.showGroups(nullptr);
  hasNewRows_ = false;
  link_->report();
  if (poster_.hasNewRows() && poster_.isDue()) poster_.post();
}

void EstimatorTask::onTimer(const Timer& timer, Collector& out) {
  windows_.onTimer(timer, out);
}

void EstimatorTask::onWatermark(Time watermark) {
  windows_.onWatermark(watermark);
  trace_.advance(watermark);
  if (link_ && std::exchange(hasNewRows_, false)) link_->report();
  if (poster_.hasNewRows() && poster_.isDue()) poster_.post();
}

// Before the last checkpoint of a run, the spouts have waited for their acks.
void EstimatorTask::snapshot(const Checkpoint& checkpoint) {
  header_->mayRepeat = guarantee_ == "at-least-once" && !checkpoint.isLast;
}

void EstimatorTask::finish(Collector& out) {
  if (query_.windows) {
    windows_.finish(out);
  } else {
    // The groups stay, so a run that resumes with more input estimates all of it.
    const bool hasGroups = windows_.showGroups(&out);
    // The one group of a query without keys exists even if nothing came, and lives on the first task.
    if (!hasGroups && query_.groupBy.empty() && context_.taskIndex() == 0) {
      out.emitValues(rows_.emptyResults(context_.isBelowSampler()));
    }
  }
  if (link_) link_->report();
  poster_.post();
}

}  // namespace bora::internal

namespace bora {

void Codec<internal::EstimatorHeader>::encode(Encoder& out, const internal::EstimatorHeader& header) {
  internal::encodeRecord(out, header.mayRepeat, header.repeats, header.weights);
}

internal::EstimatorHeader Codec<internal::EstimatorHeader>::decode(Decoder& in) {
  internal::EstimatorHeader header;
  internal::decodeRecord(in, header.mayRepeat, header.repeats, header.weights);
  return header;
}

}  // namespace bora
