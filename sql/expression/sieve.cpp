#include "sql/expression/sieve.hpp"

#include "sql/expression/function.hpp"

namespace bora::sql {
namespace {

using internal::Run;
using Numbers = Run::Numbers;
/// `out` may be `left`.
using Operation = void (*)(const Numbers& left, const Numbers& right, Numbers& out, std::size_t rows);

template <class Operator>
void apply(const Numbers& left, const Numbers& right, Numbers& out, std::size_t rows) {
  for (std::size_t row = 0; row < rows; ++row) out[row] = Operator{}(left[row], right[row]);
}

/// A quotient or a remainder that cannot fail is by a positive constant.
Operation operationOf(std::string_view name) {
  constexpr auto kOperations = std::to_array<std::pair<std::string_view, Operation>>({
      {"=", apply<std::equal_to<>>},
      {"<>", apply<std::not_equal_to<>>},
      {"<", apply<std::less<>>},
      {"<=", apply<std::less_equal<>>},
      {">", apply<std::greater<>>},
      {">=", apply<std::greater_equal<>>},
      {"and", apply<std::bit_and<>>},
      {"or", apply<std::bit_or<>>},
      {"/", apply<std::divides<>>},
      {"%", apply<std::modulus<>>},
  });
  const auto* const found = std::ranges::find(kOperations, name, [](const auto& entry) { return entry.first; });
  return found != kOperations.end() ? found->second : nullptr;
}

/// Of an expression that cannot fail: whether a `Term` can compute it.
bool isOfNumbers(const Expression& value) {
  if (value.kind == Expression::Kind::Call) {
    return operationOf(calledName(value)) != nullptr && std::ranges::all_of(value.arguments, isOfNumbers);
  }
  if (value.kind == Expression::Kind::Literal && constantOf(value).isNull) return false;
  return value.type == Type::Integer || value.type == Type::Timestamp;
}

/// An expression for all the rows of a run. A boolean is 0 or 1.
class Term {
 public:
  explicit Term(const Expression& value)
      : operation_(operationOf(calledName(value))), arguments_(value.arguments.begin(), value.arguments.end()) {
    if (value.kind == Expression::Kind::Column) column_ = value.column;
    result_.fill(constantOf(value).integer);
  }

  /// Sets the bit in `unsure` of each row whose result means nothing.
  const Numbers& evaluate(const Run& run, std::uint64_t& unsure) {
    if (column_) {
      unsure |= rowsWith(Run::kUnknown, run.numbers[*column_], run);
      return run.numbers[*column_];
    }
    if (arguments_.empty()) return result_;
    const Numbers* left = &arguments_.front().evaluate(run, unsure);
    for (Term& right : std::span{arguments_}.subspan(1)) {
      operation_(*left, right.evaluate(run, unsure), result_, run.records.size());
      left = &result_;
    }
    return *left;
  }

  /// Of a condition.
  std::uint64_t rowsThatMayPass(const Run& run) {
    std::uint64_t unsure = 0;
    const std::uint64_t passing = rowsWith(1, evaluate(run, unsure), run);
    return passing | unsure;
  }

 private:
  static std::uint64_t rowsWith(std::int64_t wanted, const Numbers& numbers, const Run& run) {
    std::uint64_t rows = 0;
    for (std::size_t row = run.records.size(); row-- > 0;) rows = (2 * rows) + (numbers[row] == wanted ? 1 : 0);
    return rows;
  }

  std::optional<std::size_t> column_;
  Operation operation_;
  std::vector<Term> arguments_;
  Numbers result_{};
};

/// Returns false at a part that may fail, since a row that fails it must get there, whatever the later ones say.
bool addTerms(const Expression& condition, std::vector<Term>& terms) {
  if (calledName(condition) == "and") {
    return std::ranges::all_of(condition.arguments, [&](const Expression& part) { return addTerms(part, terms); });
  }
  if (mayFail(condition)) return false;
  if (isOfNumbers(condition)) terms.emplace_back(condition);
  return true;
}

}  // namespace

internal::RunSieve sieveOf(std::span<const Expression> conditions) {
  std::vector<Term> terms;
  for (const Expression& condition : conditions) {
    if (!addTerms(condition, terms)) break;
  }
  if (terms.empty()) return nullptr;
  return [terms = std::move(terms)](const Run& run) mutable {
    std::uint64_t rows = run.all();
    for (auto term = terms.begin(); term != terms.end() && rows != 0 && !run.numbers.empty(); ++term) {
      rows &= term->rowsThatMayPass(run);
    }
    return rows;
  };
}

}  // namespace bora::sql
