#include "sql/lowering/join_terms.hpp"

#include <algorithm>

#include "operators/window_shapes.hpp"

namespace bora::sql {
namespace {

using internal::WideInt;
using std::chrono::nanoseconds;

// Beyond any sum of intervals that a query can write.
constexpr WideInt kNoBound = WideInt{1} << 100;

// The event time of one input's rows, plus an offset.
struct Moment {
  bool isLeft = true;
  WideInt offset = 0;
};

std::optional<Moment> momentOf(const Expression& value, const Pair<Flow>& inputs) {
  if (value.kind == Expression::Kind::Column) {
    const std::size_t leftWidth = inputs[0].schema().size();
    const bool isLeft = value.column < leftWidth;
    const auto& timing = isLeft ? inputs[0].timingOf(value.column) : inputs[1].timingOf(value.column - leftWidth);
    return timing ? std::optional{Moment{isLeft, -timing->lead.count()}} : std::nullopt;
  }
  const std::string_view name = calledName(value);
  if ((name != "+" && name != "-") || value.type != Type::Timestamp) return std::nullopt;
  const bool isTimeFirst = value.arguments[0].type == Type::Timestamp;
  const Expression& length = value.arguments[isTimeFirst ? 1 : 0];
  if (length.kind != Expression::Kind::Literal || length.literal.isNull()) return std::nullopt;
  std::optional<Moment> moment = momentOf(value.arguments[isTimeFirst ? 0 : 1], inputs);
  if (moment) moment->offset += WideInt{length.literal.as<std::int64_t>()} * (name == "+" ? 1 : -1);
  return moment;
}

// Of the right event time less the left.
struct Range {
  WideInt lower = -kNoBound;
  WideInt upper = kNoBound;
};

std::optional<Range> rangeOf(const Expression& condition, const Pair<Flow>& inputs) {
  const std::string_view name = calledName(condition);
  if (name != "=" && name != "<" && name != "<=" && name != ">" && name != ">=") return std::nullopt;
  const std::optional<Moment> first = momentOf(condition.arguments[0], inputs);
  const std::optional<Moment> second = momentOf(condition.arguments[1], inputs);
  if (!first || !second || first->isLeft == second->isLeft) return std::nullopt;
  const WideInt equalAt = (first->offset - second->offset) * (first->isLeft ? 1 : -1);
  if (name == "=") return Range{equalAt, equalAt};
  const int margin = name.ends_with('=') ? 0 : 1;
  const bool isRightLater = name.starts_with('<') == first->isLeft;
  return isRightLater ? Range{.lower = equalAt + margin} : Range{.upper = equalAt - margin};
}

// The operands of an equality between the inputs, the left one first.
std::optional<Pair<Expression>> operandsOf(const Expression& condition, std::size_t leftWidth) {
  if (calledName(condition) != "=") return std::nullopt;
  const Sides first = sidesOf(condition.arguments[0], leftWidth);
  const Sides second = sidesOf(condition.arguments[1], leftWidth);
  if (first.left == first.right || second.left == second.right || first.left == second.left) return std::nullopt;
  return Pair<Expression>{condition.arguments[first.left ? 0 : 1],
                          withoutFirstColumns(condition.arguments[first.left ? 1 : 0], leftWidth)};
}

bool isNumber(const Expression& value) {
  return value.type == Type::Integer || value.type == Type::Double;
}

}  // namespace

std::optional<TimeBounds> takeTimeBounds(Conditions& conditions, const Pair<Flow>& inputs) {
  Range all;
  Conditions rest;
  for (const Expression& condition : conditions) {
    const std::optional<Range> range = rangeOf(condition, inputs);
    if (range) all = {std::max(all.lower, range->lower), std::min(all.upper, range->upper)};
    if (!range || range->lower == range->upper) rest.push_back(condition);
  }
  if (all.lower > all.upper) {
    rest.insert(rest.begin(), literal(false, Type::Boolean, conditions.front().position));
    all = {0, 0};
  }
  const WideInt widest = nanoseconds{internal::kMaxWindowSpan}.count();
  if (all.lower < -widest || all.upper > widest) return std::nullopt;
  conditions = std::move(rest);
  return TimeBounds{nanoseconds{static_cast<std::int64_t>(all.lower)},
                    nanoseconds{static_cast<std::int64_t>(all.upper)}};
}

Pair<std::vector<Expression>> takeKeys(Conditions& conditions, std::size_t leftWidth) {
  // A key is computed for every row, also for those that another key would have kept from it.
  const bool hasSafeKey = std::ranges::any_of(
      conditions, [&](const Expression& condition) { return !mayFail(condition) && operandsOf(condition, leftWidth); });
  Pair<std::vector<Expression>> keys;
  Conditions rest;
  for (Expression& condition : conditions) {
    std::optional<Pair<Expression>> operands = operandsOf(condition, leftWidth);
    if (hasSafeKey && mayFail(condition)) operands.reset();
    const bool isExact = operands && (*operands)[0].type == (*operands)[1].type;
    if (isExact || (operands && std::ranges::all_of(*operands, isNumber))) {
      for (std::size_t side = 0; side < keys.size(); ++side) {
        Expression& operand = (*operands)[side];
        keys[side].push_back(isExact ? std::move(operand) : cast(std::move(operand), Type::Double, condition.position));
      }
    }
    // Unequal integers may round to one double.
    if (!isExact) rest.push_back(std::move(condition));
  }
  conditions = std::move(rest);
  return keys;
}

}  // namespace bora::sql
