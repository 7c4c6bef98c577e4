// Numbers the groups that a stage combines, by their keys' values as they are: only a group's key is ever encoded, and
// not each row's. Values that differ in their bits alone, such as the two zeros, make two groups with one encoded key.
#pragma once

#include <bit>

#include <bora/key_print.hpp>

#include "sql/expression/datum.hpp"
#include "topology-api/key_groups.hpp"

namespace bora::sql {

class GroupKeys {
 public:
  explicit GroupKeys(std::vector<Type> types) : types_(std::move(types)), slots_(kSlots) {}

  /// New groups count up from 0. It must not be full.
  std::size_t numberOf(Row key, Time slice) {
    const std::uint64_t hash = hashOf(key, slice);
    std::size_t slot = hash >> (64U - kSlotBits);
    for (; slots_[slot] != 0; slot = (slot + 1) % kSlots) {
      const std::size_t number = slots_[slot] - 1U;
      if (groups_[number].hash == hash && groups_[number].slice == slice && hasKey(number, key)) return number;
    }
    return add(key, {hash, slice, slot});
  }

  [[nodiscard]] bool isFull() const { return isFull_; }
  /// Encodes the group's key.
  void write(std::size_t number, Encoder& out) const;
  void clear();

 private:
  static constexpr unsigned kSlotBits = 15;
  static constexpr std::size_t kSlots = std::size_t{1} << kSlotBits;

  struct Group {
    std::uint64_t hash = 0;
    Time slice;
    std::size_t slot = 0;
  };
  /// One value of a key.
  struct Part {
    /// Its bits, or where its text starts.
    std::uint64_t word = 0;
    std::uint32_t textSize = 0;
    bool isNull = false;
  };

  static bool hasText(Type type) { return type == Type::Text || type == Type::Nested; }
  static std::uint64_t bitsOf(const Datum& value, Type type) {
    return type == Type::Double ? std::bit_cast<std::uint64_t>(value.real) : static_cast<std::uint64_t>(value.integer);
  }
  [[nodiscard]] std::string_view textOf(const Part& part) const { return {texts_.data() + part.word, part.textSize}; }

  [[nodiscard]] std::uint64_t hashOf(Row key, Time slice) const {
    const auto mix = [](std::uint64_t word) { return detail::foldedProduct(word, 0x9e37'79b9'7f4a'7c15); };
    std::uint64_t hash = mix(static_cast<std::uint64_t>(slice.time_since_epoch().count()));
    for (std::size_t index = 0; index < key.size(); ++index) {
      const Datum& value = key[index];
      const Type type = types_[index];
      if (!value.isNull) hash ^= hasText(type) ? internal::hashOfKey(value.text) : bitsOf(value, type);
      hash = mix(hash + 1);
    }
    return hash;
  }

  [[nodiscard]] bool hasKey(std::size_t number, Row key) const {
    for (std::size_t index = 0; index < key.size(); ++index) {
      const Datum& value = key[index];
      const Type type = types_[index];
      const Part& part = parts_[(number * key.size()) + index];
      if (part.isNull != value.isNull) return false;
      if (value.isNull) continue;
      if (hasText(type) ? !detail::isSameKey(textOf(part), value.text) : part.word != bitsOf(value, type)) return false;
    }
    return true;
  }

  std::size_t add(Row key, const Group& group);

  std::vector<Type> types_;
  std::vector<std::uint16_t> slots_;  // open addressing: 0, or 1 + a group's number
  std::vector<Group> groups_;
  std::vector<Part> parts_;  // for each group, one for each type
  std::string texts_;
  bool isFull_ = false;
};

}  // namespace bora::sql
