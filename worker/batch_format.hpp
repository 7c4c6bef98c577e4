// The bytes of a batch, which are the same in a queue and on the wire. Numbers are little-endian.
// A batch is a run of records, each known by its first byte:
//
//   0x00-0xfc  a tuple of that many bytes: its values as MessagePack, one after the other
//   0xfd       a tuple whose size follows as a u32
//   0xfe       a u64 root, which replaces the single root of the envelope
//   0xff       an envelope: u8 flags, u16 source task, u16 stream, u16 target task; then, as the
//              flags say, a u64 root, or a u32 count and that many; i64 time; f64 weight; u64 unit;
//              a stratum's u64 id, u32 size and u32 design
//
// An envelope holds for the tuples after it. Edge ids are not sent: both ends draw them from an
// `EdgeSequence`, one for each tuple that has roots.
#pragma once

#include <bit>

#include <bora/key_print.hpp>

#include "acker/ledger.hpp"
#include "worker/message.hpp"

namespace bora::internal {

static_assert(std::endian::native == std::endian::little);

using detail::Heritage;

struct EdgeSequence {
  std::uint64_t state = 0;
  std::uint64_t next() {
    state += 0xa0761d6478bd642fU;
    return detail::foldedProduct(state, state ^ 0xe7037ed1a0b428dbU);
  }
};

namespace batch {

inline constexpr std::uint8_t kLongTuple = 0xfd;
inline constexpr std::uint8_t kRoot = 0xfe;
inline constexpr std::uint8_t kEnvelope = 0xff;

// Beside the `Heritage` flags.
inline constexpr std::uint8_t kOneRoot = 0x40;
inline constexpr std::uint8_t kManyRoots = 0x80;

/// How far ahead of the writer and of the reader a batch is fetched: it was last in another core's cache, or in none.
inline constexpr std::size_t kPrefetchBytes = 256;

/// An envelope's first eight bytes, without the flags.
constexpr std::uint64_t address(TaskId source, std::size_t stream, TaskId target) {
  return kEnvelope | static_cast<std::uint64_t>(source) << 16U | stream << 32U |
         static_cast<std::uint64_t>(target) << 48U;
}

}  // namespace batch

/// A tuple on its way out.
struct Outgoing {
  std::span<const RootId> roots;
  const Heritage* heritage;
  std::string_view payload;

  /// The largest envelope, a root record that is written before it is known to be needed, and a long tuple's size.
  [[nodiscard]] std::size_t mostBytes() const { return 52 + 9 + 5 + roots.size_bytes() + payload.size(); }
};

/// Fills one batch after another.
class BatchWriter {
 public:
  explicit BatchWriter(std::uint64_t edgeSeed) : edges_{edgeSeed}, firstEdge_(edgeSeed) {}

  [[nodiscard]] Buffer& buffer() { return buffer_; }
  [[nodiscard]] std::uint32_t tuples() const { return tuples_; }

  /// Needs room for `tuple.mostBytes()`. Returns the tuple's edge id, or 0 if it has no roots.
  [[gnu::always_inline]] std::uint64_t append(std::uint64_t address, const Outgoing& tuple) {
    if (!hasEnvelopeFor(address, tuple)) appendEnvelope(headOf(address, tuple), tuple);
    return appendAlike(tuple);
  }
  [[nodiscard, gnu::always_inline]] bool hasEnvelopeFor(std::uint64_t address, const Outgoing& tuple) const {
    return headOf(address, tuple) == head_ && tuple.roots.size() <= 1 &&
           (tuple.heritage->flags == 0 || *tuple.heritage == heritage_);
  }
  /// The rest of `append`, once the tuple's envelope is in force.
  [[gnu::always_inline]] std::uint64_t appendAlike(const Outgoing& tuple) {
    // A local cursor, since the compiler must assume that any byte written changes the buffer's own.
    char* out = buffer_.next();
    prefetchToWrite(out + batch::kPrefetchBytes);
    if (tuple.roots.size() == 1) {
      // Whether the root is new depends on the key's hash, so a branch would often be mispredicted.
      const RootId root = tuple.roots[0];
      put(put(out, batch::kRoot), root);
      out += static_cast<std::size_t>(std::exchange(root_, root) != root) * (1 + sizeof root);
    }
    const std::size_t size = tuple.payload.size();
    out = size < batch::kLongTuple ? put(out, static_cast<std::uint8_t>(size))
                                   : put(put(out, batch::kLongTuple), static_cast<std::uint32_t>(size));
    buffer_.advanceTo(out + size);
    copy(out, tuple.payload);
    if (size > batch::kPrefetchBytes) prefetchRoom(size);
    ++tuples_;
    return tuple.roots.empty() ? 0 : edges_.next();
  }

  /// Hands over what was written, and starts afresh.
  Message seal(ExecutorId from, ExecutorId to);

