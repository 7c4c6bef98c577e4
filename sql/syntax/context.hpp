// What the binding of a script's statements shares: its tables, its views, and how much of the limits is used.
#pragma once

#include <map>

#include "sql/plan/relation.hpp"
#include "sql/syntax/parse_tree.hpp"

namespace bora::sql::syntax {

/// The size of a plan, in what has a limit.
struct Cost {
  std::size_t tables = 0;
  std::size_t operators = 0;
  std::size_t terms = 0;
};

/// Of `CREATE VIEW` or `WITH`. Each use gets a copy.
struct View {
  std::string name;
  Relation relation;
  Cost cost;
};

/// All plans and all copies of expressions are made through this, so that a short text cannot fill the memory.
class Context {
 public:
  using Operation = decltype(Relation::operation);

  explicit Context(Catalog& catalog) : catalog_(catalog) {}

  /// `tokens` must last until the next call.
  void beginStatement(const Tokens& tokens);
  [[nodiscard]] const Tokens& tokens() const { return *tokens_; }
  /// The names in a list of "String" nodes, which are written from `from` on.
  [[nodiscard]] std::vector<Name> names(std::span<const Node> strings, Position from) const;
  /// That of a "RangeVar".
  [[nodiscard]] Name tableName(const Node& table) const;

  [[nodiscard]] Catalog& catalog() const { return catalog_; }
  /// Those in scope. Later ones hide earlier ones, and all hide tables.
  [[nodiscard]] std::vector<View>& views() { return views_; }
  /// Null if there is none.
  [[nodiscard]] const View* findView(const Name& name) const;
  /// Throws `QueryError` if there is none, or if it is unclear which.
  [[nodiscard]] std::shared_ptr<const Table> table(const Name& name) const;

  /// The indexes of the columns that are `NOT NULL`.
  [[nodiscard]] std::vector<std::size_t>& requiredColumns(const std::string& table) { return required_[table]; }

  [[nodiscard]] const Cost& spent() const { return spent_; }
  /// Returns what was spent since `before`. Its tables and operators are refunded, as they count only where a view is
  /// used. Its terms are not, as they stay in memory.
  [[nodiscard]] Cost setAside(const Cost& before);
  /// Throws `QueryError` at a limit, as do those below.
  void spend(const Cost& cost, Position position);
  /// The root of the copy is at `position`.
  [[nodiscard]] Expression copy(const Expression& expression, Position position);
  [[nodiscard]] Relation relation(Operation operation, std::vector<Relation> inputs, Schema schema, Position position);
  [[nodiscard]] Relation above(Relation input, Operation operation, Schema schema, Position position);
  /// With the schema of `input`.
  [[nodiscard]] Relation above(Relation input, Operation operation, Position position);

 private:
  Catalog& catalog_;
  const Tokens* tokens_ = nullptr;
  std::vector<View> views_;
  std::map<std::string, std::vector<std::size_t>> required_;
  Cost spent_;
};

/// A long literal counts as several.
[[nodiscard]] std::size_t termsIn(const Expression& expression);

/// A list in braces would copy them.
template <class First, class... Rest>
[[nodiscard]] std::vector<First> listOf(First first, Rest... rest) {
  std::vector<First> list;
  list.push_back(std::move(first));
  (list.push_back(std::move(rest)), ...);
  return list;
}

}  // namespace bora::sql::syntax
