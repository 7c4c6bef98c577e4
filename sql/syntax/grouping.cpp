#include "sql/syntax/grouping.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "sql/syntax/binder.hpp"
#include "sql/syntax/limits.hpp"
#include "topology-api/text.hpp"

namespace bora::sql::syntax {
namespace {

using Kind = AggregateCall::Kind;
using std::chrono::nanoseconds;

/// Where `reliable` is in the wide row, whose width grows while it is in use.
constexpr std::size_t kReliableColumn = std::numeric_limits<std::size_t>::max();
constexpr std::int64_t kMaxTop = 1000;

struct AggregateName {
  std::string_view name;
  Kind kind;
};

constexpr auto kAggregates = std::to_array<AggregateName>({
    {"count", Kind::Count},
    {"sum", Kind::Sum},
    {"avg", Kind::Avg},
    {"min", Kind::Min},
    {"max", Kind::Max},
    {"var_samp", Kind::VarSamp},
    {"variance", Kind::VarSamp},
    {"var_pop", Kind::VarPop},
    {"stddev_samp", Kind::StddevSamp},
    {"stddev", Kind::StddevSamp},
    {"stddev_pop", Kind::StddevPop},
    {"bool_and", Kind::BoolAnd},
    {"every", Kind::BoolAnd},
    {"bool_or", Kind::BoolOr},
    {"approx_count_distinct", Kind::ApproxCountDistinct},
    {"approx_percentile", Kind::ApproxPercentile},
    {"approx_top_k", Kind::ApproxTopK},
});

const AggregateName* findAggregate(const Node& node) {
  return std::ranges::find(kAggregates, functionCalled(node), &AggregateName::name);
}

Expression checkedArgument(Expression argument, const AggregateName& function) {
  const auto mismatch = [&](std::string_view needed) {
    std::string_view hint;
    if (argument.type == Type::Interval) hint = "; extract(epoch FROM ...) gives its seconds";
    if (argument.type == Type::Text) hint = "; use CAST, or TRY_CAST if some values are no numbers";
    return QueryError(argument.position,
                      fmt::format("{} needs {}, not {}{}", function.name, needed, nameOf(argument.type), hint));
  };
  switch (function.kind) {
    case Kind::Count:
    case Kind::ApproxCountDistinct:
    case Kind::ApproxTopK:
      return argument;
    case Kind::Min:
    case Kind::Max:
      if (argument.type == Type::Nested) throw mismatch("values that have an order");
      return argument;
    case Kind::BoolAnd:
    case Kind::BoolOr:
      return coerce(std::move(argument), Type::Boolean, function.name);
    default:
      if (argument.type == Type::Null) return coerce(std::move(argument), Type::Integer, function.name);
      if (argument.type != Type::Integer && argument.type != Type::Double) throw mismatch("a number");
      return argument;
  }
}

double parameterOf(const Node& node, const AggregateName& function, Binder binder) {
  if (function.kind == Kind::ApproxPercentile) {
    const Value rank = binder.constant(node, Type::Double);
    if (!rank.isNull() && rank.as<double>() >= 0 && rank.as<double>() <= 1) return rank.as<double>();
    throw QueryError(node.first, "approx_percentile needs a rank from 0 to 1, such as 0.99");
  }
  const Value k = binder.constant(node, Type::Integer);
  if (k.isNull() || k.as<std::int64_t>() < 1 || k.as<std::int64_t>() > kMaxTop) {
    throw QueryError(node.first, fmt::format("approx_top_k needs a k from 1 to {}", kMaxTop));
  }
  return static_cast<double>(k.as<std::int64_t>());
}

AggregateCall bindAggregate(const Node& node, const Scope& scope, Context& context) {
  const AggregateName& function = *findAggregate(node);
  const std::span<const Node> arguments = node.all("args");
  const bool hasParameter = function.kind == Kind::ApproxPercentile || function.kind == Kind::ApproxTopK;
  const bool countsRows = function.kind == Kind::Count && node.has("agg_star");
  if (!countsRows && arguments.size() != (hasParameter ? 2U : 1U)) {
    std::string_view usage = function.kind == Kind::Count ? "x) or count(*" : "x";
    if (hasParameter) usage = function.kind == Kind::ApproxTopK ? "x, k" : "x, rank";
    throw QueryError(node.position, fmt::format("{0} is written {0}({1})", function.name, usage));
  }

  AggregateCall bound{.kind = function.kind, .isDistinct = node.has("agg_distinct"), .position = node.position};
  if (!countsRows)
    bound.argument = checkedArgument(Binder{context, scope, "another aggregate"}.bind(arguments[0]), function);
  if (hasParameter) bound.parameter = parameterOf(arguments[1], function, {context, scope, function.name});
  if (node.has("agg_filter")) bound.filter = Binder{context, scope, "FILTER"}.bind(node["agg_filter"], Type::Boolean);
  return bound;
}

/// Names a column in `EXPLAIN`.
std::string labelOf(const Expression& expression, std::span<const std::string> columns) {
  if (expression.kind == Expression::Kind::Column) return columns[expression.column];
  return internal::abbreviated(describe(expression, columns), 40);
}

}  // namespace

Grouping::Grouping(Context& context, const Scope& scope, const Schema& input, std::optional<EstimateGoal> estimate)
    : context_(context), scope_(scope), inputNames_(namesOf(input)), operation_{.keys = {}, .estimate = estimate} {}

void Grouping::addKey(Expression key) {
  if (std::ranges::any_of(operation_.keys, [&](const Expression& other) { return isSame(key, other); })) return;
  if (operation_.keys.size() == kMaxColumns) {
    throw QueryError(key.position, fmt::format("GROUP BY may have at most {} keys", kMaxColumns));
  }
  operation_.keys.push_back(std::move(key));
}

void Grouping::setWindow(const Node& call) {
  if (operation_.windowing) throw QueryError(call.position, "GROUP BY can have only one window");
  operation_.windowing = bindWindow(call, scope_, context_);
}

Expression Grouping::aggregate(const Node& call) {
  const AggregateCall bound = bindAggregate(call, scope_, context_);
  std::vector<AggregateCall>& calls = operation_.calls;
  std::size_t index = 0;
  while (index < calls.size() && !isSameCall(calls[index], bound)) ++index;
  if (index == kMaxColumns) {
    throw QueryError(call.position, fmt::format("a SELECT may have at most {} aggregates", kMaxColumns));
  }
  if (index == calls.size()) calls.push_back(bound);
  return column(firstAggregate() + index * columnsPerCall(), typeOf(bound), call.position);
}

std::optional<Expression> Grouping::windowBound(const Name& name) const {
  if (!operation_.windowing || !isWindowBound(name)) return {};
  return column(inputNames_.size() + (name.matches("window_end") ? 1 : 0), Type::Timestamp, name.position);
}

std::optional<Expression> Grouping::windowStart(const Node& call) {
  if (!operation_.windowing) return {};
  const Windowing other = bindWindow(call, scope_, context_);
  if (!isSameShape(other.windows, operation_.windowing->windows) || !isSame(other.time, operation_.windowing->time)) {
    throw QueryError(call.position, "this window differs from the one in GROUP BY");
  }
  return column(inputNames_.size(), Type::Timestamp, call.position);
}

Expression Grouping::reliable(Position position) {
  return column(kReliableColumn, Type::Boolean, position);
}

void Grouping::regroup(Expression& expression) const {
  if (expression.kind == Expression::Kind::Literal) return;
  const std::vector<Expression>& keys = operation_.keys;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (!isSame(expression, keys[i])) continue;
    expression = column(i, expression.type, expression.position);
    return;
  }
  for (Expression& argument : expression.arguments) regroup(argument);
  if (expression.kind != Expression::Kind::Column) return;
  if (expression.column < inputNames_.size()) {
    throw QueryError(expression.position, fmt::format("the column {} must be in GROUP BY, or inside an aggregate",
                                                      internal::quoted(inputNames_[expression.column])));
  }
  const std::size_t afterCalls = firstAggregate() + operation_.calls.size() * columnsPerCall();
  expression.column = std::min(expression.column, afterCalls) - inputNames_.size() + keys.size();
}

