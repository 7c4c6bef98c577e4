// Expressions from their text, on one sample row.
#pragma once

#include "sql/expression/evaluator.hpp"

namespace bora::sql::test {

/// The columns are `i` (7), `zero`, `nothing` (a null integer), `d` (2.5), `s` ('Größe'), `b` (true) and `ts`
/// (2024-03-04 10:15:30.25, a Monday).
[[nodiscard]] Row sampleRow();
[[nodiscard]] std::vector<std::string> sampleColumns();

[[nodiscard]] Expression parsed(std::string_view text);
/// As text, or "NULL", or "refused: " or "failed: " and the message.
[[nodiscard]] std::string outcomeOf(std::string_view text);

}  // namespace bora::sql::test
