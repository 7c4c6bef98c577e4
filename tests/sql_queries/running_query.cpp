#include "tests/sql_queries/running_query.hpp"

#include <mutex>

#include <bora/state.hpp>

#include "sql/lowering/add_query.hpp"
#include "sql/plan/optimiser.hpp"
#include "sql/syntax/analyser.hpp"

namespace bora::test {

/// Stands for a database with transactions, which outlives every run.
class ResultStore {
 public:
  std::size_t stage(Rows rows) {
    const std::lock_guard lock{mutex_};
    staged_.push_back(std::move(rows));
    return staged_.size() - 1;
  }
  void commit(std::size_t transaction) {
    const std::lock_guard lock{mutex_};
    std::ranges::move(std::exchange(staged_.at(transaction), {}), std::back_inserter(committed_));
  }
  void add(Values row) {
    const std::lock_guard lock{mutex_};
    committed_.push_back(std::move(row));
  }
  [[nodiscard]] Rows rows() const {
    const std::lock_guard lock{mutex_};
    return committed_;
  }

 private:
  mutable std::mutex mutex_;
  std::vector<Rows> staged_;
  Rows committed_;
};

namespace {

class ResultSink final : public Bolt {
 public:
  explicit ResultSink(std::shared_ptr<ResultStore> store) : store_(std::move(store)) {}

  void prepare(TaskContext& context) override {
    isTransactional_ = context.state().isDurable();
    staged_ = context.state().byTask<Staged>("staged");
  }
  void execute(const Tuple& in, Collector& out) override {
    isTransactional_ ? open_.push_back(in.values()) : store_->add(in.values());
    out.ack(in);
  }
  void snapshot(const Checkpoint& checkpoint) override {
    if (!open_.empty()) staged_->push_back({checkpoint.id, store_->stage(std::exchange(open_, {}))});
  }
  void commit(CheckpointId id) override {
    std::erase_if(*staged_, [&](const Staged& staged) {
      if (staged[0] <= id) store_->commit(staged[1]);
      return staged[0] <= id;
    });
  }

 private:
  /// A checkpoint and its transaction.
  using Staged = std::array<std::uint64_t, 2>;

  std::shared_ptr<ResultStore> store_;
  bool isTransactional_ = false;
  Rows open_;
  TaskState<std::vector<Staged>> staged_;
};

}  // namespace

RunningQuery::RunningQuery(sql::Catalog& catalog, std::string_view script, const QueryOptions& options)
    : store_(std::make_shared<ResultStore>()), config_(options.config) {
  const sql::Relation plan = sql::optimise(sql::analyse(script, catalog).back().result);
  schema_ = plan.schema;
  const sql::Table::Sink sink{[store = store_] { return std::make_unique<ResultSink>(store); }};
  sql::addQuery(builder_, plan, sink,
                {.parallelism = options.parallelism,
                 .script = std::make_shared<const std::string>(script),
                 .sharesMemory = config_.get("topology.guarantee", "") == "at-most-once"});
  cluster_.emplace(builder_, config_);
}

Rows RunningQuery::rows() const {
  return store_->rows();
}

void RunningQuery::crashAndRestart() {
  cluster_.reset();
  cluster_.emplace(builder_, config_);
}

QueryResult RunningQuery::wait() {
  TopologyStats stats = cluster_->wait();
  return {schema_, rows(), std::move(stats)};
}

QueryResult runQuery(sql::Catalog& catalog, std::string_view script, const QueryOptions& options) {
  return RunningQuery{catalog, script, options}.wait();
}

std::vector<std::string> linesOf(const Rows& rows) {
  std::vector<std::string> lines;
  lines.reserve(rows.size());
  for (const Values& row : rows) {
    std::string& line = lines.emplace_back();
    for (const Value& value : row) line += (line.empty() ? "" : " ") + value.toJson();
  }
  return lines;
}

std::vector<std::string> sortedLinesOf(const Rows& rows) {
  std::vector<std::string> lines = linesOf(rows);
  std::ranges::sort(lines);
  return lines;
}

}  // namespace bora::test
