// The six comparisons, with a kernel for each pair of types.
#include "sql/expression/arithmetic.hpp"

namespace bora::sql {
namespace {

using enum Type;

template <Type Left, Type Right>
std::weak_ordering order(const Call& call) {
  if constexpr (Left == Text) return call.text(0) <=> call.text(1);
  if constexpr (Left == Double && Right == Double) return compareReals(call.real(0), call.real(1));
  if constexpr (Left == Integer && Right == Double) return compareMixed(call.integer(0), call.real(1));
  if constexpr (Left == Double && Right == Integer) return 0 <=> compareMixed(call.integer(1), call.real(0));
  return call.integer(0) <=> call.integer(1);
}

// Texts of different lengths are unequal whatever their bytes, which `==` makes use of and `<=>` cannot.
template <Type Left, Type Right>
bool isEqual(const Call& call) {
  return Left == Text ? call.text(0) == call.text(1) : std::is_eq(order<Left, Right>(call));
}

template <Type Left, Type Right = Left>
constexpr std::array<Function, 6> comparisonsOf() {
  return {{
      {"=", {Left, Right}, Boolean, [](Call& call) { return ofBoolean(isEqual<Left, Right>(call)); }},
      {"<>", {Left, Right}, Boolean, [](Call& call) { return ofBoolean(!isEqual<Left, Right>(call)); }},
      {"<", {Left, Right}, Boolean, [](Call& call) { return ofBoolean(std::is_lt(order<Left, Right>(call))); }},
      {"<=", {Left, Right}, Boolean, [](Call& call) { return ofBoolean(std::is_lteq(order<Left, Right>(call))); }},
      {">", {Left, Right}, Boolean, [](Call& call) { return ofBoolean(std::is_gt(order<Left, Right>(call))); }},
      {">=", {Left, Right}, Boolean, [](Call& call) { return ofBoolean(std::is_gteq(order<Left, Right>(call))); }},
  }};
}

constexpr auto kComparisonFunctions = [] {
  constexpr std::array kGroups{
      comparisonsOf<Integer>(),         comparisonsOf<Double>(),  comparisonsOf<Integer, Double>(),
      comparisonsOf<Double, Integer>(), comparisonsOf<Text>(),    comparisonsOf<Boolean>(),
      comparisonsOf<Timestamp>(),       comparisonsOf<Interval>()};
  std::array<Function, kGroups.size() * 6> all{};
  auto* next = all.begin();
  for (const auto& group : kGroups) next = std::ranges::copy(group, next).out;
  return all;
}();

}  // namespace

std::span<const Function> comparisonFunctions() {
  return kComparisonFunctions;
}

}  // namespace bora::sql
