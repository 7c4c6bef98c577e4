// A query as a tree of relational operators. It says what is computed; whether a stream allows that is found when it is
// lowered to a topology. Expressions refer to the columns of the operator's input.
#pragma once

#include <bora/joins.hpp>
#include <bora/windows.hpp>

#include "sql/expression/expression.hpp"
#include "sql/tables/table.hpp"

namespace bora::sql {

struct Scan {
  std::shared_ptr<const Table> table;
  /// Ascending, and at least one.
  std::vector<std::size_t> columns;
};

/// The input of a `SELECT` without `FROM`: one row of no columns.
struct SingleRow {};

/// `TABLESAMPLE BERNOULLI`, directly above a `Scan`.
struct Sample {
  /// From 0 to 1.
  double fraction = 1;
  std::optional<std::int64_t> seed{};
};

struct Filter {
  Expression condition;
};

struct Project {
  std::vector<Expression> columns;
};

struct AggregateCall {
  enum class Kind : std::uint8_t {
    Count,
    Sum,
    Avg,
    Min,
    Max,
    VarSamp,
    VarPop,
    StddevSamp,
    StddevPop,
    BoolAnd,
    BoolOr,
    ApproxCountDistinct,
    ApproxPercentile,
    ApproxTopK,
  };

  Kind kind = Kind::Count;
  /// None for `count(*)`.
  std::optional<Expression> argument{};
  /// The rank of a percentile, or the k of a top.
  double parameter = 0;
  bool isDistinct = false;
  /// `FILTER (WHERE ...)`.
  std::optional<Expression> filter{};
  Position position = 0;
};

/// Equal but for positions.
[[nodiscard]] inline bool isSameCall(const AggregateCall& left, const AggregateCall& right) {
  const auto areSame = [](const std::optional<Expression>& one, const std::optional<Expression>& other) {
    return one && other ? isSame(*one, *other) : !one && !other;
  };
  return left.kind == right.kind && left.isDistinct == right.isDistinct && left.parameter == right.parameter &&
         areSame(left.argument, right.argument) && areSame(left.filter, right.filter);
}

/// `tumble`, `hop` or `session`. A row whose time is null is in no window.
struct Windowing {
  Windows windows;
  Expression time;
};

/// What an estimate is asked to meet. All is unset below a bare `TABLESAMPLE`.
struct EstimateGoal {
  /// Relative: 0.05 for 5%.
  std::optional<double> error{};
  std::optional<double> confidence{};
  std::optional<std::chrono::nanoseconds> latency{};
  /// Which was written first, and so is kept when they conflict.
  bool isLatencyFirst = false;
  Position position = 0;
};

/// `GROUP BY`, and without calls `DISTINCT`. Its columns are the keys; `window_start` and `window_end`, if it has
/// windows; and one for each call. With an `estimate`, each call has three doubles instead (value, low and high), and
/// `reliable` comes last. Without keys and windows it gives a row even for no input.
struct Aggregate {
  std::vector<Expression> keys;
  std::optional<Windowing> windowing{};
  std::vector<AggregateCall> calls{};
  std::optional<EstimateGoal> estimate{};
};

/// Its columns are those of the first input and then those of the second, and so are those that `condition` sees.
struct Join {
  /// `tumble(a.ts, ...) = tumble(b.ts, ...)`, taken out of the condition. Each time refers to its own input.
  struct SharedWindow {
    Windows windows;
    Expression leftTime;
    Expression rightTime;
  };

  JoinKind kind = JoinKind::Inner;
  /// True for a cross join.
  Expression condition;
  std::optional<SharedWindow> window{};
};

/// `ORDER BY`, `LIMIT` and `OFFSET`.
struct Sort {
  struct Key {
    std::size_t column = 0;
    bool isDescending = false;
    bool areNullsFirst = false;
  };

  std::vector<Key> keys;
  std::optional<std::int64_t> limit{};
  std::int64_t offset = 0;
  /// The `SELECT` that it ends groups by a window, and this column has `window_end`: each window is sorted and limited
  /// by itself, on bounded input too.
  std::optional<std::size_t> withinWindow{};
};

/// `UNION ALL` of inputs that have the same types.
struct Union {};

struct Relation {
  std::variant<Scan, SingleRow, Sample, Filter, Project, Aggregate, Join, Sort, Union> operation;
  std::vector<Relation> inputs;
  /// Names are for people, and may repeat.
  Schema schema;
  Position position = 0;
};

/// A `SELECT` or an `INSERT INTO`.
struct Query {
  /// For an `INSERT INTO`, it has the names and types of the target's columns.
  Relation result;
  /// Null for a `SELECT`.
  std::shared_ptr<const Table> target{};
  bool isExplain = false;
  Position position = 0;
};

}  // namespace bora::sql
