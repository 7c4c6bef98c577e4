// What the tests of queries share.
#pragma once

#include <gtest/gtest.h>

#include "tests/sql_queries/running_query.hpp"
#include "tests/support/waiting.hpp"

namespace bora::test {

using namespace std::chrono_literals;
using sql::Type;
using Lines = std::vector<std::string>;

inline const Value kNull;

inline Time second(std::int64_t number) {
  return Time{std::chrono::seconds{number}};
}

class QueryFixture : public testing::Test {
 protected:
  explicit QueryFixture(int parallelism) : parallelism_(parallelism) {}

  [[nodiscard]] QueryOptions options() const { return {.parallelism = parallelism_, .config = config_}; }
  QueryResult run(std::string_view query) { return runQuery(catalog_, query, options()); }
  Lines inOrder(std::string_view query) { return linesOf(run(query).rows); }
  Lines sorted(std::string_view query) { return sortedLinesOf(run(query).rows); }

  /// The text from the place of the refusal on, and then its cause.
  std::string refusalOf(std::string_view query) {
    try {
      const RunningQuery running{catalog_, query, options()};
    } catch (const sql::QueryError& error) {
      return std::string{query.substr(error.position())} + ": " + error.what();
    }
    return "it was not refused";
  }

  std::string failureOf(std::string_view query) {
    RunningQuery running{catalog_, query, options()};
    try {
      running.wait();
    } catch (const Error& error) {
      return error.what();
    }
    return "it did not fail";
  }

  MemoryCatalog catalog_;
  Config config_;

 private:
  int parallelism_;
};

/// Runs each query at the parallelism of the parameter.
class QueryTest : public QueryFixture, public testing::WithParamInterface<int> {
 protected:
  QueryTest() : QueryFixture(GetParam()) {}
};

inline testing::AssertionResult has(const std::string& text, std::string_view part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "'" << part << "' is not in: " << text;
}

inline std::uint64_t lateRows(const TopologyStats& stats) {
  std::uint64_t late = 0;
  for (const auto& [id, component] : stats.components) late += component.late;
  return late;
}

}  // namespace bora::test
