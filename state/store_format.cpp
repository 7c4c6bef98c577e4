#include "state/store_format.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <bora/error.hpp>

#include "topology-api/key_groups.hpp"

namespace bora::internal {
namespace {

constexpr char kLasting = 0;
constexpr char kExpiring = 1;
/// Flipped in a timer's time, so that times before 1970 sort first.
constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63U;

[[noreturn]] void rejectKey() {
  throw StateError{"the stored state has a malformed key"};
}

std::string_view take(std::string_view& bytes, std::size_t size) {
  if (size > bytes.size()) rejectKey();
  const std::string_view front = bytes.substr(0, size);
  bytes.remove_prefix(size);
  return front;
}

}  // namespace

void checkSize(std::string_view what, std::size_t size, std::size_t limit, std::string_view stateTitle) {
  if (size <= limit) return;
  throw ValueError{fmt::format("{} of {} has {} bytes, and the limit is {}", what, stateTitle, size, limit)};
}

std::string_view nameOf(StateKind kind) {
  switch (kind) {
    case StateKind::Value:
      return "value";
    case StateKind::List:
      return "list";
    case StateKind::Map:
      return "map";
    case StateKind::Timers:
      return "timers";
    case StateKind::Task:
      return "task";
    case StateKind::Broadcast:
      break;
  }
  return "broadcast";
}

std::optional<StateKind> keyedKindNamed(std::string_view name) {
  for (const StateKind kind : {StateKind::Value, StateKind::List, StateKind::Map, StateKind::Timers}) {
    if (nameOf(kind) == name) return kind;
  }
  return std::nullopt;
}

std::uint32_t tagOf(std::string_view stateName) {
  return static_cast<std::uint32_t>(hashOfKey(stateName));
}

std::string prefixOf(StateKind kind, std::string_view stateName) {
  return static_cast<char>(kind) + bigEndian(tagOf(stateName)).substr(4);
}

std::string endOf(std::string_view prefix) {
  std::string end{prefix.substr(0, prefix.find_last_not_of('\xff') + 1)};
  end.back() = static_cast<char>(static_cast<std::uint8_t>(end.back()) + 1);
  return end;
}

std::string bigEndian(std::uint64_t number) {
  std::string bytes(8, '\0');
  for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<char>(number >> (56 - 8 * i));
  return bytes;
}

std::uint64_t fromBigEndian(std::string_view bytes) {
  std::uint64_t number = 0;
  for (const char byte : bytes) number = number << 8U | static_cast<std::uint8_t>(byte);
  return number;
}

std::optional<std::size_t> takeLength(std::string_view& bytes) {
  if (bytes.empty()) return std::nullopt;
  if (bytes.front() != '\xff') return fromBigEndian(take(bytes, 1));
  if (bytes.size() < kMaxLengthBytes) return std::nullopt;
  return fromBigEndian(take(bytes, kMaxLengthBytes).substr(1));
}

std::uint64_t rankOf(KeyGroup group, std::string_view key) {
  constexpr std::uint64_t kLongKey = 0xfff;
  const std::uint64_t length = std::min<std::uint64_t>(key.size(), kLongKey);
  const std::uint64_t front = length == kLongKey ? 0 : fromBigEndian(key.substr(0, 5));
  return std::uint64_t{group} << kGroupShiftInRank | length << 40U | front;
}

std::string_view KeyBuilder::entry(KeyGroup group, std::string_view key, std::string_view suffix) {
  return build({}, group, key, suffix);
}

std::string_view KeyBuilder::timer(Time time, KeyGroup group, std::string_view key) {
  return build(bigEndian(static_cast<std::uint64_t>(time.time_since_epoch().count()) ^ kSignBit), group, key, {});
}

std::string_view KeyBuilder::build(std::string_view lead, KeyGroup group, std::string_view key,
                                   std::string_view suffix) {
  const std::size_t most = kPrefixBytes + lead.size() + sizeof group + kMaxLengthBytes + key.size() + suffix.size();
  if (buffer_.size() < most) buffer_.resize(most);
  char* out = std::ranges::copy(lead, buffer_.data() + kPrefixBytes).out;
  *out++ = static_cast<char>(group >> 8U);
  *out++ = static_cast<char>(group);
  out = std::copy(key.begin(), key.end(), writeLength(out, key.size()));
  return {buffer_.data(), std::copy(suffix.begin(), suffix.end(), out)};
}

StoreKey StoreKey::parse(std::string_view bytes) {
  StoreKey parsed{.prefix = take(bytes, kPrefixBytes)};
  const auto kind = static_cast<StateKind>(parsed.prefix.front());
  if (kind == StateKind::Timers) {
    parsed.time = Time{Time::duration{static_cast<Instant>(fromBigEndian(take(bytes, 8)) ^ kSignBit)}};
  }
  parsed.group = static_cast<KeyGroup>(fromBigEndian(take(bytes, sizeof(KeyGroup))));
  const auto length = takeLength(bytes);
  if (!length || *length > kMaxKeyBytes || parsed.group >= kKeyGroups) rejectKey();
  parsed.key = take(bytes, *length);
  parsed.suffix = bytes;
  if (kind != StateKind::Map && bytes.size() != (kind == StateKind::List ? 8 : 0)) rejectKey();
  return parsed;
}

StoreValue StoreValue::parse(std::string_view bytes) {
  if (bytes.starts_with(kLasting)) return {kNoExpiry, bytes.substr(1)};
  if (!bytes.starts_with(kExpiring) || bytes.size() < 9) throw StateError{"the stored state has a malformed value"};
  return {expiryOf(bytes), bytes.substr(9)};
}

Instant StoreValue::expiryOf(std::string_view bytes) noexcept {
  if (!bytes.starts_with(kExpiring) || bytes.size() < 9) return kNoExpiry;
  return static_cast<Instant>(fromBigEndian(bytes.substr(1, 8)));
}

void StoreValue::begin(Encoder& out, Instant expiry) {
  if (expiry == kNoExpiry) return out.writeEncoded({&kLasting, 1});
  out.writeEncoded({&kExpiring, 1});
  out.writeEncoded(bigEndian(static_cast<std::uint64_t>(expiry)));
}

}  // namespace bora::internal
