// How keys in memory are told apart and found, against plain models.
#include "state/cell_buckets.hpp"

#include <random>

#include <gtest/gtest.h>

#include "state/cell_table.hpp"

namespace bora::test {
namespace {

using internal::Cell;

TEST(KeyPrint, EachByteOfEachSizeCounts) {
  for (std::size_t size = 0; size <= 40; ++size) {
    // Of the exact size, so that the address sanitizer sees a read beyond it.
    const std::vector<char> bytes(size, '\xa5');
    const std::string_view key{bytes.data(), size};
    EXPECT_TRUE(detail::isSameKey(key, std::string{key})) << size;
    EXPECT_FALSE(detail::isSameKey(key, std::string(size + 1, '\xa5'))) << size;
    detail::KeyPrint::Buffer buffer;
    for (std::size_t bit = 0; bit < 8 * size; ++bit) {
      std::string other{key};
      other[bit / 8] = static_cast<char>(other[bit / 8] ^ (1 << (bit % 8)));
      EXPECT_FALSE(detail::isSameKey(key, other)) << size << ", bit " << bit;
      EXPECT_NE(detail::KeyPrint::of(key), detail::KeyPrint::of(other)) << size << ", bit " << bit;
      if (!detail::KeyPrint::isShort(size)) continue;
      EXPECT_EQ(detail::KeyPrint::of(other).restore(size, buffer), other) << size << ", bit " << bit;
    }
  }
}

/// The parameter has the bits in which hashes differ.
class CellBucketsWith : public testing::TestWithParam<std::uint32_t> {};

TEST_P(CellBucketsWith, FindsJustTheCellsThatItHolds) {
  internal::CellBuckets index{600};
  std::vector<Cell> cells(index.capacity());
  std::vector<bool> isHeld(cells.size());
  std::mt19937 random{11};
  for (int step = 0; step < 40'000; ++step) {
    const std::size_t number = random() % cells.size();
    Cell& cell = cells[number];
    const Cell* const found = index.find(cell.hash, [&](const Cell* candidate) { return candidate == &cell; });
    ASSERT_EQ(found, isHeld[number] ? &cell : nullptr) << step;
    const bool isFilling = step / 5'000 % 2 == 0;
    if (isHeld[number] == isFilling && random() % 16 != 0) continue;
    if (isHeld[number]) {
      index.erase(cell.hash, &cell);
    } else {
      cell.hash = static_cast<std::uint32_t>(random()) & GetParam();
      index.insert(cell.hash, &cell);
    }
    isHeld[number].flip();
  }
}

INSTANTIATE_TEST_SUITE_P(Hashes, CellBucketsWith, testing::Values(UINT32_MAX, 0x0600'0003, 0));

}  // namespace
}  // namespace bora::test
