#include <bit>

#include <fmt/core.h>

#include <bora/encoding.hpp>
#include <bora/error.hpp>

#include "topology-api/text.hpp"

namespace bora {
namespace {

constexpr std::string_view kCutOff = "is cut off";

std::uint64_t bigEndian(std::string_view bytes) {
  std::uint64_t number = 0;
  for (const char byte : bytes) number = number << 8U | static_cast<std::uint8_t>(byte);
  return number;
}

template <class Number>
Number bigEndianAt(const char* bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof(Number));
  word = __builtin_bswap64(word) >> (64 - (8 * sizeof(Number)));
  Number number;
  std::memcpy(&number, &word, sizeof number);
  return number;
}

/// Takes a `Number` that follows `tag`, if that is what comes next. The commonest values need no `Header` this way.
template <class Number, class Result>
bool takeTagged(const char*& next, const char* end, std::uint8_t tag, Result& result) {
  if (static_cast<std::size_t>(end - next) <= sizeof(Number) || static_cast<std::uint8_t>(*next) != tag) return false;
  result = bigEndianAt<Number>(next + 1);  // NOLINT(bugprone-signed-char-misuse)
  next += 1 + sizeof(Number);
  return true;
}

bool takeUnsigned(const char*& next, const char* end, std::uint64_t& result) {
  if (next != end && static_cast<std::uint8_t>(*next) < 0x80) {
    result = static_cast<std::uint8_t>(*next++);
    return true;
  }
  return takeTagged<std::uint16_t>(next, end, 0xcd, result) || takeTagged<std::uint8_t>(next, end, 0xcc, result) ||
         takeTagged<std::uint32_t>(next, end, 0xce, result) || takeTagged<std::uint64_t>(next, end, 0xcf, result);
}

/// What the first byte of a value says about it.
struct Tag {
  /// Of the whole value, and 0 where the tag does not settle that.
  std::uint8_t size = 0;
  /// Only with a size. An extension counts as bytes until its own type has been read.
  ValueType type = ValueType::Null;
};

constexpr std::array<Tag, 256> kTags = [] {
  using enum ValueType;
  std::array<Tag, 256> tags{};
  const auto set = [&](unsigned tag, unsigned size, ValueType type) {
    tags.at(tag) = {static_cast<std::uint8_t>(size), type};
  };
  for (unsigned tag = 0; tag <= 0xff; ++tag) {
    if (tag <= 0x7f || tag >= 0xe0) set(tag, 1, Int);
  }
  for (unsigned length = 0; length < 32; ++length) set(0xa0 + length, 1 + length, String);
  for (unsigned step = 0; step < 4; ++step) {
    for (const unsigned first : {0xccU, 0xd0U}) set(first + step, 1 + (1U << step), Int);
    set(0xd4 + step, 2 + (1U << step), Bytes);
  }
  set(0xc0, 1, Null);
  for (const unsigned tag : {0xc2U, 0xc3U}) set(tag, 1, Bool);
  set(0xca, 5, Double);
  set(0xcb, 9, Double);
  return tags;
}();

/// The next value's tag, if the value is all there and holds no others. Its size is 0 where that takes a `Header`.
Tag plainTagAt(const char* next, const char* end) {
  if (next == end) return {};
  const Tag tag = kTags[static_cast<std::uint8_t>(*next)];
  return tag.size <= end - next ? tag : Tag{};
}

/// The length of a string that has one byte for it, if that comes next and is all there. Otherwise 0.
std::size_t mediumStringAt(const char* next, const char* end) {
  if (end - next < 2 || *next != '\xd9') return 0;
  const auto length = static_cast<std::uint8_t>(next[1]);
  return length <= end - next - 2 ? length : 0;
}

std::uint64_t signExtended(std::uint64_t number, std::size_t bytes) {
  const std::size_t unused = 64 - 8 * bytes;
  return static_cast<std::uint64_t>(static_cast<std::int64_t>(number << unused) >> unused);
}

std::string_view nameOf(ValueType type) {
  static constexpr std::array<std::string_view, 9> kNames{"null",  "a bool", "an integer", "a double", "a string",
                                                          "bytes", "a time", "a list",     "a map"};
  return kNames.at(static_cast<std::size_t>(type));
}

}  // namespace

/// The start of a value, up to its contents or members.
struct Decoder::Header {
  ValueType type;
  std::size_t size;
  /// The value itself for a bool or a number, and otherwise how many bytes or members follow.
  std::uint64_t number;
  bool negative = false;
};

