#include "sql/lowering/lowering.hpp"

#include <fmt/core.h>

#include "sql/lowering/chained_sink.hpp"
#include "sql/lowering/limit.hpp"
#include "topology-api/text.hpp"

namespace bora::sql {
namespace {

/// So that an id with a table's name in it stays within the limit on ids.
constexpr std::size_t kMaxStemBytes = 64;

class SingleRowSpout final : public Spout {
 public:
  void declareOutputFields(OutputDeclarer& out) override {
    out.declare({"row"});
    out.declareRewindable();
  }
  void open(TaskContext& context) override {
    isFirstTask_ = context.taskIndex() == 0;
    isDue_ = isFirstTask_ && context.savedProgress().empty();
  }
  void nextTuple(SpoutCollector& out) override {
    if (std::exchange(isDue_, false)) out.emit(true);
    out.finish();
  }
  void saveProgress(SplitProgress& changes) override {
    if (isFirstTask_ && !isDue_) changes["row"] = "emitted";
  }

 private:
  bool isFirstTask_ = false;
  bool isDue_ = false;
};

Flow lowerSingleRow(Lowering& lowering) {
  const Table::Source source{.spout = [] { return std::make_unique<SingleRowSpout>(); }};
  return Flow::ofSpout(lowering.newId("single-row"), source, 1, {}, {});
}

Flow lowerUnion(Lowering& lowering, const Relation& relation) {
  std::vector<Flow> flows;
  flows.reserve(relation.inputs.size());
  for (const Relation& input : relation.inputs) flows.push_back(lowering.lower(input));
  return Flow::merge(std::move(flows), relation.schema);
}

/// Whether it is a single spout, with steps fused into it.
bool isRowByRow(const Relation& relation) {
  const auto& operation = relation.operation;
  if (std::holds_alternative<Filter>(operation) || std::holds_alternative<Project>(operation)) {
    return isRowByRow(relation.inputs.at(0));
  }
  return std::holds_alternative<Scan>(operation);
}

void addChained(Lowering& lowering, Flow flow, const ChainedSink& sink) {
  const Flow::Ending writing = [sink, output = typesOf(flow.schema()), names = flow.fields()](const Steps& steps) {
    return sink.after(emittingStage(steps, output, names));
  };
  const std::string spout = std::move(flow).addAsOne(lowering, writing);
  lowering.builder()
      .setBolt(lowering.newId("write"), sink.bolt(), lowering.parallelism())
      .localOrShuffleGrouping(spout);
}

bool passesRowsInOrder(const Relation& relation) {
  const auto& operation = relation.operation;
  if (const auto* sort = std::get_if<Sort>(&operation)) return sort->keys.empty();
  if (const auto* distinct = std::get_if<Aggregate>(&operation)) return distinct->calls.empty() && !distinct->windowing;
  return std::holds_alternative<Filter>(operation) || std::holds_alternative<Project>(operation);
}

}  // namespace

std::string Lowering::newId(std::string_view stem) {
  const std::string first = options_.prefix + internal::abbreviated(internal::printable(stem), kMaxStemBytes);
  std::string id = first;
  for (int number = 2; !ids_.insert(id).second; ++number) id = fmt::format("{}-{}", first, number);
  return id;
}

bool Lowering::showsOrderOf(const Relation& relation) const {
  const Relation* shown = &query_;
  while (shown != &relation && passesRowsInOrder(*shown)) shown = &shown->inputs.front();
  return shown == &relation;
}

Flow Lowering::lower(const Relation& relation) {
  const auto& operation = relation.operation;
  if (std::holds_alternative<Scan>(operation)) return lowerScan(relation);
  if (std::holds_alternative<SingleRow>(operation)) return lowerSingleRow(*this);
  if (std::holds_alternative<Sample>(operation)) return lowerSample(*this, relation);
  if (std::holds_alternative<Join>(operation)) return lowerJoin(*this, relation);
  if (std::holds_alternative<Sort>(operation)) return lowerSort(*this, relation);
  if (std::holds_alternative<Union>(operation)) return lowerUnion(*this, relation);
  if (const auto repeat = repeats_.find(&relation); repeat != repeats_.end()) return lowerShared(*repeat->second);
  if (const auto* aggregate = std::get_if<Aggregate>(&operation)) {
    return aggregate->estimate ? lowerEstimate(*this, relation) : lowerAggregate(*this, relation);
  }
  Flow flow = lower(relation.inputs.at(0));
  if (const auto* filter = std::get_if<Filter>(&operation)) {
    flow.filter(filter->condition);
  } else {
    flow.project(std::get<Project>(operation).columns, relation.schema);
  }
  return flow;
}

Flow Lowering::lowerUntil(const Relation& relation, const std::string& topic) {
  endings_.push_back(topic);
  Flow flow = lower(relation);
  endings_.pop_back();
  return flow;
}

void Lowering::readAfter(const Relation& relation, const std::string& topic) {
  if (repeats_.contains(&relation)) return;
  if (steerings_.contains(&relation)) steerings_[&relation]->startsAfter.push_back(topic);
  for (const Relation& input : relation.inputs) readAfter(input, topic);
}

Flow Lowering::lowerScan(const Relation& relation) {
  const auto& scan = std::get<Scan>(relation.operation);
  const Table::Description& table = scan.table->description();
  Table::Source source = scan.table->source(scan.columns, relation.position);
  steerings_[&relation] = std::make_shared<Steering>(Steering{.endsAt = endings_});
  source.spout = steered(std::move(source.spout), steerings_[&relation]);
  Flow flow = Flow::ofSpout(newId("read-" + table.name), std::move(source), parallelism(), relation.schema,
                            {.isBounded = table.isBounded, .hasWatermarks = table.eventTime.has_value()},
                            steerings_[&relation]);
  for (std::size_t index = 0; index < scan.columns.size(); ++index) {
    if (scan.columns[index] == table.eventTime) flow.setTiming(index, Timing{});
  }
  return flow;
}

Flow Lowering::lowerShared(const Relation& aggregate) {
  if (!shared_.contains(&aggregate))
    shared_.emplace(&aggregate, lowerAggregate(*this, aggregate)).first->second.share(*this);
  return shared_.at(&aggregate);
}

void addQuery(TopologyBuilder& builder, const Relation& relation, const Table::Sink& sink,
              const LoweringOptions& options) {
  Lowering lowering{builder, options, relation};
  Flow flow = lowering.lower(relation);
  if (options.mayChainSink && isRowByRow(relation))
    return addChained(lowering, std::move(flow), ChainedSink{sink.bolt});
  // A retraction must not overtake the row that it takes back.
  const bool isSingle = !sink.isParallel || flow.traits().isOrdered || flow.traits().isUpdating;
  const std::vector<std::string> inputs = std::move(flow).add(lowering);
  BoltDeclarer bolt = builder.setBolt(lowering.newId("write"), sink.bolt, isSingle ? 1 : options.parallelism);
  for (const std::string& input : inputs) isSingle ? bolt.globalGrouping(input) : bolt.localOrShuffleGrouping(input);
}

}  // namespace bora::sql
