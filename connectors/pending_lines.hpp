// The records that a spout task has emitted and may have to replay.
#pragma once

#include <unordered_map>

#include <bora/collector.hpp>

#include "connectors/split_reader.hpp"

namespace bora::internal {

/// Keeps copies, since a pipe cannot be read again. An id is a slot, and slots and their buffers
/// are reused, so records of ordinary length cost no allocation.
///
/// A run is copied as a whole, and has a bit for each record. One gets an entry of its own only when it is asked for,
/// or when the few that are left of a run hold on to room that is needed.
class PendingLines {
 public:
  /// The most that is held, but for a single record that is longer. Each counts for its upkeep too.
  static constexpr std::size_t kMaxBytes = std::size_t{16} << 20;
  static constexpr std::size_t kBytesPerEntry = 128;

  /// One cache line, since thousands are in flight.
  struct alignas(64) Entry {
    [[nodiscard]] std::string_view text() const { return {buffer.get(), textBytes}; }
    [[nodiscard]] std::string_view values() const { return {buffer.get() + textBytes, valueBytes}; }

    std::unique_ptr<char[]> buffer;
    LinePosition position;  // has no source while the slot is free
    Time time;
    std::uint32_t capacity = 0;
    std::uint32_t textBytes = 0;
    std::uint32_t valueBytes = 0;
    bool isTimed = false;
    bool isBadRow = false;
    bool deadLettered = false;
  };

  [[nodiscard]] bool hasRoomFor(const Line& line) const {
    return bytes_ == 0 || bytes_ + line.text.size() + line.row.values.size() <= kMaxBytes;
  }
  /// Like `hasRoomFor`, after breaking up the runs whose records would take less room singly, if need be.
  [[nodiscard]] bool makeRoomFor(const Line& line) {
    if (!hasRoomFor(line)) breakUpSparseRuns();
    return hasRoomFor(line);
  }
  /// In records.
  [[nodiscard]] std::size_t size() const { return size_; }

  /// The records of a run get the ids from the result on.
  MessageId add(const Line& line);
  /// It lasts until the next change.
  Entry& at(MessageId id);

  void remove(MessageId id) {
    --size_;
    if (id < kFirstRunId) return removeEntry(id);
    HeldRun& run = runs_[slotOf(id)];
    run.copied &= ~bitOf(id);
    if (run.copied == 0 || run.singledOut != 0) [[unlikely]] {
      tidyAfter(id);
    }
  }

  /// The offset of the split's first record that is held here: where a restart would have to resume.
  /// It looks at every slot, so that adding and removing need keep no order.
  [[nodiscard]] std::optional<std::uint64_t> lowestUnackedOffset(const Split& split) const;

 private:
  static constexpr std::uint32_t kHeadroomBytes = 16;
  /// A free slot keeps a buffer up to this size. Otherwise rare long records would in time swell them all.
  static constexpr std::size_t kMaxSpareBytes = 1024;

  static constexpr std::size_t kMaxSpareCopies = 256;
  static constexpr MessageId kFirstRunId = MessageId{1} << 62U;

  struct RunCopy {
    [[nodiscard]] std::size_t bytes() const {
      return text.capacity() + values.capacity() + (records.capacity() * sizeof(Run::Record)) + kBytesPerEntry;
    }
    /// Where the record starts, as the ends of the one before it.
    [[nodiscard]] Run::Record startOf(std::size_t index) const {
      return index > 0 ? records[index - 1] : Run::Record{};
    }

    std::string text;
    std::string values;
    std::vector<Run::Record> records;
    LinePosition position;
    bool isTimed = false;
  };
  /// Each pending record has its bit in one of the masks. The slot is free once both are empty.
  struct HeldRun {
    std::uint64_t copied = 0;
    std::uint64_t singledOut = 0;
    std::unique_ptr<RunCopy> copy;  // for as long as `copied` has bits
  };
  static_assert(Run::kMaxRecords == 64);

  static std::size_t slotOf(MessageId id) { return (id - kFirstRunId) / Run::kMaxRecords; }
  static std::uint64_t bitOf(MessageId id) { return std::uint64_t{1} << (id % Run::kMaxRecords); }
  static MessageId firstIdOf(std::size_t slot) { return kFirstRunId + (slot * Run::kMaxRecords); }

  MessageId addEntry(const Line& line);
  void removeEntry(MessageId id);
  MessageId addRun(const Line& line);
  void singleOut(MessageId id);
  void tidyAfter(MessageId removed);
  void dropCopyIfUnused(HeldRun& run);
  void breakUpSparseRuns();

  std::vector<Entry> slots_;
  std::vector<MessageId> free_;
  std::vector<HeldRun> runs_;
  std::vector<std::size_t> freeRuns_;
  std::vector<std::unique_ptr<RunCopy>> spareCopies_;
  /// The slots of the records that have been singled out.
  std::unordered_map<MessageId, MessageId> entryOf_;
  std::size_t size_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace bora::internal
