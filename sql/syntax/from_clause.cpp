#include "sql/syntax/from_clause.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "sql/syntax/binder.hpp"
#include "sql/syntax/grouping.hpp"
#include "sql/syntax/query.hpp"

namespace bora::sql::syntax {
namespace {

Input bindItem(const Node& item, Context& context);

/// `name` holds unless `item` has an alias.
Input named(Relation relation, Name name, const Node& item, Context& context) {
  const Node& alias = item["alias"];
  if (item.has("alias") && alias["aliasname"].text != kNoAlias) {
    name = context.tokens().alias(alias["aliasname"].text, item.last);
  }
  renameColumns(relation, context.names(alias.all("colnames"), name.position + 1));
  Scope scope{name, relation.schema};
  return {std::move(relation), std::move(scope)};
}

Relation scanOf(const Name& name, Context& context) {
  const std::shared_ptr<const Table> table = context.table(name);
  const Schema& schema = table->description().schema;
  if (schema.empty())
    throw QueryError(name.position, fmt::format("the table {} has no columns to read", name.quoted()));
  std::vector<std::size_t> columns(schema.size());
  std::iota(columns.begin(), columns.end(), 0);
  return context.relation(Scan{table, std::move(columns)}, {}, schema, name.position);
}

Input bindTable(const Node& item, Context& context) {
  const Name name = context.tableName(item);
  const View* const view = context.findView(name);
  if (view == nullptr) return named(scanOf(name, context), name, item, context);
  context.spend(view->cost, name.position);
  return named(view->relation, name, item, context);
}

Input bindSample(const Node& item, Context& context) {
  if (item.all("method").size() != 1 || item["method"].string() != "bernoulli" || item.all("args").size() != 1) {
    throw QueryError(item.position, "a sample is written TABLESAMPLE BERNOULLI (percent)");
  }
  Input input = bindTable(item["relation"], context);
  if (!std::holds_alternative<Scan>(input.relation.operation)) {
    throw QueryError(item.position, "only a table can be sampled, and not a view or a WITH query");
  }
  const Value percent = Binder{context, input.scope, "TABLESAMPLE"}.constant(item["args"], Type::Double);
  if (percent.isNull() || !(percent.as<double>() > 0 && percent.as<double>() <= 100)) {
    throw QueryError(item["args"].first, "TABLESAMPLE needs a percentage above 0 and up to 100");
  }
  Sample sample{percent.as<double>() / 100};
  if (item.has("repeatable")) {
    const Value seed = Binder{context, input.scope, "REPEATABLE"}.constant(item["repeatable"], Type::Integer);
    if (seed.isNull()) throw QueryError(item["repeatable"].first, "REPEATABLE needs a seed that is not null");
    sample.seed = seed.as<std::int64_t>();
  }
  input.relation = context.above(std::move(input.relation), sample, item.position);
  return input;
}

JoinKind joinKindOf(const Node& join) {
  const std::string& type = join["jointype"].text;
  if (type == "JOIN_LEFT") return JoinKind::Left;
  if (type == "JOIN_RIGHT") return JoinKind::Right;
  return type == "JOIN_FULL" ? JoinKind::Full : JoinKind::Inner;
}

/// Makes one join, which is a cross join until it is given conditions.
class JoinBinder {
 public:
  JoinBinder(Input left, Input right, JoinKind kind, Position position, Context& context)
      : context_(context),
        kind_(kind),
        position_(position),
        left_(std::move(left)),
        right_(std::move(right)),
        scope_(left_.scope, right_.scope, left_.relation.schema.size()) {}

  void on(const Node& condition) {
    if (condition["boolop"].text == "AND_EXPR") {
      for (const Node& part : condition.all("args")) on(part);
    } else if (isSharedWindow(condition)) {
      shareWindow(condition);
    } else {
      conditions_.push_back(Binder{context_, scope_, "ON"}.bind(condition, Type::Boolean));
    }
  }

  void matchColumns(std::span<const Name> names) {
    std::vector<Scope::Column> merged;
    std::vector<std::size_t> replaced;
    for (const Name& name : names) {
      const std::size_t left = indexIn(left_.scope, name, "left");
      const std::size_t right = left_.scope.columns().size() + indexIn(right_.scope, name, "right");
      if (std::ranges::find(replaced, left) != replaced.end()) {
        throw QueryError(name.position, fmt::format("the column {} is listed twice", name.quoted()));
      }
      replaced.insert(replaced.end(), {left, right});
      const auto valueOf = [&](std::size_t index) {
        return context_.copy(scope_.columns()[index].value, name.position);
      };
      conditions_.push_back(call("=", listOf(valueOf(left), valueOf(right)), name.position));
      Expression value = kind_ == JoinKind::Full
                             ? call("coalesce", listOf(valueOf(left), valueOf(right)), name.position)
                             : valueOf(kind_ == JoinKind::Right ? right : left);
      merged.push_back({"", scope_.columns()[left].name, std::move(value)});
    }
    scope_.merge(std::move(merged), replaced);
  }

