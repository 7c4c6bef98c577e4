// How joins keep tuples, and what they tell of their keys.
#include <random>

#include <gtest/gtest.h>

#include <bora/state.hpp>

#include "operators/joins/packed_tuples.hpp"
#include "operators/joins/table_keys.hpp"

namespace bora::internal {
namespace {

StoredTuple randomTuple(std::mt19937& random) {
  StoredTuple tuple;
  tuple.payload = Key{std::string(random() % 90, 'x')}.encoded();
  tuple.sourceTask = static_cast<TaskId>(1 + random() % 500);
  tuple.heritage.take({static_cast<std::uint8_t>(random() % (random() % 2 == 0 ? 2 : 64)),
                       Time{Time::duration{random()}}, 2.5, random(),
                       Stratum{random(), 7, Stratum::Design::FixedSize}});
  return tuple;
}

template <class T>
std::string bytesOf(const T& value) {
  return std::string{detail::ValueArgument{value}.bytes()};
}

TEST(PackedTuples, AreShownAndStoredAsAListOfStoredTuples) {
  EXPECT_EQ(detail::stateTypeOf<PackedTuples>(), detail::stateTypeOf<std::vector<StoredTuple>>());
  std::mt19937 random{1};
  TupleViewer viewer{StreamSchema{"spout", "default", {"text"}}};
  std::vector<StoredTuple> list;
  PackedTuples packed;
  for (int count = 0; count < 200; ++count) {
    const StoredTuple& tuple = list.emplace_back(randomTuple(random));
    const StoredTuple shown = StoredTuple::of(packed.show(packed.add(tuple), viewer));
    EXPECT_EQ(shown.heritage, tuple.heritage);
    EXPECT_EQ(bytesOf(shown), bytesOf(tuple));
  }
  EXPECT_EQ(bytesOf(packed), bytesOf(list));
  EXPECT_EQ(bytesOf(detail::decodeAs<PackedTuples>(bytesOf(list))), bytesOf(list));
}

Note noteOfKeys(std::size_t first, std::size_t count) {
  TableKeys keys;
  for (std::size_t key = first; key < first + count; ++key) keys.add({Key{key}.encoded()});
  return {.bytes = keys.note()};
}

TEST(KeyFilter, HasTheKeysOfAllTasksAndFewOthers) {
  constexpr std::size_t kKeys = TableKeys::kMostKeys + 1;
  const Note full = noteOfKeys(1, TableKeys::kMostKeys);
  EXPECT_LE(full.bytes.size(), Board::kMaxNoteBytes);
  const KeyFilter filter = KeyFilter::of({noteOfKeys(0, 1), noteOfKeys(0, 0), full}).value();
  std::array<std::size_t, 2> passed{};
  for (std::size_t key = 0; key < 2 * kKeys; ++key)
    passed[key / kKeys] += filter.mayHave({Key{key}.encoded()}) ? 1U : 0U;
  EXPECT_EQ(passed[0], kKeys);
  EXPECT_LT(passed[1], kKeys / 25);
}

TEST(KeyFilter, IsNotMadeIfATaskHasTooManyKeys) {
  EXPECT_FALSE(KeyFilter::of({noteOfKeys(0, 1), noteOfKeys(1, TableKeys::kMostKeys + 1)}));
}

}  // namespace
}  // namespace bora::internal
