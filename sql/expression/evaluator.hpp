// Computes expressions on rows.
#pragma once

#include <memory>

#include "sql/expression/expression.hpp"

namespace bora::sql {

/// It keeps buffers between rows, so each task has its own.
class Evaluator {
 public:
  explicit Evaluator(const Expression& expression);
  Evaluator(Evaluator&&) noexcept;
  Evaluator& operator=(Evaluator&&) noexcept;
  ~Evaluator();

  /// Text in the result lasts as long as that of `row`, or until the next call. Throws `QueryError` on overflow,
  /// division by zero and the like.
  [[nodiscard]] Datum evaluate(Row row);
  /// Whether a condition is true, and neither false nor null.
  [[nodiscard]] bool holds(Row row);

 private:
  class Program;
  std::unique_ptr<Program> program_;
};

}  // namespace bora::sql
