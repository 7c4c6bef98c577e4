#include "tests/sql_plans/support.hpp"

#include <random>

#include <bora/file_spout.hpp>
#include <bora/state.hpp>

#include "sql/lowering/add_query.hpp"
#include "sql/plan/optimiser.hpp"
#include "sql/syntax/analyser.hpp"

namespace bora::sql::test {
namespace {

constexpr std::size_t kTimeColumn = 3;

/// Rows are in four lanes, which the tasks share.
class EventSpout final : public Spout {
 public:
  EventSpout(Events events, Fields fields, std::vector<std::size_t> columns, bool isTimed, Reading reading)
      : events_(std::move(events)),
        fields_(std::move(fields)),
        columns_(std::move(columns)),
        isTimed_(isTimed),
        reading_(std::move(reading)) {}

  void declareOutputFields(OutputDeclarer& out) override {
    out.declare(fields_);
    out.declareRewindable();
  }

  void open(TaskContext& context) override {
    for (int lane = context.taskIndex(); lane < static_cast<int>(kLanes); lane += context.taskCount()) {
      const auto saved = context.savedProgress().find(std::to_string(lane));
      next_.insert(saved == context.savedProgress().end() ? static_cast<std::size_t>(lane) : std::stoul(saved->second));
    }
  }

  void nextTuple(SpoutCollector& out) override {
    if (reading_.mayStart && !reading_.mayStart()) return;
    const std::size_t next = *next_.begin();
    if (next >= events_.size()) return reading_.ends ? out.finish() : void();
    if (++sinceCheckpoint_ > reading_.mostPerCheckpoint) return;
    const Event& event = events_[next];
    const Values all{event.id, event.k, event.v, event.ts};
    Values row;
    for (const std::size_t index : columns_) row.push_back(all[index]);
    (isTimed_ ? out.at(event.ts) : out).unit(next).emitValues(row);
    if (isTimed_) out.watermark(event.ts - kDelay);
    if (reading_.emitted != nullptr) ++*reading_.emitted;
    next_.erase(next);
    next_.insert(next + kLanes);
  }

  void saveProgress(SplitProgress& changes) override {
    for (const std::size_t next : next_) changes[std::to_string(next % kLanes)] = std::to_string(next);
    sinceCheckpoint_ = 0;
  }

 private:
  static constexpr std::size_t kLanes = 4;

  Events events_;
  Fields fields_;
  std::vector<std::size_t> columns_;
  bool isTimed_;
  Reading reading_;
  std::set<std::size_t> next_;
  std::int64_t sinceCheckpoint_ = 0;
};

class ReadOnlyTable final : public Table {
 public:
  using Read = std::function<detail::Factory<Spout>(const std::vector<std::size_t>& columns, const Fields& names)>;

  ReadOnlyTable(Description description, Read read) : Table(std::move(description)), read_(std::move(read)) {}

  [[nodiscard]] Source source(const std::vector<std::size_t>& columns, Position /*position*/) const override {
    Fields names;
    for (const std::size_t index : columns) names.push_back(description().schema[index].name);
    return {read_(columns, names)};
  }
  [[nodiscard]] Sink sink(Position position) const override { throw QueryError{position, "it is only for reading"}; }

 private:
  Read read_;
};

class Sink final : public Bolt {
 public:
  explicit Sink(Output& output) : output_(&output) {}

  void prepare(TaskContext& context) override { rows_ = context.state().byTask<Values>("rows"); }
  void execute(const Tuple& in, Collector& out) override {
    rows_->push_back(in.values());
    ++output_->arrived;
    out.ack(in);
  }
  void commit(CheckpointId /*id*/) override { ++output_->commits; }
  void cleanup() override { output_->rows = *rows_; }

