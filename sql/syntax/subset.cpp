#include "sql/syntax/subset.hpp"

#include <algorithm>
#include <array>
#include <map>

#include <fmt/core.h>

#include "topology-api/text.hpp"

namespace bora::sql::syntax {
namespace {

/// For each kind of node, its fields. Those with `=` may have only the values that are listed.
const std::map<std::string_view, std::vector<std::string_view>> kSupported = {
    {"A_Const", {"ival", "fval", "boolval", "sval", "isnull"}},
    {"A_Expr",
     {"name", "lexpr", "rexpr", "kind=AEXPR_OP", "kind=AEXPR_DISTINCT", "kind=AEXPR_NOT_DISTINCT", "kind=AEXPR_NULLIF",
      "kind=AEXPR_IN", "kind=AEXPR_LIKE", "kind=AEXPR_ILIKE", "kind=AEXPR_BETWEEN", "kind=AEXPR_NOT_BETWEEN"}},
    {"A_Star", {}},
    {"Alias", {"aliasname", "colnames"}},
    {"BoolExpr", {"boolop", "args"}},
    {"Boolean", {"boolval"}},
    {"BooleanTest", {"arg", "booltesttype"}},
    {"CaseExpr", {"arg", "args", "defresult"}},
    {"CaseWhen", {"expr", "result"}},
    {"CoalesceExpr", {"args"}},
    {"ColumnDef", {"colname", "type_name", "is_local", "constraints"}},
    {"ColumnRef", {"fields"}},
    {"CommonTableExpr", {"ctename", "aliascolnames", "ctequery", "ctematerialized=CTEMaterializeDefault"}},
    {"Constraint", {"contype=CONSTR_NOTNULL", "contype=CONSTR_NULL"}},
    {"CreateStmt", {"relation", "table_elts", "options", "if_not_exists", "oncommit=ONCOMMIT_NOOP"}},
    {"DefElem", {"defnamespace", "defname", "arg", "defaction=DEFELEM_UNSPEC"}},
    {"ExplainStmt", {"query"}},
    {"Float", {"fval"}},
    {"FuncCall", {"funcname", "args", "agg_filter", "agg_star", "agg_distinct", "funcformat"}},
    {"InsertStmt", {"relation", "cols", "select_stmt", "with_clause", "override=OVERRIDING_NOT_SET"}},
    {"Integer", {"ival"}},
    {"JoinExpr", {"jointype", "is_natural", "larg", "rarg", "using_clause", "quals"}},
    {"List", {"items"}},
    {"MinMaxExpr", {"op", "args"}},
    {"Node", {}},
    {"NullTest", {"arg", "nulltesttype"}},
    {"RangeSubselect", {"subquery", "alias"}},
    {"RangeTableSample", {"relation", "method", "args", "repeatable"}},
    // No table has heirs, and each is temporary, in that its definition lasts for the script.
    {"RangeVar", {"relname", "alias", "inh", "relpersistence=p", "relpersistence=t"}},
    {"ResTarget", {"name", "val"}},
    {"SelectStmt",
     {"distinct_clause", "target_list", "from_clause", "where_clause", "group_clause", "having_clause", "values_lists",
      "sort_clause", "limit_offset", "limit_count", "limit_option=LIMIT_OPTION_DEFAULT",
      "limit_option=LIMIT_OPTION_COUNT", "with_clause", "op=SETOP_NONE", "op=SETOP_UNION", "all", "larg", "rarg"}},
    {"SortBy",
     {"node", "sortby_nulls", "sortby_dir=SORTBY_DEFAULT", "sortby_dir=SORTBY_ASC", "sortby_dir=SORTBY_DESC"}},
    {"String", {"sval"}},
    {"TypeCast", {"arg", "type_name"}},
    {"TypeName", {"names", "typmods", "typemod"}},
    {"ViewStmt", {"view", "aliases", "query", "with_check_option=NO_CHECK_OPTION"}},
    {"WithClause", {"ctes"}},
};

/// What to tell the user about a kind of node, a field or an enumerator.
struct Refusal {
  std::string_view part;
  std::string_view message;
  /// Where the caret goes, if the parser keeps no place for the part.
  std::string_view keyword{};
};

constexpr std::string_view kNoArrays = "arrays are not supported";
constexpr std::string_view kNoConstraints = "defaults, keys and other constraints than NOT NULL are not supported";
constexpr std::string_view kNoSchemas = "schemas are not supported; a name with a dot in it needs double quotes";
constexpr std::string_view kNoWindowFunctions =
    "window functions (OVER) are not supported; GROUP BY tumble, hop or session aggregates by time";

constexpr auto kRefusals = std::to_array<Refusal>({
    {"A_ArrayExpr", kNoArrays},
    {"A_Indirection", "subscripts and fields of values are not supported"},
    {"AEXPR_BETWEEN_SYM", "BETWEEN SYMMETRIC is not supported"},
    {"AEXPR_NOT_BETWEEN_SYM", "BETWEEN SYMMETRIC is not supported"},
    {"AEXPR_OP_ALL", "ALL is not supported; use NOT IN"},
    {"AEXPR_OP_ANY", "ANY is not supported; use IN"},
    {"AEXPR_SIMILAR", "SIMILAR TO is not supported; use LIKE"},
    {"CollateClause", "COLLATE is not supported; text is ordered by its bytes"},
    {"CreateTableAsStmt", "a table cannot be created from a query; use CREATE VIEW, or CREATE TABLE and INSERT INTO"},
    {"GroupingFunc", "GROUPING is not supported"},
    {"GroupingSet", "ROLLUP, CUBE and GROUPING SETS are not supported"},
    {"LIMIT_OPTION_WITH_TIES", "WITH TIES is not supported", "ties"},
    {"NamedArgExpr", "arguments cannot be given by name"},
    {"ParamRef", "parameters are not supported"},
    {"RangeFunction", "functions in FROM are not supported; tumble, hop and session go in GROUP BY"},
    {"RowExpr", "rows of several values are not supported"},
    {"SETOP_EXCEPT", "EXCEPT is not supported", "except"},
    {"SETOP_INTERSECT", "INTERSECT is not supported", "intersect"},
    {"SORTBY_USING", "ORDER BY with USING is not supported; use ASC or DESC"},
    {"SubLink", "a subquery can only be in FROM or WITH; use a join"},
    {"agg_order", "ORDER BY in an aggregate is not supported; for a quantile, use approx_percentile(x, rank)"},
    {"alias", "a join cannot have an alias; give one to each of its tables"},
    {"array_bounds", kNoArrays},
    {"catalogname", kNoSchemas},
    {"constraints", kNoConstraints},
    {"contype", kNoConstraints},
    {"ctematerialized", "MATERIALIZED is not supported", "materialized"},
    {"func_variadic", "VARIADIC is not supported", "variadic"},
    {"group_distinct", "GROUP BY DISTINCT is not supported", "group"},
    {"inh_relations", "inheritance is not supported"},
    {"into_clause", "SELECT INTO is not supported; use INSERT INTO"},
    {"join_using_alias", "USING cannot have an alias", "using"},
    {"lateral", "LATERAL is not supported"},
    {"locking_clause", "rows cannot be locked", "for"},
    {"on_conflict_clause", "ON CONFLICT is not supported"},
    {"options", "this statement takes no options"},
    {"over", kNoWindowFunctions},
    {"partspec", "PARTITION BY is not supported"},
    {"recursive", "WITH RECURSIVE is not supported", "recursive"},
    {"replace", "OR REPLACE is not supported", "or"},
    {"returning_list", "RETURNING is not supported"},
    {"schemaname", kNoSchemas},
    {"window_clause", kNoWindowFunctions},
});

[[noreturn]] void refuse(const Node& node, const Tokens& tokens, std::initializer_list<std::string_view> parts) {
  for (const std::string_view part : parts) {
    const auto* const refusal = std::ranges::find(kRefusals, part, &Refusal::part);
    if (refusal == kRefusals.end()) continue;
    throw QueryError(tokens.find(refusal->keyword, node.position), std::string{refusal->message});
  }
  const std::string word = internal::quoted(tokens[tokens.indexAt(node.position)].text);
  if (node.kind == "SQLValueFunction") {
    const bool isClock = node["op"].text.find("TIME") != std::string::npos || node["op"].text.ends_with("DATE");
    throw QueryError(node.position,
                     word + (isClock ? " is not supported, since a replayed row must give the same result"
                                     : " is not supported; a column of that name needs double quotes"));
  }
  if (node.kind.ends_with("Stmt")) {
    throw QueryError(node.position,
                     "only SELECT, INSERT INTO, CREATE TABLE, CREATE VIEW and EXPLAIN are supported as statements");
  }
  throw QueryError(node.position, fmt::format("the form of SQL used at {} is not supported", word));
}

bool allows(std::string_view entry, const Node& child) {
  const std::size_t equals = entry.find('=');
  if (entry.substr(0, equals) != child.field) return false;
  return equals == std::string_view::npos || entry.substr(equals + 1) == child.text;
}

}  // namespace

void refuseUnsupported(const Node& node, const Tokens& tokens) {
  const auto supported = kSupported.find(node.kind);
  if (supported == kSupported.end()) refuse(node, tokens, {node.kind});
  for (const Node& child : node.children) {
    if (std::ranges::none_of(supported->second, [&](std::string_view entry) { return allows(entry, child); })) {
      refuse(child, tokens, {child.field, child.text});
    }
    if (child.field == "distinct_clause" && child.kind != "Node") {
      throw QueryError(child.first, "DISTINCT ON is not supported");
    }
    if (!child.kind.empty()) refuseUnsupported(child, tokens);
  }
}

}  // namespace bora::sql::syntax
