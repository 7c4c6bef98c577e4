// The rows of the table of functions, and what their kernels work with. Only this folder includes it.
#pragma once

#include <algorithm>

#include "sql/expression/expression.hpp"

namespace bora::sql {

/// The longest text that a function may build.
inline constexpr std::size_t kMaxTextBytes = std::size_t{16} << 20U;

/// One place in a query where a function is called, with the arguments of the row at hand.
class Call {
 public:
  explicit Call(const Expression& expression);

  [[nodiscard]] std::size_t size() const { return values_.size(); }
  [[nodiscard]] Type type(std::size_t index) const { return types_[index]; }
  [[nodiscard]] const Datum& operator[](std::size_t index) const { return *values_[index]; }
  [[nodiscard]] std::int64_t integer(std::size_t index) const { return values_[index]->integer; }
  [[nodiscard]] double real(std::size_t index) const { return values_[index]->real; }
  [[nodiscard]] std::string_view text(std::size_t index) const { return values_[index]->text; }
  void set(std::size_t index, const Datum& value) { values_[index] = &value; }

  /// Empty, for the text of the result. It keeps its capacity from row to row.
  [[nodiscard]] std::string& buffer() {
    buffer_.clear();
    return buffer_;
  }

  /// Throws a `QueryError` that points at the call.
  [[noreturn]] void fail(std::string_view message) const;

 private:
  std::vector<const Datum*> values_;
  std::vector<Type> types_;
  std::string buffer_;
  Position position_;
};

class Parameters {
 public:
  constexpr Parameters() = default;
  constexpr Parameters(std::initializer_list<Type> types) : size_(types.size()) {
    std::ranges::copy(types, types_.begin());
  }
  [[nodiscard]] std::span<const Type> types() const { return {types_.data(), size_}; }

 private:
  std::array<Type, 6> types_{};
  std::size_t size_ = 0;
};

using Kernel = Datum (*)(Call& call);
/// Whether some row could make the call itself fail. Throws `QueryError` for a constant argument that makes no sense.
using Risk = bool (*)(const Expression& call);

inline bool safe(const Expression&) {
  return false;
}
inline bool risky(const Expression&) {
  return true;
}

/// One overload. Where two fit equally well, as they do a bare NULL, the earlier one is taken.
struct Function {
  enum class Form : std::uint8_t {
    /// A null argument makes the result null, and the kernel is not asked.
    Strict,
    /// The kernel sees nulls.
    Lenient,
    // These have no kernel: the evaluator computes only the arguments that it needs.
    And,
    Or,
    Case,
    Coalesce,
    In,
  };

  std::string_view name;
  Parameters parameters{};
  Type result = Type::Null;
  Kernel kernel = nullptr;
  Risk mayFail = safe;
  /// If set, the overload is for calls whose first argument is this word, as in `date_trunc('day', ...)`.
  std::string_view unit{};
  Form form = Form::Strict;
  /// For a function that takes any types, in place of `parameters` and `result`: checks and converts the arguments,
  /// and returns the type of the result.
  Type (*bind)(Expression& call) = nullptr;
};

[[nodiscard]] std::span<const Function> castFunctions();
[[nodiscard]] std::span<const Function> comparisonFunctions();
[[nodiscard]] std::span<const Function> conditionalFunctions();
[[nodiscard]] std::span<const Function> likeFunctions();
[[nodiscard]] std::span<const Function> numberFunctions();
[[nodiscard]] std::span<const Function> textFunctions();
[[nodiscard]] std::span<const Function> timeFunctions();
[[nodiscard]] std::span<const Function> tryCastFunctions();

/// Throws `QueryError` unless the call has from `least` to `most` arguments.
void requireArguments(const Expression& call, std::size_t least, std::size_t most = SIZE_MAX);
/// Whether SQL converts `value` to `type` unasked.
[[nodiscard]] bool converts(const Expression& value, Type type);
/// The value of a literal, whose text lasts as long as it does. Null for anything else.
[[nodiscard]] Datum constantOf(const Expression& expression);

[[nodiscard]] inline Datum ofInteger(std::int64_t value) {
  return {.isNull = false, .integer = value};
}
[[nodiscard]] inline Datum ofBoolean(bool value) {
  return ofInteger(value ? 1 : 0);
}
[[nodiscard]] inline Datum ofReal(double value) {
  return {.isNull = false, .real = value};
}
[[nodiscard]] inline Datum ofText(std::string_view value) {
  return {.isNull = false, .text = value};
}

}  // namespace bora::sql
