#include <algorithm>
#include <bit>
#include <memory>
#include <utility>

#include <bora/encoding.hpp>
#include <bora/error.hpp>

namespace bora {
namespace {

/// Each thread keeps its last heap buffer, so that a stream of large tuples does not allocate.
struct SpareBuffer {
  std::unique_ptr<char[]> data;
  std::size_t size = 0;
};
thread_local SpareBuffer spare;
constexpr std::size_t kMaxSpareBytes = std::size_t{256} << 10U;

}  // namespace

template <class Number>
void Encoder::writeTagged(std::uint8_t tag, Number number) {
  static_assert(std::endian::native == std::endian::little);
  std::uint64_t word = 0;
  std::memcpy(&word, &number, sizeof number);
  // One store, so that a fused stage can read it back without waiting for several.
  word = __builtin_bswap64(word << (64 - (8 * sizeof number)));
  char* const out = extend(1 + sizeof number);
  out[0] = static_cast<char>(tag);
  std::memcpy(out + 1, &word, sizeof number);
}

void Encoder::writeUnsigned(std::uint64_t value) {
  if (value < 128) return writeTag(static_cast<std::uint8_t>(value));
  if (value <= UINT8_MAX) return writeTagged(0xcc, static_cast<std::uint8_t>(value));
  if (value <= UINT16_MAX) return writeTagged(0xcd, static_cast<std::uint16_t>(value));
  if (value <= UINT32_MAX) return writeTagged(0xce, static_cast<std::uint32_t>(value));
  writeTagged(0xcf, value);
}

void Encoder::writeWideInt(std::int64_t value) {
  if (value >= 0) return writeUnsigned(static_cast<std::uint64_t>(value));
  if (value >= INT8_MIN) return writeTagged(0xd0, static_cast<std::int8_t>(value));
  if (value >= INT16_MIN) return writeTagged(0xd1, static_cast<std::int16_t>(value));
  if (value >= INT32_MIN) return writeTagged(0xd2, static_cast<std::int32_t>(value));
  writeTagged(0xd3, value);
}

void Encoder::writeDouble(double value) {
  writeTagged(0xcb, value);
}

void Encoder::writeLength(std::uint8_t tag16, std::size_t size) {
  if (size <= UINT16_MAX) return writeTagged(tag16, static_cast<std::uint16_t>(size));
  if (size > UINT32_MAX) throw ValueError{"a value has more than 4,294,967,295 bytes or members"};
  writeTagged(static_cast<std::uint8_t>(tag16 + 1), static_cast<std::uint32_t>(size));
}

void Encoder::writeLongStringHeader(std::size_t size) {
  size <= UINT8_MAX ? writeTagged(0xd9, static_cast<std::uint8_t>(size)) : writeLength(0xda, size);
}

void Encoder::writeBytes(std::span<const std::byte> bytes) {
  const std::size_t size = bytes.size();
  size <= UINT8_MAX ? writeTagged(0xc4, static_cast<std::uint8_t>(size)) : writeLength(0xc5, size);
  writeEncoded({reinterpret_cast<const char*>(bytes.data()), size});
}

// MessagePack's timestamp extension, in the 64-bit form where that can hold the time.
void Encoder::writeTime(Time time) {
  constexpr std::int64_t kNanosPerSecond = 1'000'000'000;
  const std::int64_t count = time.time_since_epoch().count();
  const std::int64_t remainder = count % kNanosPerSecond;
  const std::int64_t seconds = count / kNanosPerSecond - (remainder < 0 ? 1 : 0);
  const auto nanos = static_cast<std::uint32_t>(remainder < 0 ? remainder + kNanosPerSecond : remainder);
  if (seconds >= 0) {
    writeTag(0xd7);
    writeTagged(0xff, std::uint64_t{nanos} << 34U | static_cast<std::uint64_t>(seconds));
  } else {
    writeTagged(0xc7, std::uint8_t{12});
    writeTagged(0xff, nanos);
    const auto bytes = std::bit_cast<std::array<char, sizeof seconds>>(seconds);
    std::reverse_copy(bytes.begin(), bytes.end(), extend(bytes.size()));
  }
}

void Encoder::beginList(std::size_t size) {
  size < 16 ? writeTag(static_cast<std::uint8_t>(0x90 | size)) : writeLength(0xdc, size);
}

void Encoder::beginMap(std::size_t size) {
  size < 16 ? writeTag(static_cast<std::uint8_t>(0x80 | size)) : writeLength(0xde, size);
}

void Encoder::grow(std::size_t extra) {
  const std::size_t used = bytes().size();
  SpareBuffer buffer = std::exchange(spare, {});
  if (buffer.size < used + extra) {
    buffer.size = 2 * used + extra;
    buffer.data = std::make_unique_for_overwrite<char[]>(buffer.size);
  }
  std::memcpy(buffer.data.get(), begin_, used);
  if (begin_ != inline_.data()) releaseHeap();
  begin_ = buffer.data.release();
  next_ = begin_ + used;
  end_ = begin_ + buffer.size;
}

void Encoder::releaseHeap() noexcept {
  SpareBuffer buffer{std::unique_ptr<char[]>{begin_}, static_cast<std::size_t>(end_ - begin_)};
  if (buffer.size <= kMaxSpareBytes) spare = std::move(buffer);
}

}  // namespace bora
