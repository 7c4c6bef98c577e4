// Reads the integers in a column of a run, several at a time.
#pragma once

#include "connectors/formats/cell_index.hpp"
#include "connectors/formats/unchecked_encoder.hpp"

namespace bora::internal {

class IntegerColumn {
 public:
  /// For a cell that `parsePlainInteger` would not take, or that is longer than 16 bytes.
  static constexpr std::int64_t kOther = Run::kUnknown;

  explicit IntegerColumn(Instructions instructions) : instructions_(instructions) {}

  /// Eight readable bytes follow each cell. Unless `packed` is null, it has room for `Run::kMaxRecords`, and is given
  /// each integer.
  void read(IndexedColumn cells, std::size_t rows, PackedValue* packed);
  [[nodiscard]] std::int64_t operator[](std::size_t row) const { return values_[row]; }
  [[nodiscard]] const std::int64_t* begin() const { return values_.data(); }

 private:
  template <class Value>
  using ByRow = std::array<Value, Run::kMaxRecords>;

  void convert(std::size_t rows, PackedValue* packed);
  [[BORA_AVX512]] void convertWithAvx512(std::size_t rows, PackedValue* packed);

  Instructions instructions_;
  /// Of each cell: its size, and its first and its last eight bytes as `DigitWord`s.
  alignas(64) ByRow<std::uint64_t> sizes_{};
  ByRow<std::uint64_t> firsts_{};
  ByRow<std::uint64_t> lasts_{};
  ByRow<std::int64_t> values_{};
};

}  // namespace bora::internal
