// Tells those above a join which keys its table has, so that they need not send what can match nothing.
#pragma once

#include <bora/board.hpp>

namespace bora::internal {

/// The keys that one task has of a table, as a note for the board.
class TableKeys {
 public:
  /// With more than this, the note is empty, which tells nothing.
  static constexpr std::size_t kMostKeys = (Board::kMaxNoteBytes - 1) / sizeof(std::uint32_t);

  /// A key may come more than once, and counts each time.
  void add(Encoded key);
  /// The note is empty from now on.
  void giveUp() { std::string{}.swap(note_); }
  [[nodiscard]] const std::string& note() const { return note_; }

 private:
  std::string note_ = "k";  // and then a hash of each key
};

/// Rules out about 97% of the keys that a table lacks, and none that it has.
class KeyFilter {
 public:
  /// From the notes of all the join's tasks. Nothing if one of them is empty.
  [[nodiscard]] static std::optional<KeyFilter> of(const std::vector<Note>& notes);

  [[nodiscard]] bool mayHave(Encoded key) const;

 private:
  std::vector<bool> bits_;  // a power of two of them
};

}  // namespace bora::internal