  [[nodiscard]] std::vector<Name> commonNames() const {
    std::vector<Name> names;
    for (const Scope::Column* const each : left_.scope.expand({})) {
      Name name{each->name, false, position_};
      if (right_.scope.find(name)) names.push_back(std::move(name));
    }
    return names;
  }

  [[nodiscard]] Input finish() && {
    if (conditions_.empty()) conditions_.push_back(literal(true, Type::Boolean, position_));
    Join join{kind_,
              conditions_.size() == 1 ? std::move(conditions_[0]) : call("and", std::move(conditions_), position_),
              std::move(window_)};
    Schema schema = left_.relation.schema;
    schema.insert(schema.end(), right_.relation.schema.begin(), right_.relation.schema.end());
    std::vector<Relation> inputs = listOf(std::move(left_.relation), std::move(right_.relation));
    return {context_.relation(std::move(join), std::move(inputs), std::move(schema), position_), std::move(scope_)};
  }

 private:
  static bool isSharedWindow(const Node& condition) {
    const auto isTumble = [](const Node& side) { return isWindow(side) && functionCalled(side) == "tumble"; };
    return condition["kind"].text == "AEXPR_OP" && condition["name"].string() == "=" && isTumble(condition["lexpr"]) &&
           isTumble(condition["rexpr"]);
  }

  static std::size_t indexIn(const Scope& scope, const Name& name, std::string_view side) {
    if (const std::optional<std::size_t> index = scope.find(name)) return *index;
    std::vector<std::string> known;
    for (const Scope::Column* const each : scope.expand({})) known.push_back(each->name);
    throw QueryError(name.position, fmt::format("the {} side of the join has no column {}{}", side, name.quoted(),
                                                hintAmong(name, known)));
  }

  void shareWindow(const Node& equality) {
    if (window_) throw QueryError(equality.first, "a join can have only one window");
    Windowing first = bindWindow(equality["lexpr"], scope_, context_);
    Windowing second = bindWindow(equality["rexpr"], scope_, context_);
    if (!isSameShape(first.windows, second.windows)) {
      throw QueryError(equality["rexpr"].position, "the windows on the two sides of a join must have the same size");
    }
    const std::size_t leftWidth = left_.relation.schema.size();
    const auto readsOnly = [leftWidth](const Expression& time, bool isLeft) {
      std::array<bool, 2> reads{};
      forEachColumn(time, [&](const Expression& read) { reads[(read.column < leftWidth) == isLeft ? 0 : 1] = true; });
      return reads[0] && !reads[1];
    };
    if (readsOnly(second.time, true)) std::swap(first, second);
    if (!readsOnly(first.time, true) || !readsOnly(second.time, false)) {
      throw QueryError(equality.position, "one window must take its time from each side of the join");
    }
    forEachColumn(second.time, [leftWidth](Expression& read) { read.column -= leftWidth; });
    window_ = {first.windows, std::move(first.time), std::move(second.time)};
  }

  Context& context_;
  JoinKind kind_;
  Position position_;
  Input left_;
  Input right_;
  Scope scope_;
  std::vector<Expression> conditions_;
  std::optional<Join::SharedWindow> window_;
};

Input bindJoin(const Node& item, Context& context) {
  Input left = bindItem(item["larg"], context);
  Input right = bindItem(item["rarg"], context);
  const Position position = context.tokens().find("join", item["larg"].last);
  JoinBinder join{std::move(left), std::move(right), joinKindOf(item), position, context};
  if (item.has("quals")) join.on(item["quals"]);
  if (item.has("is_natural")) join.matchColumns(join.commonNames());
  if (item.has("using_clause")) {
    join.matchColumns(context.names(item.all("using_clause"), context.tokens().find("using", item["rarg"].last)));
  }
  return std::move(join).finish();
}

Input bindItem(const Node& item, Context& context) {
  if (item.kind == "JoinExpr") return bindJoin(item, context);
  if (item.kind == "RangeTableSample") return bindSample(item, context);
  if (item.kind == "RangeVar") return bindTable(item, context);
  return named(bindQuery(item["subquery"], context), {"", false, item.position}, item, context);
}

}  // namespace

Input bindFrom(const Node& select, Context& context) {
  const std::span<const Node> items = select.all("from_clause");
  if (items.empty()) return {context.relation(SingleRow{}, {}, {}, select.position), {}};
  Input input = bindItem(items[0], context);
  for (const Node& item : items.subspan(1)) {
    input = JoinBinder{std::move(input), bindItem(item, context), JoinKind::Inner, item.first, context}.finish();
  }
  return input;
}

}  // namespace bora::sql::syntax