Decoder::Header Decoder::peek() const {
  using enum ValueType;
  const std::string_view rest{next_, end_};
  if (rest.empty()) reject(kCutOff);
  const auto tag = static_cast<std::uint8_t>(rest.front());

  const auto sized = [&](ValueType type, std::size_t bytes) {
    if (rest.size() <= bytes) reject(kCutOff);
    return Header{type, 1 + bytes, bigEndian(rest.substr(1, bytes))};
  };
  // An extension's type follows its length. Those other than the timestamp read as bytes.
  const auto extension = [&](Header header) {
    if (rest.size() <= header.size) reject(kCutOff);
    return Header{rest[header.size] == '\xff' ? Time : Bytes, header.size + 1, header.number};
  };
  const auto width = [tag](unsigned firstTag, std::size_t firstWidth) { return firstWidth << (tag - firstTag); };

  if (tag <= 0x7f) return {Int, 1, tag};
  if (tag <= 0x8f) return {Map, 1, tag & 0x0fU};
  if (tag <= 0x9f) return {List, 1, tag & 0x0fU};
  if (tag <= 0xbf) return {String, 1, tag & 0x1fU};
  if (tag >= 0xe0) return {Int, 1, signExtended(tag, 1), true};
  if (tag >= 0xde) return sized(Map, width(0xde, 2));
  if (tag >= 0xdc) return sized(List, width(0xdc, 2));
  if (tag >= 0xd9) return sized(String, width(0xd9, 1));
  if (tag >= 0xd4) return extension({Bytes, 1, width(0xd4, 1)});
  if (tag >= 0xd0) {
    const Header header = sized(Int, width(0xd0, 1));
    const std::uint64_t number = signExtended(header.number, header.size - 1);
    return {Int, header.size, number, static_cast<std::int64_t>(number) < 0};
  }
  if (tag >= 0xcc) return sized(Int, width(0xcc, 1));
  if (tag >= 0xca) return sized(Double, width(0xca, 4));
  if (tag >= 0xc7) return extension(sized(Bytes, width(0xc7, 1)));
  if (tag >= 0xc4) return sized(Bytes, width(0xc4, 1));
  if (tag >= 0xc2) return {Bool, 1, tag & 1U};
  if (tag == 0xc0) return {Null, 1, 0};
  reject("is not MessagePack");
}

Decoder::Header Decoder::expect(ValueType type) {
  const Header header = peek();
  if (header.type != type) reject(fmt::format("holds {}, not {}", nameOf(header.type), nameOf(type)));
  next_ += header.size;
  return header;
}

std::string_view Decoder::take(std::size_t size) {
  if (size > static_cast<std::size_t>(end_ - next_)) reject(kCutOff);
  next_ += size;
  return {next_ - size, size};
}

void Decoder::reject(std::string_view problem) const {
  throw ValueError{field_ != nullptr ? fmt::format("field {} {}", internal::quoted(*field_), problem)
                                     : fmt::format("the value {}", problem)};
}

ValueType Decoder::nextType() const {
  const Tag tag = plainTagAt(next_, end_);
  if (tag.size != 0 && tag.type != ValueType::Bytes) return tag.type;
  return mediumStringAt(next_, end_) != 0 ? ValueType::String : peek().type;
}

bool Decoder::readNull() {
  if (next_ == end_) reject(kCutOff);
  if (*next_ != '\xc0') return false;
  ++next_;
  return true;
}

bool Decoder::readBool() {
  return expect(ValueType::Bool).number != 0;
}

bool Decoder::nextExceedsInt64() const {
  if (plainTagAt(next_, end_).size != 0) return *next_ == '\xcf' && static_cast<std::uint8_t>(next_[1]) >= 0x80;
  const Header header = peek();
  return header.type == ValueType::Int && !header.negative && header.number > INT64_MAX;
}

