// The lines that a spout task has emitted and may have to replay.
#pragma once

#include <bora/collector.hpp>

#include "connectors/split_reader.hpp"

namespace bora::internal {

/// Keeps copies, since a pipe cannot be read again. An id is a slot, and slots and their buffers
/// are reused, so lines of ordinary length cost no allocation.
class PendingLines {
 public:
  /// The most that is held, but for a single line that is longer. Each line counts for its upkeep too.
  static constexpr std::size_t kMaxBytes = std::size_t{16} << 20;
  static constexpr std::size_t kBytesPerEntry = 128;

  struct Entry {
    std::string text;
    LinePosition position;  // has no source while the slot is free
    bool deadLettered = false;
  };

  [[nodiscard]] bool hasRoomFor(const Line& line) const {
    return bytes_ == 0 || bytes_ + line.text.size() <= kMaxBytes;
  }
  MessageId add(const Line& line);
  Entry& at(MessageId id) { return slots_.at(id); }
  void remove(MessageId id);

  /// The offset of the split's first line that is held here: where a restart would have to resume.
  /// It looks at every slot, so that adding and removing need keep no order.
  [[nodiscard]] std::optional<std::uint64_t> lowestUnackedOffset(const Split& split) const;

 private:
  std::vector<Entry> slots_;
  std::vector<MessageId> free_;
  std::size_t bytes_ = 0;
};

}  // namespace bora::internal
