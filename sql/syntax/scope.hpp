// The columns that a clause can name.
#pragma once

#include <map>

#include "sql/syntax/context.hpp"

namespace bora::sql::syntax {

class Scope {
 public:
  struct Column {
    /// Empty for a column that `USING` made of two, and for those of a subquery without a name.
    std::string table;
    std::string name;
    /// On the row that `FROM` gives.
    Expression value;
    /// `USING` has merged it with another, so it is reached only through its table.
    bool isMerged = false;
  };

  Scope() = default;
  /// Of one table.
  Scope(const Name& table, const Schema& schema);
  /// Of a join whose left input has `leftWidth` columns. Throws `QueryError` if a table's name is on both sides.
  Scope(Scope left, Scope right, std::size_t leftWidth);

  /// The index of a column, or nothing. Throws `QueryError` if several match.
  [[nodiscard]] std::optional<std::size_t> find(const Name& name) const;
  /// For `column` or `table.column`. Throws `QueryError` unless just one matches.
  [[nodiscard]] const Column& resolve(std::span<const Name> path) const;
  /// For `*` or, with a name, `table.*`.
  [[nodiscard]] std::vector<const Column*> expand(std::span<const Name> table) const;

  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
  /// Puts the columns of `USING` first, in place of those at the indexes `replaced`.
  void merge(std::vector<Column> merged, std::span<const std::size_t> replaced);

 private:
  /// The name that `table`, which has one part or none, has here. Throws `QueryError`.
  [[nodiscard]] std::optional<std::string_view> tableMeantBy(std::span<const Name> table) const;
  /// Those that `name` matches in the table or, without one, in any.
  [[nodiscard]] std::vector<const Column*> matching(const Name& name, std::optional<std::string_view> table) const;
  void index();

  std::vector<Name> tables_;
  std::vector<Column> columns_;
  /// From a name in lower case to the indexes of its columns, in order.
  std::multimap<std::string, std::size_t> byName_;
};

/// Whether it is `window_start` or `window_end`.
[[nodiscard]] bool isWindowBound(const Name& name);

}  // namespace bora::sql::syntax
