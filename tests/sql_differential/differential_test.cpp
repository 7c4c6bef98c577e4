// Seeded random queries over random tables must give SQLite's rows. BORA_SQL_SEEDS=FIRST-LAST runs other seeds.
#include <algorithm>
#include <cmath>

#include <gtest/gtest.h>

#include "tests/sql_differential/dataset.hpp"
#include "tests/sql_differential/expressions.hpp"
#include "tests/sql_differential/queries.hpp"
#include "tests/sql_queries/running_query.hpp"
#include "tests/support/temp_dir.hpp"

namespace bora::sql::test {
namespace {

using bora::test::linesOf;
using bora::test::QueryResult;

constexpr std::uint64_t kSeeds = 2400;
constexpr std::uint64_t kShards = 8;
constexpr int kMostReports = 3;

/// The first and the last.
std::pair<std::uint64_t, std::uint64_t> seedsToRun() {
  if (const char* const wanted = std::getenv("BORA_SQL_SEEDS")) {  // NOLINT(concurrency-mt-unsafe): nothing sets any
    const std::string range = wanted;
    return {std::stoull(range), std::stoull(range.substr(range.find('-') + 1))};
  }
#ifdef __SANITIZE_ADDRESS__
  return {1, kSeeds / 10};
#else
  return {1, kSeeds};
#endif
}

struct Trial {
  explicit Trial(std::uint64_t seed) : dice(seed), data(dice), query(randomQuery(dice)) {}

