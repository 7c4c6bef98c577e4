// What an estimator keeps of one group in one slice or window, and how a tuple gets there.
#pragma once

#include <set>

#include <bora/estimator.hpp>

#include "operators/aggregate/records.hpp"
#include "sampling-bolts/estimators/accumulator.hpp"

namespace bora::internal {

/// Values as they are encoded, so 1 is not 1.0.
class DistinctValues {
 public:
  static constexpr std::size_t kMaxValues = 100'000;
  static constexpr std::size_t kMaxBytes = 16 << 20;

  using IsWindowRecord = void;
  static void members(auto& self, const auto& visit) { visit(self.values_, self.bytes_, self.uncounted_); }

  void add(std::string_view encoded);
  void merge(const DistinctValues& other);
  [[nodiscard]] std::size_t counted() const { return values_.size(); }
  /// Tuples whose values found no room. They may or may not differ.
  [[nodiscard]] std::uint64_t uncounted() const { return uncounted_; }

 private:
  std::set<std::string, std::less<>> values_;
  std::size_t bytes_ = 0;
  std::uint64_t uncounted_ = 0;
};

/// Of bounded size.
struct Group {
  void merge(const Group& other);

  std::int64_t tuples = 0;
  CompensatedSum weights;
  /// Of its tuples, and of those that a sampler has warned that it may drop.
  double maxWeight = 1;
  /// Some tuple may have been counted twice, or had lost its weight.
  bool isSuspect = false;
  /// Some tuple was not drawn at random.
  bool isChosen = false;
  /// How many times input may have been repeated before its tuples came. A group that has seen two counts is suspect.
  std::uint32_t repeats = 0;
  /// One for each column, once there is a tuple.
  std::vector<Accumulator> numbers;
  std::vector<DistinctValues> distinct;
};

/// Which aggregates share an accumulator, and what those have read of the last tuple.
class Columns {
 public:
  Columns(const detail::Query& query, bool hasGoal);

  /// Throws `ValueError` if a value or the weight is unfit. The tuple must last until `add`.
  void read(const Tuple& tuple);
  void add(Group& group, std::uint32_t repeats) const;

  /// In `Group::distinct` for a distinct count, and otherwise in `Group::numbers`.
  [[nodiscard]] std::size_t placeOf(std::size_t aggregate) const { return places_[aggregate]; }

 private:
  enum class Reading : std::uint8_t { One, Number, Flag };
  struct Number {
    Reading reading = Reading::One;
    std::string field;
    Keeping keeping{};
    /// NaN stands for null too, as both are skipped.
    double value = 1;
  };
  struct Label {
    std::string field;
    /// Empty for null and NaN.
    std::string_view encoded{};
  };

  std::vector<Number> numbers_;
  std::vector<Label> labels_;
  std::vector<std::size_t> places_;
  double weight_ = 1;
  Lineage lineage_;
};

}  // namespace bora::internal

template <>
struct bora::Codec<bora::internal::Group> {
  /// It covers the `members` of all its parts.
  static constexpr std::string_view kStateType = "bora.Estimator.Group/2";
  static void encode(Encoder& out, const internal::Group& group);
  static internal::Group decode(Decoder& in);
};
