// Tables for queries to read, and ways to run the queries.
#pragma once

#include <atomic>
#include <set>

#include <gtest/gtest.h>

#include <bora/local_cluster.hpp>

#include "sql/plan/relation.hpp"

namespace bora::sql::test {

using namespace std::chrono_literals;

/// A row of a table with the columns id, k, v and ts.
struct Event {
  std::int64_t id = 0;
  std::optional<std::int64_t> k;
  std::optional<std::int64_t> v;
  Time ts;
};
using Events = std::vector<Event>;

/// A second apart on average, with ties, nulls, and disorder of less than `kDelay`.
[[nodiscard]] Events randomEvents(unsigned seed, std::int64_t count);
inline constexpr std::chrono::seconds kDelay{5};

enum class Kind : std::uint8_t {
  /// Bounded, and ts is a column like any other.
  Plain,
  /// Bounded, with ts as its event time.
  Timed,
  /// Said to be unbounded, so that queries take it for a stream.
  Stream,
};

struct Reading {
  /// Each task emits no more rows than this between two checkpoints.
  std::int64_t mostPerCheckpoint = INT64_MAX;
  /// No row is emitted before this holds.
  std::function<bool()> mayStart{};
  /// Otherwise it goes quiet after its last row.
  bool ends = true;
  /// Counts the rows that were emitted.
  std::atomic<std::size_t>* emitted = nullptr;
};

/// What a query has given. The sink keeps its rows in managed state, so they roll back with the rest.
struct Output {
  /// Set when the run has stopped.
  std::vector<Values> rows;
  std::atomic<std::size_t> arrived{0};
  std::atomic<int> commits{0};
};

using Lines = std::multiset<std::string>;
[[nodiscard]] std::string lineOf(const Values& row);
[[nodiscard]] Lines linesOf(const std::vector<Values>& rows);

class Tables final : public Catalog {
 public:
  Tables& add(const std::string& name, Kind kind, Events events, Reading reading = {});
  /// Splits are small, so that several tasks share even a short file. It is paced, so that a goal has time to act.
  Tables& addCsv(Table::Description description, const std::string& path);

  /// See `LoweringOptions::sharesMemory`. Only for `run`.
  Tables& shareMemory() {
    sharesMemory_ = true;
    return *this;
  }

  [[nodiscard]] std::shared_ptr<const Table> find(std::string_view name) const override;
  [[nodiscard]] std::vector<std::string> names() const override;
  void create(const TableDefinition& definition) override;

  /// Not optimised.
  [[nodiscard]] Relation plan(const std::string& query);
  [[nodiscard]] TopologyBuilder build(const std::string& query, Output& output, int parallelism = 1);
  [[nodiscard]] std::vector<Values> run(const std::string& query, int parallelism = 1);
  [[nodiscard]] std::vector<Values> run(const Relation& relation, int parallelism = 1);
  /// Of the last `run`.
  [[nodiscard]] const TopologyStats& stats() const { return stats_; }

  /// Whether the query is refused with `words` in the message, and a caret at the start of `place` if that is given.
  [[nodiscard]] testing::AssertionResult refuses(const std::string& query, std::string_view words,
                                                 std::string_view place = {});

 private:
  std::map<std::string, std::shared_ptr<const Table>, std::less<>> tables_;
  bool sharesMemory_ = false;
  TopologyStats stats_;
};

}  // namespace bora::sql::test
