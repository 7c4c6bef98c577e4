// The records that a spout task has emitted and may have to replay.
#pragma once

#include <deque>

#include "connectors/kafka/record_encoder.hpp"

namespace bora::internal::kafka {

/// Keeps copies, since one of librdkafka's messages pins the whole answer that it came in. An id is a slot, and slots
/// and their buffers are reused. The records of each partition are chained in the order of their offsets, so the lowest
/// is known at once, whatever gaps lie between them.
class PendingRecords {
 public:
  /// Nothing is added beyond this. Each record counts for its upkeep too.
  static constexpr std::size_t kMaxBytes = std::size_t{16} << 20;
  static constexpr std::uint32_t kNone = UINT32_MAX;

  /// One cache line, since thousands are in flight.
  struct alignas(64) Entry {
    [[nodiscard]] Record record() const {
      const char* next = buffer.get();
      const auto take = [&next](std::uint32_t size) {
        return size == kNone ? std::string_view{} : std::string_view{std::exchange(next, next + size), size};
      };
      return {offset, timestamp, take(keyBytes), take(valueBytes), take(headerBytes)};
    }

    std::unique_ptr<char[]> buffer;
    std::int64_t offset = 0;
    std::int64_t timestamp = 0;
    std::uint32_t capacity = 0;
    std::uint32_t bytes = 0;
    /// `kNone` for null.
    std::uint32_t keyBytes = 0;
    std::uint32_t valueBytes = 0;
    std::uint32_t headerBytes = 0;
    std::uint32_t chain = 0;
    std::uint32_t older = kNone;
    std::uint32_t newer = kNone;
    bool deadLettered = false;
  };

  [[nodiscard]] bool isFull() const { return bytes_ >= kMaxBytes; }
  [[nodiscard]] std::size_t size() const { return slots_.size() - free_.size(); }
  Entry& at(MessageId id) { return slots_.at(id); }

  /// Chains are numbered from 0.
  void addChain() { chains_.emplace_back(); }
  [[nodiscard]] bool holdsAny(std::uint32_t chain) const { return chains_[chain].oldest != kNone; }
  [[nodiscard]] std::optional<std::int64_t> lowestOffset(std::uint32_t chain) const {
    const std::uint32_t oldest = chains_[chain].oldest;
    return oldest == kNone ? std::nullopt : std::optional{slots_[oldest].offset};
  }

  MessageId add(std::uint32_t chain, const Record& record) {
    if (free_.empty()) {
      free_.push_back(static_cast<std::uint32_t>(slots_.size()));
      slots_.emplace_back();
    }
    const std::uint32_t id = free_.front();
    free_.pop_front();
    Entry& entry = slots_[id];
    copy(record, entry);
    entry.deadLettered = false;
    entry.chain = chain;
    entry.newer = kNone;
    entry.older = std::exchange(chains_[chain].newest, id);
    (entry.older == kNone ? chains_[chain].oldest : slots_[entry.older].newer) = id;
    bytes_ += entry.bytes + kBytesPerEntry;
    return id;
  }

  void remove(MessageId id) {
    Entry& entry = at(id);
    Chain& chain = chains_[entry.chain];
    (entry.older == kNone ? chain.oldest : slots_[entry.older].newer) = entry.newer;
    (entry.newer == kNone ? chain.newest : slots_[entry.newer].older) = entry.older;
    bytes_ -= entry.bytes + kBytesPerEntry;
    if (entry.capacity > kMaxSpareBytes) entry = {};
    free_.push_back(static_cast<std::uint32_t>(id));
  }

 private:
  static constexpr std::size_t kBytesPerEntry = 128;
  static constexpr std::uint32_t kHeadroomBytes = 16;
  /// A free slot keeps a buffer up to this size. Otherwise rare long records would in time swell them all.
  static constexpr std::size_t kMaxSpareBytes = 1024;

  struct Chain {
    std::uint32_t oldest = kNone;
    std::uint32_t newest = kNone;
  };

  static void copy(const Record& record, Entry& entry) {
    entry.bytes = static_cast<std::uint32_t>(record.key.size() + record.value.size() + record.headers.size());
    if (entry.bytes >= entry.capacity) {
      entry.capacity = entry.bytes + kHeadroomBytes;
      entry.buffer = std::make_unique_for_overwrite<char[]>(entry.capacity);
    }
    char* next = entry.buffer.get();
    const auto keep = [&next](std::string_view bytes) {
      if (bytes.data() == nullptr) return kNone;
      next += bytes.copy(next, bytes.size());
      return static_cast<std::uint32_t>(bytes.size());
    };
    entry.keyBytes = keep(record.key);
    entry.valueBytes = keep(record.value);
    entry.headerBytes = keep(record.headers);
    entry.offset = record.offset;
    entry.timestamp = record.timestamp;
  }

  std::vector<Entry> slots_;
  /// Acks mostly come in order, so a queue keeps the slots in the order of memory, which the processor reads ahead in.
  std::deque<std::uint32_t> free_;
  std::vector<Chain> chains_;
  std::size_t bytes_ = 0;
};

}  // namespace bora::internal::kafka
