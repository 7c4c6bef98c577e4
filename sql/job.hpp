// A script of SQL statements, checked and planned, and the topologies that run it. See docs/sql.md.
#pragma once

#include "sql/job_source.hpp"
#include "sql/plan/relation.hpp"
#include "sql/tables/result_sink.hpp"
#include "worker/topology_library.hpp"

namespace bora::sql {

inline constexpr int kMaxParallelism = 1024;

/// Failures throw `Error`. One that has a place in the script ends with that line and a caret.
class Job final : public internal::TopologyCode {
 public:
  explicit Job(JobSource source);

  /// Optimised. There is at least one.
  [[nodiscard]] const std::vector<Query>& queries() const { return queries_; }

  /// A topology for each query, to be run in order. A `SELECT` tracks no tuples, nor does an `INSERT` from files that
  /// end into files: they stop at the first that fails.
  [[nodiscard]] std::vector<std::shared_ptr<const internal::Topology>> buildEach(const Config& overrides,
                                                                                 ResultFormat format) const;
  /// One topology, which runs all the queries at once.
  [[nodiscard]] std::shared_ptr<const internal::Topology> build(const std::vector<std::string>& args,
                                                                const Config& overrides,
                                                                const internal::Deployment& deployment) const override;
  [[nodiscard]] std::string placed(const std::string& failure, const std::vector<std::string>& args,
                                   const Config& overrides) const override;

  /// Checks that a cluster can run it, and returns what `readFrozenJob` reads. Paths become absolute, but for those
  /// that one of `resources` brings along.
  [[nodiscard]] std::string freeze(const Config& overrides, const std::vector<std::string>& resources) const;
  /// "table 'name': " and a reason, if a table rules it out.
  [[nodiscard]] std::optional<std::string> obstacleToExactlyOnce() const;

 private:
  [[nodiscard]] std::shared_ptr<const internal::Topology> buildTogether(std::span<const Query> queries,
                                                                        const Config& overrides,
                                                                        const internal::Deployment& deployment,
                                                                        ResultFormat format, bool chainsSink) const;
  [[nodiscard]] Config overridesFor(std::size_t query, Config overrides) const;
  [[nodiscard]] int parallelismFor(const Config& overrides, int otherwise) const;
  [[nodiscard]] Config configFor(std::span<const Query> queries, const Config& overrides) const;
  void checkForCluster() const;
  [[noreturn]] void throwPlaced(const QueryError& error) const;

  JobSource source_;
  ConnectorCatalog catalog_;
  std::vector<Query> queries_;
};

/// Whether it reads a stream, a pipe, or a file at a pace.
[[nodiscard]] bool isLive(const Query& query);

}  // namespace bora::sql