std::int64_t Decoder::readWideInt(std::int64_t min, std::int64_t max) {
  const char* next = next_;
  std::int64_t common = 0;
  const bool isCommon =
      takeTagged<std::uint16_t>(next, end_, 0xcd, common) || takeTagged<std::uint8_t>(next, end_, 0xcc, common) ||
      takeTagged<std::uint32_t>(next, end_, 0xce, common) || takeTagged<std::int8_t>(next, end_, 0xd0, common) ||
      (takeTagged<std::int64_t>(next, end_, 0xcf, common) && common >= 0);
  if (isCommon && common >= min && common <= max) {
    next_ = next;
    return common;
  }
  const Header header = expect(ValueType::Int);
  const auto value = static_cast<std::int64_t>(header.number);
  if (!header.negative && header.number > static_cast<std::uint64_t>(max)) {
    reject(fmt::format("holds {}, and the type asked for ends at {}", header.number, max));
  }
  if (value < min) reject(fmt::format("holds {}, and the type asked for starts at {}", value, min));
  return value;
}

std::uint64_t Decoder::readUnsigned(std::uint64_t max) {
  const char* next = next_;
  std::uint64_t common = 0;
  if (takeUnsigned(next, end_, common) && common <= max) {
    next_ = next;
    return common;
  }
  const Header header = expect(ValueType::Int);
  if (header.negative) {
    reject(fmt::format("holds {}, and the type asked for is unsigned", static_cast<std::int64_t>(header.number)));
  }
  if (header.number > max) reject(fmt::format("holds {}, and the type asked for ends at {}", header.number, max));
  return header.number;
}

double Decoder::readDouble() {
  if (double value = 0; takeTagged<double>(next_, end_, 0xcb, value)) return value;
  if (nextType() == ValueType::Int) {
    return nextExceedsInt64() ? static_cast<double>(readUnsigned()) : static_cast<double>(readInt());
  }
  const Header header = expect(ValueType::Double);
  if (header.size == 1 + sizeof(float)) return std::bit_cast<float>(static_cast<std::uint32_t>(header.number));
  return std::bit_cast<double>(header.number);
}

std::string_view Decoder::readLongString() {
  if (const std::size_t length = mediumStringAt(next_, end_); length != 0) return take(2 + length).substr(2);
  if (std::size_t length = 0; takeTagged<std::uint16_t>(next_, end_, 0xda, length)) return take(length);
  return take(expect(ValueType::String).number);
}

std::span<const std::byte> Decoder::readBytes() {
  return std::as_bytes(std::span{take(expect(ValueType::Bytes).number)});
}

Time Decoder::readTime() {
  // The 64-bit form, before the year 2242.
  if (end_ - next_ >= 10 && next_[0] == '\xd7' && next_[1] == '\xff' && (next_[5] & 2) == 0) {
    const auto word = bigEndianAt<std::uint64_t>(next_ + 2);
    next_ += 10;
    return Time{std::chrono::seconds{word & ((std::uint64_t{1} << 34U) - 1)}} + Time::duration{word >> 34U};
  }
  const std::string_view bytes = take(expect(ValueType::Time).number);
  std::uint64_t seconds = 0;
  std::uint64_t nanos = 0;
  if (bytes.size() == 4 || bytes.size() == 8) {
    seconds = bigEndian(bytes) & ((std::uint64_t{1} << 34U) - 1);
    nanos = bigEndian(bytes) >> 34U;
  } else if (bytes.size() == 12) {
    nanos = bigEndian(bytes.substr(0, 4));
    seconds = bigEndian(bytes.substr(4));
  } else {
    reject("holds a malformed time");
  }
  __extension__ const auto count = static_cast<__int128>(static_cast<std::int64_t>(seconds)) * 1'000'000'000 + nanos;
  if (count < INT64_MIN || count > INT64_MAX) reject("holds a time outside the years 1678 to 2261");
  return Time{Time::duration{static_cast<std::int64_t>(count)}};
}

std::size_t Decoder::readListSize() {
  return expect(ValueType::List).number;
}

std::size_t Decoder::readMapSize() {
  return expect(ValueType::Map).number;
}

std::string_view Decoder::readEncoded(std::size_t count) {
  const char* const start = next_;
  for (; count > 0; --count) {
    if (const std::size_t size = plainTagAt(next_, end_).size; size != 0) {
      next_ += size;
      continue;
    }
    if (const std::size_t length = mediumStringAt(next_, end_); length != 0) {
      next_ += 2 + length;
      continue;
    }
    const Header header = peek();
    next_ += header.size;
    switch (header.type) {
      case ValueType::List:
        count += header.number;
        break;
      case ValueType::Map:
        count += 2 * header.number;
        break;
      case ValueType::String:
      case ValueType::Bytes:
      case ValueType::Time:
        take(header.number);
        break;
      default:
        break;
    }
  }
  return {start, next_};
}

}  // namespace bora
