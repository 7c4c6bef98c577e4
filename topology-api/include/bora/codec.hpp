// Which C++ types can be emitted and read, and how. Add your own by specialising `Codec`, or
// include <bora/msgpack.hpp> to use msgpack-c's adaptors.
// A codec is called on whichever thread emits, reads or saves a value, so it must keep no state of its own.
#pragma once

#include <algorithm>
#include <concepts>
#include <limits>
#include <optional>
#include <type_traits>
#include <utility>

#include <bora/encoding.hpp>
#include <bora/error.hpp>

namespace bora {
namespace detail {

/// What `Codec` falls back on. <bora/msgpack.hpp> fills it in.
template <class T>
struct AdaptedCodec {};

template <class T>
concept Text = std::convertible_to<const T&, std::string_view> && !std::same_as<T, std::nullptr_t>;

template <class T>
concept Binary = std::convertible_to<const T&, std::span<const std::byte>>;

template <class T>
concept Container = !Text<T> && !Binary<T> && requires(const T& container) {
  typename T::value_type;
  container.begin();
  container.size();
};

template <class T>
concept Mapping = Container<T> && requires { typename T::mapped_type; };

}  // namespace detail

/// Specialise with `static void encode(Encoder&, const T&)`, which writes exactly one value, and
/// `static T decode(Decoder&)`. Checkpoints know the type by its C++ name, or by `kStateType` if that is given too.
template <class T>
struct Codec : detail::AdaptedCodec<T> {};

template <class T>
concept Encodable = requires(Encoder& out, const T& value) { Codec<T>::encode(out, value); };

template <class T>
concept Decodable = requires(Decoder& in) { Codec<T>::decode(in); };

template <class T>
  requires std::same_as<T, std::nullptr_t> || std::same_as<T, std::nullopt_t>
struct Codec<T> {
  static void encode(Encoder& out, T) { out.writeNull(); }
};

template <>
struct Codec<bool> {
  static void encode(Encoder& out, bool value) { out.writeBool(value); }
  static bool decode(Decoder& in) { return in.readBool(); }
};

/// A `char` is a string of one byte.
template <>
struct Codec<char> {
  static void encode(Encoder& out, char value) { out.writeString({&value, 1}); }
  static char decode(Decoder& in) {
    const std::string_view text = in.readString();
    if (text.size() != 1) in.reject("holds a string that is not a single character");
    return text.front();
  }
};

template <std::signed_integral T>
struct Codec<T> {
  static void encode(Encoder& out, T value) { out.writeInt(value); }
  static T decode(Decoder& in) {
    return static_cast<T>(in.readInt(std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
  }
};

template <std::unsigned_integral T>
struct Codec<T> {
  static void encode(Encoder& out, T value) { out.writeUnsigned(value); }
  static T decode(Decoder& in) { return static_cast<T>(in.readUnsigned(std::numeric_limits<T>::max())); }
};

template <std::floating_point T>
struct Codec<T> {
  static void encode(Encoder& out, T value) { out.writeDouble(static_cast<double>(value)); }
  static T decode(Decoder& in) { return static_cast<T>(in.readDouble()); }
};

template <class T>
  requires std::is_enum_v<T>
struct Codec<T> {
  using Number = std::underlying_type_t<T>;
  static void encode(Encoder& out, T value) { Codec<Number>::encode(out, static_cast<Number>(value)); }
  static T decode(Decoder& in) { return static_cast<T>(Codec<Number>::decode(in)); }
};

template <detail::Text T>
struct Codec<T> {
  static void encode(Encoder& out, std::string_view text) { out.writeString(text); }
  static auto decode(Decoder& in)
    requires std::constructible_from<T, std::string_view>
  {
    return T{in.readString()};
  }
};

template <detail::Binary T>
struct Codec<T> {
  static void encode(Encoder& out, std::span<const std::byte> bytes) { out.writeBytes(bytes); }
  static auto decode(Decoder& in)
    requires std::constructible_from<T, const std::byte*, const std::byte*>
  {
    const std::span<const std::byte> bytes = in.readBytes();
    return T(bytes.data(), bytes.data() + bytes.size());
  }
};

template <class Duration>
struct Codec<std::chrono::sys_time<Duration>> {
  using Point = std::chrono::sys_time<Duration>;
  static void encode(Encoder& out, Point time) {
    if constexpr (!std::same_as<Point, Time>) {
      constexpr double kMostSeconds = 9'223'372'036;  // that `Time` holds, either way from 1970
      const double seconds = std::chrono::duration<double>{time.time_since_epoch()}.count();
      const bool fits = seconds >= -kMostSeconds && seconds <= kMostSeconds;
      if (!fits) throw ValueError{"a time is outside the years 1678 to 2261"};
    }
    out.writeTime(std::chrono::time_point_cast<Time::duration>(time));
  }
  static Point decode(Decoder& in) { return std::chrono::floor<Duration>(in.readTime()); }
};

template <>
struct Codec<Encoded> {
  static void encode(Encoder& out, Encoded value) { out.writeEncoded(value.bytes); }
  static Encoded decode(Decoder& in) { return {in.readEncoded()}; }
};

template <class T>
struct Codec<std::optional<T>> {
  static void encode(Encoder& out, const std::optional<T>& value) {
    value ? Codec<T>::encode(out, *value) : out.writeNull();
  }
  static std::optional<T> decode(Decoder& in) {
    if (in.readNull()) return std::nullopt;
    return Codec<T>::decode(in);
  }
};

namespace detail {

/// Writes members in the order of their bytes, so that equal sets and maps get equal bytes.
template <class Members, class EncodeMember>
void encodeSorted(Encoder& out, const Members& members, const EncodeMember& encodeMember) {
  std::vector<std::string> encoded;
  encoded.reserve(members.size());
  for (const auto& member : members) {
    Encoder one;
    encodeMember(one, member);
    encoded.emplace_back(one.bytes());
  }
  std::sort(encoded.begin(), encoded.end());
  for (const std::string& bytes : encoded) out.writeEncoded(bytes);
}

}  // namespace detail

/// Vectors, deques, sets and the like are lists.
template <detail::Container T>
struct Codec<T> {
  using Item = std::remove_cv_t<typename T::value_type>;
  static void encode(Encoder& out, const T& items) {
    out.beginList(items.size());
    if constexpr (requires { typename T::hasher; }) {
      detail::encodeSorted(out, items, Codec<Item>::encode);
    } else {
      for (const auto& item : items) Codec<Item>::encode(out, item);
    }
  }
  static T decode(Decoder& in) {
    T items{};
    const std::size_t size = in.readListSize();
    if constexpr (requires { items.clear(); }) {
      for (std::size_t i = 0; i < size; ++i) items.insert(items.end(), Codec<Item>::decode(in));
    } else {
      if (size != items.size()) in.reject("holds a list of another length than the array");
      for (auto& item : items) item = Codec<Item>::decode(in);
    }
    return items;
  }
};

template <detail::Mapping T>
struct Codec<T> {
  using Key = typename T::key_type;
  using Item = typename T::mapped_type;
  static void encode(Encoder& out, const T& map) {
    out.beginMap(map.size());
    detail::encodeSorted(out, map, [](Encoder& one, const auto& entry) {
      Codec<Key>::encode(one, entry.first);
      Codec<Item>::encode(one, entry.second);
    });
  }
  static T decode(Decoder& in) {
    T map;
    for (std::size_t left = in.readMapSize(); left > 0; --left) {
      Key key = Codec<Key>::decode(in);
      map.emplace(std::move(key), Codec<Item>::decode(in));
    }
    return map;
  }
};

}  // namespace bora
