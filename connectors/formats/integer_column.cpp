#include "connectors/formats/integer_column.hpp"

#include "connectors/formats/number_syntax.hpp"

namespace bora::internal {
namespace {

constexpr std::size_t kRowsInAVector = 8;

[[gnu::always_inline]] inline std::int64_t integerOf(std::uint64_t size, std::uint64_t first, std::uint64_t last) {
  const std::uint64_t negative = maskIf((first & 0xffU) == ('-' ^ '0'));
  const std::uint64_t digits = size + negative;
  const std::uint64_t leadingDigit = (first >> (negative & 8U)) & 0xffU;
  // The sign becomes a leading zero, and what follows the cell, or is in `last` too, is shifted out.
  const std::uint64_t head = (first & ~(negative & 0xffU)) << (8 * ((0 - size) % 8));
  const std::uint64_t isLong = maskIf(size > 8);
  const DigitWord high{head & isLong};
  const DigitWord low{(last & isLong) | (head & ~isLong)};
  const std::uint64_t magnitude = (high.value() * 100'000'000) + low.value();
  const std::uint64_t faults = high.misfits() | low.misfits() | ((size - 1) / 16) | ((digits - 1) / 16) |
                               (maskIf(leadingDigit == 0) & (digits - 1));
  return faults == 0 ? static_cast<std::int64_t>((magnitude ^ negative) - negative) : IntegerColumn::kOther;
}

}  // namespace

[[gnu::always_inline]] inline void IntegerColumn::convert(std::size_t rows, PackedValue* packed) {
  rows = (rows + kRowsInAVector - 1) / kRowsInAVector * kRowsInAVector;
  for (std::size_t row = 0; row < rows; ++row) values_[row] = integerOf(sizes_[row], firsts_[row], lasts_[row]);
  if (packed == nullptr) return;
  for (std::size_t row = 0; row < rows; ++row) {
    const std::int64_t value = values_[row];
    const auto [low, high] = PackedValue::ofInt(value);
    packed[row].low = low;
    packed[row].high = high & maskIf(value != kOther);
  }
}

void IntegerColumn::convertWithAvx512(std::size_t rows, PackedValue* packed) {
  convert(rows, packed);
}

void IntegerColumn::read(IndexedColumn cells, std::size_t rows, PackedValue* packed) {
  for (std::size_t row = 0; row < rows; ++row) {
    const std::string_view cell = cells[row];
    sizes_[row] = cell.size();
    firsts_[row] = DigitWord::at(cell.begin()).bits;
    lasts_[row] = DigitWord::at(cell.begin() + std::max<std::size_t>(cell.size(), 8) - 8).bits;
  }
  instructions_ == Instructions::Avx512 ? convertWithAvx512(rows, packed) : convert(rows, packed);
}

}  // namespace bora::internal