  Dice dice;
  Dataset data;
  RandomQuery query;
};

/// What is left once each retraction has taken its row away.
Rows settled(QueryResult result) {
  Rows rows;
  for (Values& row : result.rows) {
    const bool isRetraction = row.size() > result.schema.size() && row.back().as<bool>();
    row.resize(result.schema.size());
    if (!isRetraction) {
      rows.push_back(std::move(row));
    } else if (const auto earlier = std::ranges::find(rows, row); earlier != rows.end()) {
      rows.erase(earlier);
    } else {
      throw Error{"it retracts a row that it never gave: " + linesOf({row})[0]};
    }
  }
  return rows;
}

bool comesBefore(const Value& left, const Value& right) {
  if (left.type() == ValueType::Double && right.type() == ValueType::Double)
    return left.as<double>() < right.as<double>();
  return left.encoded().bytes < right.encoded().bytes;
}

/// Only a last column can be a statistic.
bool agree(const Values& left, const Values& right) {
  if (left.size() != right.size() || !std::equal(left.begin(), left.end() - 1, right.begin())) return false;
  if (left.back().type() != ValueType::Double || right.back().type() != ValueType::Double) return left == right;
  const auto expected = right.back().as<double>();
  return std::abs(left.back().as<double>() - expected) <= 1e-9 * std::max(1.0, std::abs(expected));
}

Rows sorted(Rows rows) {
  std::ranges::sort(rows, [](const Values& left, const Values& right) {
    return std::ranges::lexicographical_compare(left, right, comesBefore);
  });
  return rows;
}

std::string shown(std::string_view title, const Rows& rows, std::size_t from) {
  std::string text = "\n" + std::string{title} + " has " + std::to_string(rows.size()) + " rows:";
  for (std::size_t i = from; i < std::min(rows.size(), from + 6); ++i) text += "\n  " + linesOf({rows[i]})[0];
  return text;
}

/// Empty if there is none.
std::string difference(const Rows& actual, const Rows& expected, const std::vector<std::size_t>& orderedBy) {
  const auto report = [](std::string_view what, const Rows& ours, const Rows& theirs, std::size_t row) {
    return std::string{what} + " from row " + std::to_string(row + 1) + shown("Bora", ours, row) +
           shown("SQLite", theirs, row);
  };
  const Rows ours = sorted(actual);
  const Rows theirs = sorted(expected);
  const auto [our, their] = std::ranges::mismatch(ours, theirs, agree);
  if (our != ours.end() || their != theirs.end()) {
    return report("the sorted rows differ", ours, theirs, static_cast<std::size_t>(our - ours.begin()));
  }
  for (std::size_t row = 0; row < actual.size(); ++row) {
    const auto differs = [&](std::size_t column) { return actual[row][column] != expected[row][column]; };
    if (std::ranges::any_of(orderedBy, differs)) return report("the order differs", actual, expected, row);
  }
  return {};
}

struct Setting {
  int parallelism = 1;
  /// Without acks, watermarks follow each row closely.
  std::string guarantee;
};

/// Under exactly-once the run is killed half way, and goes on from a checkpoint.
QueryResult run(Trial& trial, const Setting& setting) {
  bora::test::QueryOptions options{.parallelism = setting.parallelism};
  options.config.set("topology.guarantee", setting.guarantee);
  Catalog& catalog = trial.data.begin();
  if (setting.guarantee != "exactly-once") {
    trial.data.complete();
    return bora::test::runQuery(catalog, trial.query.sql.bora, options);
  }
  const bora::test::TempDir state;
  options.config.set("state.dir", state.path().string());
  options.config.set("topology.state.checkpoint.interval.ms", 10);
  bora::test::RunningQuery query{catalog, trial.query.sql.bora, options};
  while (query.cluster().stats().checkpoints.committed < 2) {
    if (query.cluster().waitFor(std::chrono::milliseconds{2})) return query.wait();  // it has reached a limit
  }
  query.crashAndRestart();
  trial.data.complete();
  return query.wait();
}

/// Without `expected`, the query must be refused as predicted, or fail on a division by zero.
std::string faultOf(Trial& trial, const std::optional<Rows>& expected, const Setting& setting) try {
  const Rows actual = settled(run(trial, setting));
  return expected ? difference(actual, *expected, trial.query.orderedBy) : "it should not have succeeded";
} catch (const Error& error) {
  const std::string message = error.what();
  const bool wasRefused = dynamic_cast<const QueryError*>(&error) != nullptr;
  const std::string& refusal = trial.query.refusal;
  const bool isPredicted = !expected && wasRefused == !refusal.empty() &&
                           message.find(wasRefused ? refusal : "division by zero") != std::string::npos;
  return isPredicted ? "" : "it ended with: " + message;
}

std::string faultOf(Trial& trial) try {
  const RandomQuery& query = trial.query;
  const auto expected = query.refusal.empty() ? trial.data.ask(query.sql.sqlite, query.types) : std::nullopt;
  for (const int parallelism : {1, 4}) {
    const Setting setting{parallelism,
                          trial.dice.percent(5) ? "exactly-once" : trial.dice.among({"at-least-once", "at-most-once"})};
    const std::string fault = faultOf(trial, expected, setting);
    if (!fault.empty()) return setting.guarantee + " at parallelism " + std::to_string(parallelism) + ", " + fault;
  }
  return {};
} catch (const Error& error) {
  // A rare query is too deep for SQLite. The last test here shows that none of the default seeds is.
  return std::string_view{error.what()} == "SQLite: parser stack overflow" ? "" : error.what();
}

class SqlAgainstSqlite : public testing::TestWithParam<std::uint64_t> {};

TEST_P(SqlAgainstSqlite, RandomQueriesAgree) {
  const auto [first, last] = seedsToRun();
  int reports = 0;
  for (std::uint64_t seed = first + GetParam(); seed <= last && reports < kMostReports; seed += kShards) {
    Trial trial{seed};
    const std::string fault = faultOf(trial);
    if (fault.empty()) continue;
    ++reports;
    ADD_FAILURE() << "BORA_SQL_SEEDS=" << seed << ": " << fault << "\nBora:   " << trial.query.sql.bora
                  << "\nSQLite: " << trial.query.sql.sqlite;
  }
}

INSTANTIATE_TEST_SUITE_P(Shard, SqlAgainstSqlite, testing::Range(std::uint64_t{0}, kShards));

TEST(SqlRandomQueries, MostHaveRowsAndEachConstructOccursInSomeThatDo) {
  std::map<std::string, int> counts;
  std::uint64_t withRows = 0;
  int refusals = 0;
  int failures = 0;
  for (std::uint64_t seed = 1; seed <= kSeeds; ++seed) {
    const Trial trial{seed};
    if (!trial.query.refusal.empty()) {
      ++refusals;
      continue;
    }
    const std::optional<Rows> rows = trial.data.ask(trial.query.sql.sqlite, trial.query.types);
    failures += rows ? 0 : 1;
    if (!rows || rows->empty()) continue;
    ++withRows;
    for (const std::string& construct : trial.dice.constructs()) ++counts[construct];
  }
  std::cout << withRows << " of " << kSeeds << " have rows, " << refusals << " are refused and " << failures
            << " fail\n";
  EXPECT_GT(withRows, kSeeds * 7 / 10);
  EXPECT_GE(refusals, 5);
  EXPECT_GE(failures, 5);
  for (const std::vector<std::string>& constructs : {queryConstructs(), expressionConstructs()}) {
    for (const std::string& construct : constructs) EXPECT_GE(counts[construct], 5) << construct;
  }
}

}  // namespace
}  // namespace bora::sql::test
