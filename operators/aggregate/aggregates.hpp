// One task's aggregate functions: from tuples to `Partial`s, and from those to results.
#pragma once

#include <bora/window_aggregate.hpp>

#include "operators/aggregate/cells.hpp"

namespace bora::internal {

class Aggregates {
 public:
  Aggregates(const detail::WindowQuery& query, TaskContext& context);

  /// The fields that the built-in aggregates read.
  [[nodiscard]] const Fields& inputs() const { return inputs_; }
  /// How many values `writeResults` gives.
  [[nodiscard]] std::size_t resultCount() const { return resultCount_; }

  /// Takes the tuple's values for `add`, and throws if one is unfit. `positions` are those of `inputs`.
  void read(const Tuple& tuple, std::span<const std::size_t> positions) {
    if (cells_ > 0) readValues(tuple, positions);
  }
  /// Adds the tuple that was read last, which must still exist.
  void add(Partial& into) {
    if (cells_ > 0) addValues(into);
    ++into.tuples;
  }
  void merge(Partial& into, const Partial& from);
  /// Merges the smaller into the larger.
  void absorb(Partial& into, Partial from);
  /// Writes a value for each output field. Throws `ValueError` if a sum overflows.
  void writeResults(const Partial& partial, Encoder& out);

 private:
  using Function = detail::WindowQuery::Function;

  struct Column {
    /// One that gives none, as for a `GROUP BY` with no calls, needs no accumulator.
    [[nodiscard]] bool givesValues() const { return !outputs.empty(); }

    Function function = Function::Count;
    std::size_t cell = 0;
    Fields outputs;
    std::size_t firstInput = 0;  // in `inputs_`
    std::size_t inputCount = 0;
    std::size_t k = 0;
    /// For `top`: each encoded name and its place in a row, in the order of a map's entries.
    std::vector<std::pair<std::string, std::size_t>> names;
    std::unique_ptr<detail::AnyAggregator> custom;

    // From the tuple that was read last.
    bool isPresent = false;
    bool isInteger = false;
    WideInt integer = 0;
    double real = 0;
    Ordered value;
    std::string row;
  };

  void readValues(const Tuple& tuple, std::span<const std::size_t> positions);
  void readNumber(Column& column, std::string_view encoded) const;
  void addValues(Partial& into);
  /// One that was restored may have any number of cells.
  void checkWidth(const Partial& partial) const {
    if (partial.cells.size() != cells_) rejectSavedState("a window has other aggregates than the query");
  }
  static void writeSum(const Column& column, const RunningSum& sum, Encoder& out);
  static void writeTop(const Column& column, const TopRows& top, Encoder& out);
  static void writeCustom(const Column& column, const CustomCell& cell, Encoder& out);

  std::vector<Column> columns_;
  Fields inputs_;
  AggregateCells blank_;
  std::size_t cells_ = 0;
  std::size_t resultCount_ = 0;
};

}  // namespace bora::internal
