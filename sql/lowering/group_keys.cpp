#include "sql/lowering/group_keys.hpp"

namespace bora::sql {
namespace {

constexpr std::size_t kMostParts = 131'072;
constexpr std::size_t kMostTextBytes = std::size_t{1} << 20U;

}  // namespace

std::size_t GroupKeys::add(Row key, const Group& group) {
  for (std::size_t index = 0; index < key.size(); ++index) {
    const Datum& value = key[index];
    if (value.isNull || !hasText(types_[index])) {
      parts_.push_back({.word = bitsOf(value, types_[index]), .isNull = value.isNull});
    } else {
      parts_.push_back({.word = texts_.size(), .textSize = static_cast<std::uint32_t>(value.text.size())});
      texts_ += value.text;
    }
  }
  groups_.push_back(group);
  slots_[group.slot] = static_cast<std::uint16_t>(groups_.size());
  isFull_ = groups_.size() >= kSlots / 2 || parts_.size() >= kMostParts || texts_.size() >= kMostTextBytes;
  return groups_.size() - 1;
}

void GroupKeys::write(std::size_t number, Encoder& out) const {
  for (std::size_t index = 0; index < types_.size(); ++index) {
    const Part& part = parts_[(number * types_.size()) + index];
    Datum value{part.isNull, static_cast<std::int64_t>(part.word), std::bit_cast<double>(part.word)};
    if (!part.isNull && hasText(types_[index])) value.text = textOf(part);
    encode(out, value, types_[index]);
  }
}

void GroupKeys::clear() {
  for (const Group& group : groups_) slots_[group.slot] = 0;
  groups_.clear();
  parts_.clear();
  texts_.clear();
  isFull_ = false;
}

}  // namespace bora::sql
