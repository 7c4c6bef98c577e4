// How large a script may be. docs/limits.md states these too.
#pragma once

#include <cstddef>

namespace bora::sql::syntax {

constexpr std::size_t kMaxScriptBytes = 1 << 20;
/// The parser and its tree take about 500 bytes for each.
constexpr std::size_t kMaxTokens = 250'000;
constexpr std::size_t kMaxStatements = 1000;
constexpr std::size_t kMaxNameBytes = 255;

/// Of brackets, and of the parse tree. All that walks an expression or a query recurses about this deep.
constexpr std::size_t kMaxDepth = 200;
/// Operators and keywords with no comma between them. It bounds the recursion of libpg_query, which has no limit.
constexpr std::size_t kMaxChain = 1000;
/// The statement is parsed once more for each.
constexpr std::size_t kMaxUnnamedSubqueries = 64;

/// Of a table, a join or a result.
constexpr std::size_t kMaxColumns = 2000;
/// The next three are counted after each use of a view or of `WITH` is replaced by its query.
constexpr std::size_t kMaxTablesPerStatement = 64;
constexpr std::size_t kMaxOperatorsPerStatement = 500;
/// Columns, constants and operations.
constexpr std::size_t kMaxTermsPerScript = 500'000;

}  // namespace bora::sql::syntax
