// Whole queries: `WITH`, `UNION` and `VALUES`.
#pragma once

#include "sql/syntax/context.hpp"

namespace bora::sql::syntax {

/// Of a "SelectStmt" in any of its forms. Throws `QueryError`, as do the others.
[[nodiscard]] Relation bindQuery(const Node& query, Context& context, const std::optional<EstimateGoal>& goal = {});

/// `columns` is a list of "String" nodes, which may be empty.
[[nodiscard]] View bindView(const Name& name, std::span<const Node> columns, const Node& query, Context& context,
                            const std::optional<EstimateGoal>& goal = {});

/// Keeps the queries of a statement's `WITH` in scope while it lasts.
class WithClause {
 public:
  WithClause(const Node& statement, Context& context);
  WithClause(const WithClause&) = delete;
  WithClause& operator=(const WithClause&) = delete;
  ~WithClause();

 private:
  std::vector<View>& views_;
  std::size_t outerViews_;
};

/// Gives `names` to the first columns.
void renameColumns(Relation& relation, std::span<const Name> names);

/// `relation` with a `Project` at its top, so that its columns can be converted or moved. One that it has already is
/// kept, because a literal in it converts more freely than a column does.
[[nodiscard]] Relation projected(Relation relation, Context& context);

}  // namespace bora::sql::syntax
