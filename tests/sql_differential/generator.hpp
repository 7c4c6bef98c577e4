// The grammar of random queries. It follows the manual's rules for unbounded tables, so that all it makes must run.
#pragma once

#include "tests/sql_differential/expressions.hpp"

namespace bora::sql::test {

/// A `SELECT`, whose terms are written as in its list; or a `FROM` clause, whose terms are its columns.
struct Source {
  Sql sql;
  Scope terms;
  bool isBounded = true;
  bool isUpdating = false;
  /// Of a `SELECT` that groups by a window; and the column that has `window_end`, if any has.
  bool hasWindows = false;
  std::optional<std::size_t> windowEnd{};
  /// Its last column is a statistic.
  bool endsInexactly = false;
  /// It may be ordered by what it does not list, as it has no `DISTINCT` or `UNION`.
  bool mayHide = false;
  /// Of a `FROM` clause with a comma: what `WHERE` must say.
  std::optional<Sql> condition{};
  /// Of a single table or subquery.
  std::string alias{};
  bool isTable = false;
};

/// Of windows, in seconds.
inline constexpr std::array kSlides{300, 600, 900, 1800, 3600};

class Generator {
 public:
  /// With `hasStreams`, most tables are unbounded.
  Generator(Dice& dice, bool hasStreams) : dice_(dice), hasStreams_(hasStreams) {}

  /// `depth` limits subqueries. The columns are named c1, c2 and so on.
  Source select(int depth, bool isOutermost = false);
  /// Adds `ORDER BY` if the rows allow it, and returns the columns that it settles.
  std::vector<std::size_t> order(Source& select, bool isLimited);
  Source table(bool isBounded);

 private:
  /// What a `SELECT` that groups has to choose from.
  struct Groups {
    /// From `FROM` to the end of `GROUP BY`.
    Sql clauses;
    Scope keys;
    Scope bounds;
    /// What aggregates read.
    Scope input;
  };

  // In sources.cpp.
  Source from(int depth);
  Source item(int depth, bool mayUpdate);
  Source join(const Source& left, const Source& right);
  Source joinByWindow(const Source& left, const Source& right, const Term& leftTime, const Term& rightTime);
  Source joinByInterval(const Source& left, const Source& right, const Term& leftTime, const Term& rightTime);
  Source joinUsing(const Source& left, const Source& right);
  Sql equality(const Scope& left, const Scope& right);
  std::optional<Term> timeOf(const Source& source, bool mustBeTimed);

  // In selects.cpp.
  Source project(const Source& input, Scope outputs);
  Source distinct(const Source& input);
  Source aggregate(const Source& input, bool isOutermost);
  Source unite(int depth);
  Groups plainGroups(const Source& input);
  Groups windowedGroups(const Source& input, const Term& time);
  Scope outputsOf(const Scope& scope);
  Sql fromAndWhere(const Source& input);

  Dice& dice_;
  bool hasStreams_;
  int aliases_ = 0;
  /// Results grow with each join.
  int joinsLeft_ = 2;
};

[[nodiscard]] Scope joined(Scope left, const Scope& right);

}  // namespace bora::sql::test
