// Reads and writes the MessagePack form of values. Only authors of a `Codec` need this header.
// Equal values get equal bytes, which is what fields grouping hashes. Doubles count by their bits.
// An `Encoder` or a `Decoder` is for one thread at a time.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace bora {

enum class ValueType : std::uint8_t { Null, Bool, Int, Double, String, Bytes, Time, List, Map };

using Time = std::chrono::sys_time<std::chrono::nanoseconds>;
using Bytes = std::vector<std::byte>;

/// How deep lists and maps may nest in a value that is read as a `Value` or printed.
inline constexpr int kMaxValueDepth = 64;

/// Appends values to a buffer of its own. Meant for the stack: small tuples never allocate.
class Encoder {
 public:
  Encoder() {}  // NOLINT: `= default` would let `Encoder{}` clear the whole buffer
  Encoder(const Encoder&) = delete;
  Encoder& operator=(const Encoder&) = delete;
  ~Encoder() {
    if (begin_ != inline_.data()) [[unlikely]]
      releaseHeap();
  }

  void writeNull() { writeTag(0xc0); }
  void writeBool(bool value) { writeTag(value ? 0xc3 : 0xc2); }
  void writeInt(std::int64_t value) {
    if (value >= -32 && value < 128) return writeTag(static_cast<std::uint8_t>(value));
    writeWideInt(value);
  }
  void writeUnsigned(std::uint64_t value);
  void writeDouble(double value);
  void writeString(std::string_view text) {
    if (text.size() < 32) {
      writeTag(static_cast<std::uint8_t>(0xa0 | text.size()));
    } else {
      writeLongStringHeader(text.size());
    }
    writeEncoded(text);
  }
  void writeBytes(std::span<const std::byte> bytes);
  void writeTime(Time time);
  /// To be followed by `size` values.
  void beginList(std::size_t size);
  /// To be followed by `size` pairs of key and value.
  void beginMap(std::size_t size);
  /// Appends bytes that are MessagePack already.
  void writeEncoded(std::string_view bytes) {
    if (!bytes.empty()) std::memcpy(extend(bytes.size()), bytes.data(), bytes.size());
  }

  [[nodiscard]] std::string_view bytes() const { return {begin_, next_}; }

 private:
  char* extend(std::size_t size) {
    if (size > static_cast<std::size_t>(end_ - next_)) [[unlikely]]
      grow(size);
    char* const start = next_;
    next_ += size;
    return start;
  }
  void writeTag(std::uint8_t tag) { *extend(1) = static_cast<char>(tag); }
  template <class Number>
  void writeTagged(std::uint8_t tag, Number number);
  void writeWideInt(std::int64_t value);
  void writeLongStringHeader(std::size_t size);
  void writeLength(std::uint8_t tag16, std::size_t size);
  void grow(std::size_t extra);
  void releaseHeap() noexcept;

  std::array<char, 2048> inline_;
  char* begin_ = inline_.data();
  char* next_ = begin_;
  char* end_ = begin_ + inline_.size();
};

/// Reads values from bytes that it does not own. A wrong type or cut-off input throws `ValueError`.
class Decoder {
 public:
  /// `field`, if given, is named in errors.
  explicit Decoder(std::string_view bytes, const std::string* field = nullptr)
      : next_(bytes.data()), end_(bytes.data() + bytes.size()), field_(field) {}

  [[nodiscard]] bool atEnd() const { return next_ == end_; }
  [[nodiscard]] ValueType nextType() const;

  /// Consumes the next value only if it is null.
  bool readNull();
  bool readBool();
  std::int64_t readInt(std::int64_t min = INT64_MIN, std::int64_t max = INT64_MAX) {
    if (next_ != end_) {
      const std::int64_t small = static_cast<std::int8_t>(*next_);  // NOLINT(bugprone-signed-char-misuse)
      if (small >= -32 && small >= min && small <= max) {
        ++next_;
        return small;
      }
    }
    return readWideInt(min, max);
  }
  std::uint64_t readUnsigned(std::uint64_t max = UINT64_MAX);
  /// Whether the next value is an integer that only `readUnsigned` can hold.
  [[nodiscard]] bool nextExceedsInt64() const;
  /// Takes integers too.
  double readDouble();
  std::string_view readString() {
    if (next_ != end_) {
      const std::size_t size = static_cast<std::uint8_t>(*next_) ^ 0xa0U;
      if (size < 32 && size < static_cast<std::size_t>(end_ - next_)) {
        const std::string_view text{next_ + 1, size};
        next_ += size + 1;
        return text;
      }
    }
    return readLongString();
  }
  std::span<const std::byte> readBytes();
  Time readTime();
  std::size_t readListSize();
  std::size_t readMapSize();
  /// Passes over `count` whole values and returns their bytes.
  std::string_view readEncoded(std::size_t count = 1);

  /// Throws a `ValueError` that reads "field 'name' " and then `problem`.
  [[noreturn]] void reject(std::string_view problem) const;

 private:
  struct Header;
  [[nodiscard]] Header peek() const;
  Header expect(ValueType type);
  std::string_view take(std::size_t size);
  std::string_view readLongString();
  std::int64_t readWideInt(std::int64_t min, std::int64_t max);

  const char* next_;
  const char* end_;
  const std::string* field_;
};

/// A view of one value in its encoded form: the cheap way to copy a field or use it as a key.
struct Encoded {
  std::string_view bytes;

  [[nodiscard]] ValueType type() const { return Decoder{bytes}.nextType(); }
  /// Always valid JSON: bad UTF-8 becomes U+FFFD, bytes base64, times ISO 8601, and NaN null.
  void appendJson(std::string& out) const;

  friend bool operator==(const Encoded&, const Encoded&) = default;
};

}  // namespace bora
