// The columns that a clause can name.
#pragma once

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
  std::vector<Name> tables_;
  std::vector<Column> columns_;
};

}  // namespace bora::sql::syntax
