// How one aggregate call folds values, and what it keeps meanwhile.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <bora/sketch_aggregators.hpp>

#include "operators/aggregate/cells.hpp"
#include "sql/plan/relation.hpp"

namespace bora::sql {

/// A value on the heap, so that a large kind of cell does not make all cells large.
template <class T>
class Boxed {
 public:
  Boxed() : value_(std::make_unique<T>()) {}
  Boxed(const Boxed& other) : value_(std::make_unique<T>(*other)) {}
  Boxed(Boxed&&) noexcept = default;
  Boxed& operator=(Boxed other) noexcept {
    value_ = std::move(other.value_);
    return *this;
  }
  ~Boxed() = default;

  T& operator*() { return *value_; }
  const T& operator*() const { return *value_; }

 private:
  std::unique_ptr<T> value_;
};

/// The least or the greatest value so far.
struct BestValue {
  using IsWindowRecord = void;
  static void members(auto& self, const auto& visit) { visit(self.integer, self.real, self.text); }

  [[nodiscard]] Datum datum() const { return {false, integer, real, text}; }

  std::int64_t integer = 0;
  double real = 0;
  std::string text;
};

struct TextHash {
  using is_transparent = void;
  std::size_t operator()(std::string_view text) const { return std::hash<std::string_view>{}(text); }
};
/// Encoded.
using DistinctValues = absl::flat_hash_set<std::string, TextHash, std::equal_to<>>;

/// The state of one call in one group. It holds the first kind until a value comes. The kinds' places are stored.
struct Cell {
  std::variant<std::monostate, std::int64_t, internal::RunningSum, internal::RunningVariance, BestValue,
               Boxed<DistinctValues>, Boxed<ApproxDistinct::Accumulator>, Boxed<ApproxQuantile::Accumulator>,
               Boxed<ApproxTop::Accumulator>>
      content;
};

/// Each task has its own.
class Accumulation {
 public:
  /// `name` tells the call from the others of its aggregate.
  Accumulation(const AggregateCall& call, Type result, const std::string& name);

  /// Only the task that gives results needs to call it.
  void prepare(TaskContext& context);

  /// Of the values that `add` takes. `count(*)` counts trues.
  [[nodiscard]] Type argumentType() const { return argument_; }
  /// Whether a cell stays about as small as one value, so that it pays to send cells in place of rows.
  [[nodiscard]] bool isCompact() const;

  /// Skips nulls.
  void add(Cell& cell, const Datum& value) {
    if (value.isNull) return;
    if (auto* const count = std::get_if<std::int64_t>(&cell.content)) {
      ++*count;
    } else {
      isDistinct_ ? remember(cell, value) : fold(cell, value);
    }
  }
  void merge(Cell& into, const Cell& from) const;
  /// Throws `QueryError` if it does not fit its type.
  void writeResult(const Cell& cell, Encoder& out) {
    const auto* const count = std::get_if<std::int64_t>(&cell.content);
    count != nullptr ? out.writeInt(*count) : out.writeEncoded(result(cell).encoded().bytes);
  }

 private:
  using Kind = AggregateCall::Kind;

  void remember(Cell& cell, const Datum& value) const;
  void fold(Cell& cell, const Datum& value);
  void offer(Cell& cell, const Datum& value) const;
  void sketch(Cell& cell, const Datum& value);
  [[nodiscard]] Value result(const Cell& cell);
  [[nodiscard]] Value resultOf(const DistinctValues& values);
  [[nodiscard]] Value resultOf(const internal::RunningSum& sum) const;
  [[nodiscard]] Value resultOf(const internal::RunningVariance& variance) const;
  [[nodiscard]] Value valueOf(const Datum& datum) const;
  [[noreturn]] void overflow() const;

  Kind kind_;
  Type argument_;
  Type result_;
  bool isDistinct_;
  Position position_;
  std::variant<std::monostate, ApproxDistinct, ApproxQuantile, ApproxTop> sketcher_;
};

}  // namespace bora::sql

template <>
struct bora::Codec<bora::sql::Cell> {
  static constexpr std::string_view kStateType = "SQL cell 1";
  static void encode(Encoder& out, const sql::Cell& cell);
  static sql::Cell decode(Decoder& in);
};