Relation Grouping::above(Relation input, Position position) const {
  return context_.above(std::move(input), operation_, schema(), position);
}

Type Grouping::typeOf(const AggregateCall& call) const {
  if (isEstimated()) return Type::Double;
  switch (call.kind) {
    case Kind::Count:
    case Kind::ApproxCountDistinct:
      return Type::Integer;
    case Kind::Sum:
    case Kind::Min:
    case Kind::Max:
    case Kind::BoolAnd:
    case Kind::BoolOr:
      return call.argument->type;
    case Kind::ApproxTopK:
      return Type::Nested;
    default:
      return Type::Double;
  }
}

Schema Grouping::schema() const {
  Schema schema;
  for (const Expression& key : operation_.keys) schema.push_back({labelOf(key, inputNames_), key.type});
  if (operation_.windowing) {
    schema.push_back({"window_start", Type::Timestamp});
    schema.push_back({"window_end", Type::Timestamp});
  }
  for (const AggregateCall& call : operation_.calls) {
    const std::string name =
        fmt::format("{}({}{})", std::ranges::find(kAggregates, call.kind, &AggregateName::kind)->name,
                    call.isDistinct ? "DISTINCT " : "", call.argument ? labelOf(*call.argument, inputNames_) : "*");
    schema.push_back({name, typeOf(call)});
    if (!isEstimated()) continue;
    schema.push_back({name + "_low", Type::Double});
    schema.push_back({name + "_high", Type::Double});
  }
  if (isEstimated()) schema.push_back({"reliable", Type::Boolean});
  return schema;
}

