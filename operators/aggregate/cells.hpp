// The running state of one aggregate over some tuples. Each can take a value, or merge another of its kind.
#pragma once

#include <variant>

#include <absl/container/inlined_vector.h>

#include <bora/aggregator.hpp>

#include "operators/aggregate/ordered.hpp"
#include "operators/aggregate/records.hpp"
#include "operators/window_shapes.hpp"

namespace bora::internal {

/// Integers are summed apart from doubles, and in 128 bits, so only a final result can overflow.
struct RunningSum {
  using IsWindowRecord = void;
  static void members(auto& self, const auto& visit) {
    visit(self.values, self.low, self.high, self.hasDoubles, self.doubles, self.lost);
  }

  void addInteger(WideInt number);
  void addDouble(double number);
  void merge(const RunningSum& other);
  [[nodiscard]] WideInt integers() const;
  [[nodiscard]] long double total() const;
  [[nodiscard]] bool isSound() const { return isCount(values) && high >= -kMaxSavedCount && high <= kMaxSavedCount; }

  std::int64_t values = 0;
  std::uint64_t low = 0;
  std::int64_t high = 0;
  bool hasDoubles = false;
  double doubles = 0;
  double lost = 0;  // by rounding `doubles` (Neumaier)
};

/// Welford's method, merged by Chan's. The mean is kept relative to one of the values, or a large offset would cost it
/// the digits in which the values differ.
struct RunningVariance {
  using IsWindowRecord = void;
  static void members(auto& self, const auto& visit) { visit(self.values, self.origin, self.mean, self.squares); }

  void add(double number) { merge({1, number, 0, 0}); }
  void merge(const RunningVariance& other);
  [[nodiscard]] bool isSound() const { return isCount(values); }

  std::int64_t values = 0;
  double origin = 0;
  double mean = 0;
  double squares = 0;
};

/// The least or the greatest value.
struct Extreme {
  using IsWindowRecord = void;
  static void members(auto& self, const auto& visit) { visit(self.encoded); }

  void offer(const Ordered& value, bool greatest);

  std::string encoded;  // empty if there is none
};

/// The best `k` rows, as a heap with the worst on top. A row is its encoded value and then those that it carries.
struct TopRows {
  using IsWindowRecord = void;
  static void members(auto& self, const auto& visit) { visit(self.rows); }

  void offer(std::string_view row, std::size_t k);
  [[nodiscard]] std::vector<std::string_view> bestFirst() const;

  std::vector<std::string> rows;
};

/// A user's accumulator. State is decoded where its type is unknown, so it stays as bytes until it is used.
class CustomCell {
 public:
  CustomCell() = default;
  explicit CustomCell(std::string saved) : saved_(std::move(saved)) {}
  CustomCell(const CustomCell& other) : saved_(other.saved_), live_(other.live_ ? other.live_->clone() : nullptr) {}
  CustomCell(CustomCell&&) = default;
  CustomCell& operator=(const CustomCell& other) { return *this = CustomCell{other}; }
  CustomCell& operator=(CustomCell&&) = default;
  ~CustomCell() = default;

  detail::AnyAccumulator& open(const detail::AnyAggregator& aggregator) const {
    if (!live_) revive(aggregator);
    return *live_;
  }
  /// Empty if it was never opened.
  [[nodiscard]] std::string bytes() const;

 private:
  void revive(const detail::AnyAggregator& aggregator) const;

  mutable std::string saved_;
  mutable std::unique_ptr<detail::AnyAccumulator> live_;
};

/// The order of the alternatives is part of the stored format.
using AggregateCell = std::variant<std::int64_t, RunningSum, RunningVariance, Extreme, TopRows, CustomCell>;
/// Many queries have a single cell, and SQL's always have.
using AggregateCells = absl::InlinedVector<AggregateCell, 1>;

/// All the aggregates of some tuples. It has no cells until it has a tuple, and `count` needs none.
struct Partial {
  using IsWindowRecord = void;
  static void members(auto& self, const auto& visit) { visit(self.tuples, self.cells); }

  [[nodiscard]] bool isSound() const { return isCount(tuples); }

  std::int64_t tuples = 0;
  AggregateCells cells;
};

}  // namespace bora::internal

template <>
struct bora::Codec<bora::internal::AggregateCell> {
  static void encode(Encoder& out, const internal::AggregateCell& cell);
  static internal::AggregateCell decode(Decoder& in);
};