 private:
  Output* output_;
  TaskState<std::vector<Values>> rows_;
};

TopologyBuilder topologyOf(const Relation& relation, Output& output, const LoweringOptions& options) {
  TopologyBuilder builder;
  addQuery(builder, relation, {detail::toFactory<Bolt>(Sink{output}), false}, options);
  return builder;
}

}  // namespace

Events randomEvents(unsigned seed, std::int64_t count) {
  std::mt19937 random{seed};
  const auto orNull = [&](unsigned range) {
    return random() % 10 == 0 ? std::nullopt : std::optional<std::int64_t>{random() % range};
  };
  Events events;
  Time clock{-20s};
  for (std::int64_t id = 0; id < count; ++id) {
    clock += 1s * static_cast<int>(random() % 3);
    events.push_back({id, orNull(6), orNull(10), clock - 1s * static_cast<int>(random() % 4)});
  }
  return events;
}

std::string lineOf(const Values& row) {
  std::string line;
  for (const Value& value : row) line += (line.empty() ? "" : " ") + value.toJson();
  return line;
}

Lines linesOf(const std::vector<Values>& rows) {
  Lines lines;
  for (const Values& row : rows) lines.insert(lineOf(row));
  return lines;
}

Tables& Tables::add(const std::string& name, Kind kind, Events events, Reading reading) {
  const Schema schema{{"id", Type::Integer}, {"k", Type::Integer}, {"v", Type::Integer}, {"ts", Type::Timestamp}};
  const bool isTimed = kind != Kind::Plain;
  tables_[name] = std::make_shared<ReadOnlyTable>(
      Table::Description{name, schema, kind != Kind::Stream, isTimed ? std::optional{kTimeColumn} : std::nullopt},
      [events = std::move(events), reading = std::move(reading), isTimed](const auto& columns, const Fields& names) {
        return detail::toFactory<Spout>(EventSpout{events, names, columns, isTimed, reading});
      });
  return *this;
}

Tables& Tables::addCsv(Table::Description description, const std::string& path) {
  FileSpout spout{path};
  spout.splitBytes(64 * 1024).rate(1e6);
  if (description.eventTime) spout.eventTime(description.schema[*description.eventTime].name).delay(kDelay);
  const std::string name = description.name;
  tables_[name] = std::make_shared<ReadOnlyTable>(std::move(description), [spout](const auto&, const Fields& names) {
    return detail::toFactory<Spout>(FileSpout{spout}.columns({names.begin(), names.end()}));
  });
  return *this;
}

std::shared_ptr<const Table> Tables::find(std::string_view name) const {
  const auto found = tables_.find(name);
  return found == tables_.end() ? nullptr : found->second;
}

std::vector<std::string> Tables::names() const {
  std::vector<std::string> all;
  all.reserve(tables_.size());
  for (const auto& [name, table] : tables_) all.push_back(name);
  return all;
}

void Tables::create(const TableDefinition& definition) {
  throw QueryError{definition.position, "these tables are fixed"};
}

Relation Tables::plan(const std::string& query) {
  return analyse(query, *this).at(0).result;
}

TopologyBuilder Tables::build(const std::string& query, Output& output, int parallelism) {
  return topologyOf(optimise(plan(query)), output, {.parallelism = parallelism});
}

std::vector<Values> Tables::run(const std::string& query, int parallelism) {
  return run(optimise(plan(query)), parallelism);
}

std::vector<Values> Tables::run(const Relation& relation, int parallelism) {
  Output output;
  stats_ =
      LocalCluster{topologyOf(relation, output, {.parallelism = parallelism, .sharesMemory = sharesMemory_})}.wait();
  return std::move(output.rows);
}

testing::AssertionResult Tables::refuses(const std::string& query, std::string_view words, std::string_view place) {
  try {
    Output output;
    static_cast<void>(build(query, output));
  } catch (const QueryError& error) {
    const bool isRight = std::string_view{error.what()}.find(words) != std::string_view::npos &&
                         std::string_view{query}.substr(error.position()).starts_with(place);
    return isRight ? testing::AssertionSuccess() : testing::AssertionFailure() << pointAt(error, query);
  }
  return testing::AssertionFailure() << "it was accepted";
}

}  // namespace bora::sql::test
