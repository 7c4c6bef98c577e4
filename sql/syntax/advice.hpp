// What to tell someone who has mistyped, or who knows another dialect of SQL.
#pragma once

#include "sql/syntax/tokens.hpp"

namespace bora::sql::syntax {

/// For the parser's `message` about the token at `index`. It may point earlier, at the likely cause.
[[nodiscard]] QueryError syntaxError(std::string_view message, const Tokens& tokens, std::size_t index);

/// The end of a sentence about an unknown function, which is in lower case.
[[nodiscard]] std::string adviceOnFunction(std::string_view name, std::span<const std::string> known);

}  // namespace bora::sql::syntax
