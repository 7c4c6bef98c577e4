#include "sql/lowering/estimated_call.hpp"

#include "sql/plan/conditions.hpp"
#include "sql/plan/describe.hpp"

namespace bora::sql {
namespace {

using Kind = AggregateCall::Kind;

Kind kindOf(const AggregateCall& aggregate) {
  if (aggregate.kind != Kind::ApproxPercentile) return aggregate.kind;
  if (aggregate.parameter <= 0) return Kind::Min;
  return aggregate.parameter >= 1 ? Kind::Max : Kind::ApproxPercentile;
}

// Empty if the call can be estimated.
std::string obstacleTo(const AggregateCall& aggregate, Kind kind, const EstimateGoal& goal) {
  const std::string name{nameOf(aggregate.kind)};
  const bool isExtreme = kind == Kind::Min || kind == Kind::Max;
  if ((aggregate.isDistinct && !isExtreme) || kind == Kind::ApproxCountDistinct) {
    return "a sample cannot tell which distinct values it missed; use approx_count_distinct in a query that does not "
           "sample";
  }
  if (kind == Kind::ApproxTopK) return "approx_top_k has no bounds; group by its argument and estimate count(*)";
  if (kind == Kind::BoolAnd || kind == Kind::BoolOr) {
    return "one row that a sample missed could change " + name + "; estimate count(*) FILTER (WHERE ...)";
  }
  if (kind == Kind::VarPop) return "var_pop cannot be estimated; use var_samp";
  if (kind == Kind::StddevPop) return "stddev_pop cannot be estimated; use stddev_samp";
  if (isExtreme && goal.error) {
    return "a sample bounds the least or greatest value on one side only, so that cannot meet ERROR WITHIN; use "
           "approx_percentile with a rank between 0 and 1";
  }
  const Type type = kind == Kind::Count ? Type::Integer : aggregate.argument->type;
  if (type != Type::Integer && type != Type::Double && type != Type::Null) {
    return name + " can be estimated only for numbers, and not for " + std::string{nameOf(type)};
  }
  return {};
}

Expression number(double value, Position position) {
  return literal(value, Type::Double, position);
}

Expression choice(Expression condition, Expression then, Expression otherwise) {
  const Position position = then.position;
  return call("case", {std::move(condition), std::move(then), std::move(otherwise)}, position);
}

Expression onlyIf(Expression condition, Expression value) {
  Expression null = literal(Value{}, Type::Double, value.position);
  return choice(std::move(condition), std::move(value), std::move(null));
}

Expression nullIfOpen(const Expression& bound) {
  constexpr double kLargest = std::numeric_limits<double>::max();
  const Position position = bound.position;
  return onlyIf(allOf({call(">=", {bound, number(-kLargest, position)}, position),
                       call("<=", {bound, number(kLargest, position)}, position)},
                      position),
                bound);
}

Expression atLeastZero(const Expression& value) {
  const Expression zero = number(0, value.position);
  return choice(call("<", {value, zero}, value.position), zero, value);
}

}  // namespace

EstimatedCall::EstimatedCall(const AggregateCall& call, const EstimateGoal& goal) : kind_(kindOf(call)), call_(&call) {
  const std::string obstacle = obstacleTo(call, kind_, goal);
  if (!obstacle.empty()) throw QueryError{call.position, obstacle};
}

std::optional<Expression> EstimatedCall::input() const {
  const Position position = call_->position;
  if (kind_ != Kind::Count) {
    // The estimator takes an integer for a double.
    if (!call_->filter) return call_->argument;
    return onlyIf(*call_->filter, cast(*call_->argument, Type::Double, position));
  }
  // A count of some rows is a sum of ones and zeros.
  Conditions counts;
  if (call_->filter) counts.push_back(*call_->filter);
  if (call_->argument) counts.push_back(call("not", {call("is null", {*call_->argument}, position)}, position));
  if (counts.empty()) return std::nullopt;
  return choice(allOf(std::move(counts), position), number(1, position), number(0, position));
}

void EstimatedCall::addTo(Estimator& estimator, const std::string& field) const {
  switch (kind_) {
    case Kind::Avg:
      estimator.mean(field);
      break;
    case Kind::Min:
      estimator.min(field);
      break;
    case Kind::Max:
      estimator.max(field);
      break;
    case Kind::VarSamp:
    case Kind::StddevSamp:
      estimator.variance(field);
      break;
    case Kind::ApproxPercentile:
      estimator.quantile(field, call_->parameter);
      break;
    default:
      estimator.sum(field);
  }
}

std::array<Expression, 3> EstimatedCall::results(std::size_t first, const Expression& isReliable) const {
  const Position position = call_->position;
  const Expression value = column(first, Type::Double, position);
  const Expression low = column(first + 1, Type::Double, position);
  const Expression high = nullIfOpen(column(first + 2, Type::Double, position));
  if (kind_ == Kind::Count) {
    // A sum of no rows is null, and certain only if none was dropped.
    const Expression zero = number(0, position);
    const Expression isEmpty = call("is null", {value}, position);
    return {choice(isEmpty, zero, call("round", {value}, position)),
            choice(isEmpty, zero, call("floor", {atLeastZero(low)}, position)),
            choice(isEmpty, onlyIf(isReliable, zero), call("ceil", {high}, position))};
  }
  if (kind_ == Kind::VarSamp) return {value, atLeastZero(low), high};
  if (kind_ != Kind::StddevSamp) return {value, nullIfOpen(low), high};
  const auto root = [position](const Expression& variance) { return call("sqrt", {atLeastZero(variance)}, position); };
  return {root(value), root(low), root(high)};
}

}  // namespace bora::sql
