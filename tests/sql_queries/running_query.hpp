// Runs a query inside the test's process, and collects its rows.
#pragma once

#include <bora/local_cluster.hpp>

#include "tests/sql_queries/memory_tables.hpp"

namespace bora::test {

class ResultStore;

struct QueryOptions {
  int parallelism = 1;
  /// With a `state.dir`, rows show only once their checkpoint is committed.
  Config config{};
};

struct QueryResult {
  sql::Schema schema;
  /// In the order of their arrival. Updates end with `retract`.
  Rows rows;
  TopologyStats stats;
};

class RunningQuery {
 public:
  /// Starts the last statement of `script`. Throws `QueryError`.
  RunningQuery(sql::Catalog& catalog, std::string_view script, const QueryOptions& options = {});

  /// So far.
  [[nodiscard]] Rows rows() const;
  [[nodiscard]] LocalCluster& cluster() { return *cluster_; }
  /// Kills the run and starts another, which goes on from the last checkpoint and adds to the same rows.
  void crashAndRestart();
  /// Throws `Error` if the run failed.
  QueryResult wait();

 private:
  sql::Schema schema_;
  std::shared_ptr<ResultStore> store_;
  TopologyBuilder builder_;
  Config config_;
  std::optional<LocalCluster> cluster_;
};

QueryResult runQuery(sql::Catalog& catalog, std::string_view script, const QueryOptions& options = {});

/// Each row as its values in JSON, with spaces between them: `"a" 1 null`.
[[nodiscard]] std::vector<std::string> linesOf(const Rows& rows);
/// The same, for rows whose order does not count.
[[nodiscard]] std::vector<std::string> sortedLinesOf(const Rows& rows);

}  // namespace bora::test
