// The keys and values of a `Store`, which are also those in checkpoints. docs/formats.md describes them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <bora/encoding.hpp>

namespace bora::internal {

/// For a key, and for the name of a map's entry. As large as a tuple is by default, so any field can be a key.
inline constexpr std::size_t kMaxKeyBytes = std::size_t{16} << 20U;
/// For one encoded object, item or entry.
inline constexpr std::size_t kMaxValueBytes = 1'000'000'000;
/// Throws `ValueError` if `size` is over `limit`. `what` is "a key", say.
void checkSize(std::string_view what, std::size_t size, std::size_t limit, std::string_view stateTitle);

using KeyGroup = std::uint16_t;

/// Nanoseconds since 1970.
using Instant = std::int64_t;
inline constexpr Instant kNoExpiry = INT64_MAX;

enum class StateKind : char { Value = 'v', List = 'l', Map = 'm', Timers = 't', Task = 'T', Broadcast = 'B' };

/// As in `StateDescription::kind`.
std::string_view nameOf(StateKind kind);
/// Nothing for "task", "broadcast" and what is unknown.
std::optional<StateKind> keyedKindNamed(std::string_view name);

std::uint32_t tagOf(std::string_view stateName);
/// What all store keys of one state start with.
std::string prefixOf(StateKind kind, std::string_view stateName);
inline constexpr std::size_t kPrefixBytes = 5;
/// The lowest key above all that start with `prefix`, which must have a byte other than 0xff.
std::string endOf(std::string_view prefix);

std::string bigEndian(std::uint64_t number);
std::uint64_t fromBigEndian(std::string_view bytes);

/// The front of a key's place in the store as a number, so that sorting seldom has to touch the keys. Those of equal
/// rank go by their sizes, and then by their bytes.
std::uint64_t rankOf(KeyGroup group, std::string_view key);
inline constexpr unsigned kGroupShiftInRank = 52;

/// Lengths sort as their numbers do: one byte below 255, or else 255 and four bytes.
inline constexpr std::size_t kMaxLengthBytes = 5;
inline char* writeLength(char* out, std::size_t length) {
  if (length < 255) [[likely]] {
    *out++ = static_cast<char>(length);
    return out;
  }
  *out++ = '\xff';
  for (int shift = 24; shift >= 0; shift -= 8) *out++ = static_cast<char>(length >> shift);
  return out;
}
/// Takes a length off the front of `bytes`. Nothing if it is cut off.
std::optional<std::size_t> takeLength(std::string_view& bytes);

/// Builds one state's store keys in a buffer of its own. A result lasts until the next call.
class KeyBuilder {
 public:
  explicit KeyBuilder(std::string prefix) : buffer_(std::move(prefix)) {}

  std::string_view entry(KeyGroup group, std::string_view key, std::string_view suffix = {});
  std::string_view timer(Time time, KeyGroup group, std::string_view key);

 private:
  std::string_view build(std::string_view lead, KeyGroup group, std::string_view key, std::string_view suffix);

  std::string buffer_;
};

struct StoreKey {
  /// Throws `StateError` if the bytes are no store key.
  static StoreKey parse(std::string_view bytes);

  std::string_view prefix;
  /// For a timer.
  Time time{};
  KeyGroup group = 0;
  std::string_view key{};
  std::string_view suffix{};
};

struct StoreValue {
  /// Throws `StateError` if the bytes are no store value.
  static StoreValue parse(std::string_view bytes);
  /// For a thread that must not throw. What is no store value never expires.
  static Instant expiryOf(std::string_view bytes) noexcept;
  /// To be followed by the payload.
  static void begin(Encoder& out, Instant expiry);

  Instant expiry = kNoExpiry;
  std::string_view payload;
};

}  // namespace bora::internal
