// From the parse tree of an expression to an `Expression`.
#pragma once

#include "sql/syntax/scope.hpp"

namespace bora::sql::syntax {

class Grouping;

/// A column of a `SELECT`'s result.
struct Output {
  std::string name;
  Expression value;
};

/// All of its functions throw `QueryError`.
class Binder {
 public:
  /// `clause` is for messages. Aggregates are allowed only with a `grouping`. A name that no column of `scope` has may
  /// be that of one of `outputs`.
  Binder(Context& context, const Scope& scope, std::string_view clause, Grouping* grouping = nullptr,
         std::span<const Output> outputs = {})
      : context_(context), scope_(scope), clause_(clause), grouping_(grouping), outputs_(outputs) {}

  [[nodiscard]] Expression bind(const Node& node);
  /// Converts it where SQL does so unasked.
  [[nodiscard]] Expression bind(const Node& node, Type type);
  /// The value of what must be a constant of `type`. It may be null.
  [[nodiscard]] Value constant(const Node& node, Type type);

 private:
  Expression dispatch(const Node& node);
  std::vector<Expression> bindAll(std::span<const Node> nodes);
  Expression columnReference(const Node& node);
  Expression operation(const Node& node);
  /// For `ts + INTERVAL '1 month'`, whose right side is no value.
  std::optional<Expression> shiftByMonths(const Node& node);
  Expression between(const Node& node);
  Expression like(const Node& node);
  Expression logic(const Node& node);
  Expression truthTest(const Node& node);
  Expression choice(const Node& node);
  Expression functionCall(const Node& node);

  Context& context_;
  const Scope& scope_;
  std::string_view clause_;
  Grouping* grouping_;
  std::span<const Output> outputs_;
};

/// In lower case. Empty if `node` is no call.
[[nodiscard]] std::string functionCalled(const Node& node);
/// The name that `node` consists of, if it does.
[[nodiscard]] std::optional<Name> bareName(const Node& node, const Context& context);
/// Nothing if none has the name. Throws `QueryError` if several do that differ.
[[nodiscard]] std::optional<std::size_t> findOutput(const Name& name, std::span<const Output> outputs);

}  // namespace bora::sql::syntax