 private:
  static std::uint64_t headOf(std::uint64_t address, const Outgoing& tuple) {
    return address | std::uint64_t{tuple.heritage->flags} << 8U |
           (tuple.roots.size() == 1 ? batch::kOneRoot << 8U : 0U);
  }
  /// A plain prefetch would leave the line shared with the core that read it last.
  [[gnu::always_inline]] static void prefetchToWrite(const char* address) {
#ifdef __x86_64__
    asm volatile("prefetchw (%0)" ::"r"(address));  // where it is not known, it does nothing
#else
    __builtin_prefetch(address, 1);
#endif
  }
  template <class Plain>
  static char* put(char* out, Plain value) {
    std::memcpy(out, &value, sizeof value);
    return out + sizeof value;
  }
  /// A short tuple is two words that may overlap. The sizes are told apart as the key's hash has just done it, which
  /// makes these branches easy to predict.
  [[gnu::always_inline]] static void copy(char* out, std::string_view bytes) {
    const std::size_t size = bytes.size();
    const auto copyEnds = [&](std::size_t width) {
      std::memcpy(out, bytes.data(), width);
      std::memcpy(out + size - width, bytes.data() + size - width, width);
    };
    if (size > 16) {
      std::memcpy(out, bytes.data(), size);
    } else if (size > 8) {
      copyEnds(8);
    } else if (size >= 4) {
      copyEnds(4);
    } else if (size > 0) {
      copyEnds(1);
      out[size / 2] = bytes[size / 2];
    }
  }
  /// For the next tuple, which is likely to be as long as the last.
  void prefetchRoom(std::size_t bytes) const;
  void appendEnvelope(std::uint64_t head, Outgoing tuple);

  Buffer buffer_;
  std::uint32_t tuples_ = 0;
  EdgeSequence edges_;
  std::uint64_t firstEdge_;
  // The envelope in force.
  std::uint64_t head_ = 0;
  RootId root_ = 0;
  Heritage heritage_;
};

/// Thrown for bytes that no `BatchWriter` of this topology wrote.
class MalformedMessage : public Error {
 public:
  using Error::Error;
};

/// Steps a view through a batch, which must outlive it. Checks every length and id.
class BatchReader {
 public:
  BatchReader(const Message& batch, const Topology& topology);
  BatchReader(const BatchReader&) = delete;
  BatchReader& operator=(const BatchReader&) = delete;
  ~BatchReader() = default;

  [[nodiscard]] bool atEnd() const { return next_ == end_; }

  /// Requires `!atEnd()`. The view lasts until the next step.
  const Tuple& next() {
    std::size_t size = take<std::uint8_t>();
    if (size == batch::kRoot && envelope_.roots.size() == 1) {
      roots_[0] = take<RootId>();
      size = take<std::uint8_t>();
    }
    if (size >= batch::kLongTuple || envelope_.schema == nullptr) size = readRareRecords(size);
    show(takeBytes(size));
    return tuple_;
  }

  /// After a `next`: steps the same view on, if a short tuple in the same envelope follows, whatever its root.
  /// It leaves all else to `next`, and so never throws.
  [[gnu::always_inline]] bool nextAlike() {
    constexpr std::ptrdiff_t kRootRecord = 1 + sizeof(RootId);
    const char* at = next_;
    if (end_ - at <= kRootRecord) return false;
    std::size_t size = static_cast<std::uint8_t>(*at);
    if (size >= batch::kLongTuple) {
      if (size != batch::kRoot || envelope_.roots.size() != 1) return false;
      std::memcpy(roots_.data(), at + 1, sizeof(RootId));
      at += kRootRecord;
      size = static_cast<std::uint8_t>(*at);
      if (size >= batch::kLongTuple) return false;
    }
    if (size >= static_cast<std::size_t>(end_ - at)) return false;
    next_ = at + 1 + size;
    show({at + 1, size});
    return true;
  }

  [[nodiscard]] const Tuple& tuple() const { return tuple_; }
  /// The receiver of the last tuple.
  [[nodiscard]] TaskId target() const { return target_; }
  [[nodiscard]] std::uint32_t tuplesRead() const { return tuplesRead_; }

 private:
  [[gnu::always_inline]] void show(std::string_view payload) {
    __builtin_prefetch(payload.data() + batch::kPrefetchBytes);
    detail::TupleAccess::view(tuple_, envelope_, payload, envelope_.roots.empty() ? 0 : edges_.next());
    ++tuplesRead_;
  }
  [[nodiscard]] std::size_t bytesLeft() const { return static_cast<std::size_t>(end_ - next_); }
  std::string_view takeBytes(std::size_t size) {
    if (size > bytesLeft()) [[unlikely]]
      reject("is cut off");
    return {std::exchange(next_, next_ + size), size};
  }
  template <class Plain>
  Plain take() {
    Plain value;
    const std::string_view bytes = takeBytes(sizeof value);
    std::memcpy(&value, bytes.data(), bytes.size());
    return value;
  }
  /// Reads from the record that starts with `tag` up to a tuple's values, and returns their size.
  std::size_t readRareRecords(std::size_t tag);
  void readEnvelope();
  [[noreturn]] static void reject(std::string_view problem);

  const Topology& topology_;
  ExecutorId receiver_;
  const char* next_;
  const char* end_;
  EdgeSequence edges_;
  std::vector<RootId> roots_;
  detail::Envelope envelope_;
  TaskId target_ = 0;
  std::uint32_t tuplesRead_ = 0;
  Tuple tuple_;
};

}  // namespace bora::internal