bool isAggregate(const Node& node) {
  return findAggregate(node) != kAggregates.end();
}

bool isWindow(const Node& node) {
  const std::string name = functionCalled(node);
  return node.all("funcname").size() == 1 && (name == "tumble" || name == "hop" || name == "session");
}

std::vector<std::string> groupingFunctionNames() {
  std::vector<std::string> names = {"tumble", "hop", "session"};
  for (const AggregateName& function : kAggregates) names.emplace_back(function.name);
  return names;
}

void refuseAggregateSyntax(const Node& call) {
  if (!call.has("agg_star") && !call.has("agg_distinct") && !call.has("agg_filter")) return;
  throw QueryError(call.position,
                   fmt::format("{} is not an aggregate, so it takes no *, DISTINCT or FILTER", functionCalled(call)));
}

Windowing bindWindow(const Node& call, const Scope& scope, Context& context) {
  refuseAggregateSyntax(call);
  const std::string name = functionCalled(call);
  const std::span<const Node> arguments = call.all("args");
  if (arguments.size() != (name == "hop" ? 3U : 2U)) {
    const std::string_view usage = name == "hop" ? "slide, size" : name == "tumble" ? "size" : "gap";
    throw QueryError(call.position, fmt::format("{0} is written {0}(time, {1})", name, usage));
  }
  Binder binder{context, scope, name};
  const auto lengthIn = [&](const Node& node) {
    const Value length = binder.constant(node, Type::Interval);
    if (!length.isNull() && length.as<std::int64_t>() > 0) return nanoseconds{length.as<std::int64_t>()};
    throw QueryError(node.first, fmt::format("{} needs an interval above zero", name));
  };
  Expression time = binder.bind(arguments[0]);
  // Inference cannot tell epoch numbers from others.
  if (time.type == Type::Integer || time.type == Type::Double) time = sql::call("from_epoch", {time}, time.position);
  time = coerce(std::move(time), Type::Timestamp, name);
  const nanoseconds first = lengthIn(arguments[1]);
  if (name == "tumble") return {Tumbling{first}, std::move(time)};
  if (name == "session") return {Session{first}, std::move(time)};
  const nanoseconds size = lengthIn(arguments[2]);
  if (first > size) throw QueryError(arguments[1].first, "the slide of hop(time, slide, size) is longer than its size");
  return {Sliding{.size = size, .slide = first}, std::move(time)};
}

bool isSameShape(const Windows& left, const Windows& right) {
  const auto lengthsOf = [](const Windows& windows) {
    if (const auto* const shape = std::get_if<Tumbling>(&windows)) return std::pair{shape->size, shape->size};
    if (const auto* const shape = std::get_if<Sliding>(&windows)) return std::pair{shape->size, shape->slide};
    return std::pair{std::get<Session>(windows).gap, nanoseconds{0}};
  };
  return lengthsOf(left) == lengthsOf(right);
}

}  // namespace bora::sql::syntax
