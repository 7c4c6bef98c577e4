#include "sql/syntax/estimates.hpp"

#include <algorithm>

namespace bora::sql::syntax {
namespace {

bool readsEstimate(const Expression& value, std::size_t firstEstimate) {
  bool found = false;
  forEachColumn(value, [&](const Expression& read) { found = found || read.column >= firstEstimate; });
  return found;
}

/// Nothing unless it is a constant number.
std::optional<bool> isNegative(const Expression& value) {
  if (value.kind != Expression::Kind::Literal || value.literal.isNull()) return {};
  if (value.type == Type::Integer) return value.literal.as<std::int64_t>() < 0;
  if (value.type == Type::Double) return value.literal.as<double>() < 0;
  return {};
}

/// Whether a call falls as its argument `index` rises. Nothing if it may do either.
std::optional<bool> reverses(const Expression& called, std::size_t index) {
  if (called.type != Type::Integer && called.type != Type::Double) return {};
  const std::string_view name = calledName(called);
  if (name == "+") return false;
  if (name == "-") return index + 1 == called.arguments.size();
  if (name == "*" || (name == "/" && index == 0)) return isNegative(called.arguments[1 - index]);
  constexpr auto kRising = std::to_array<std::string_view>({"cast", "ceil", "floor", "round", "trunc"});
  if (index == 0 && std::ranges::find(kRising, name) != kRising.end()) return false;
  return {};
}

/// Whether `value` falls as the estimate in it rises.
bool falls(const Expression& value, std::size_t firstEstimate) {
  if (value.kind == Expression::Kind::Column) return false;
  const auto isEstimated = [&](const Expression& argument) { return readsEstimate(argument, firstEstimate); };
  if (std::ranges::count_if(value.arguments, isEstimated) > 1) {
    throw QueryError(value.position, "what is computed from two estimates has no error bounds; select each by itself");
  }
  const auto argument = std::ranges::find_if(value.arguments, isEstimated);
  const std::optional<bool> isReversed = reverses(value, static_cast<std::size_t>(argument - value.arguments.begin()));
  if (!isReversed) {
    throw QueryError(value.position,
                     "this has no error bounds: an estimate can only be rounded, shifted, or scaled by a constant");
  }
  return *isReversed != falls(*argument, firstEstimate);
}

}  // namespace

bool isSampled(const Relation& relation) {
  if (std::holds_alternative<Sample>(relation.operation)) return true;
  const auto* const aggregate = std::get_if<Aggregate>(&relation.operation);
  return (aggregate == nullptr || !aggregate->estimate) && std::ranges::any_of(relation.inputs, isSampled);
}

std::optional<Bounds> boundsOf(const Expression& value, std::size_t firstEstimate, Context& context) {
  if (!readsEstimate(value, firstEstimate)) return {};
  const auto atBound = [&](std::size_t offset) {
    Expression bound = context.copy(value, value.position);
    forEachColumn(bound, [&](Expression& read) { read.column += read.column >= firstEstimate ? offset : 0; });
    return bound;
  };
  return falls(value, firstEstimate) ? Bounds{atBound(2), atBound(1)} : Bounds{atBound(1), atBound(2)};
}

}  // namespace bora::sql::syntax
