// Encodes plain structs, pairs and tuples as lists of their members. Streams do so by themselves. For `emit`, `get`
// and the state of an ordinary bolt, it takes one line:
//
//   template <>
//   struct bora::Codec<Order> : bora::StructCodec<Order> {};
//
// Nothing here specialises `Codec` for a user's type, so it cannot clash with their own or with <bora/msgpack.hpp>.
// It keeps no state, so any thread may use it.
#pragma once

#include <bora/state_tables.hpp>
#include <bora/streams/reflection.hpp>

namespace bora {

template <class T>
struct StructCodec;

namespace detail {

/// Bounds the walk over a type, which would never end for one that contains itself.
inline constexpr int kMaxTypeDepth = 12;

template <class T>
inline constexpr bool kIsOptional = false;
template <class T>
inline constexpr bool kIsOptional<std::optional<T>> = true;

template <class T>
inline constexpr bool kIsDuration = false;
template <class Count, class Period>
inline constexpr bool kIsDuration<std::chrono::duration<Count, Period>> = true;

template <class T>
concept StandardContainer =
    Container<T> && (requires { typename T::allocator_type; } || requires { std::tuple_size<T>::value; });

/// With <bora/msgpack.hpp>, every class seems to be `Encodable`, so that alone tells nothing.
template <class T>
concept HasOwnCodec =
    !std::is_base_of_v<AdaptedCodec<T>, Codec<T>> || (Encodable<T> && requires { &T::msgpack_unpack; });

template <class T>
concept HasStructCodec = std::is_base_of_v<StructCodec<T>, Codec<T>>;

/// How a type is packed. Wrappers are taken apart here, since their own codecs would not know a plain struct inside.
enum class Packing : std::uint8_t { ByCodec, Optional, Map, List, Duration, Tuple, Struct };

template <class T>
constexpr Packing packingOf() {
  if constexpr (kIsOptional<T>) {
    return Packing::Optional;
  } else if constexpr (StandardContainer<T>) {
    return Mapping<T> ? Packing::Map : Packing::List;
  } else if constexpr (HasOwnCodec<T>) {
    return Packing::ByCodec;
  } else if constexpr (kIsDuration<T>) {
    return Packing::Duration;
  } else if constexpr (kIsTuple<T>) {
    return Packing::Tuple;
  } else {
    return PlainStruct<T> ? Packing::Struct : Packing::ByCodec;
  }
}

/// Whether all the parts of `T` can be encoded and decoded, and, if `kMustOwn`, none is a view.
template <class T, bool kMustOwn, int kDepth = 0>
constexpr bool canPack() {
  constexpr Packing kPacking = packingOf<T>();
  if constexpr (kDepth > kMaxTypeDepth) {
    return false;
  } else if constexpr (kPacking == Packing::Tuple || kPacking == Packing::Struct || HasStructCodec<T>) {
    return withPlaces<T>([]<std::size_t... kAt> { return (canPack<Member<T, kAt>, kMustOwn, kDepth + 1>() && ...); });
  } else if constexpr (kPacking == Packing::ByCodec) {
    constexpr bool kIsView =
        std::same_as<T, std::string_view> || std::same_as<T, std::span<const std::byte>> || std::same_as<T, Encoded>;
    return Encodable<T> && Decodable<T> && !(kMustOwn && kIsView);
  } else if constexpr (kPacking == Packing::Duration) {
    return true;
  } else {
    return canPack<typename T::value_type, kMustOwn, kDepth + 1>();
  }
}

/// It can go from one task to another. A view then points into the tuple that brought it.
template <class T>
concept Portable = canPack<T, false>();

/// It can be kept in state.
template <class T>
concept Keepable = canPack<T, true>();

template <class T>
void pack(Encoder& out, const T& value);
template <class T>
T unpack(Decoder& in);
template <class T>
std::string packedTypeOf();

template <class T>
void packMembers(Encoder& out, const T& whole) {
  out.beginList(kMemberCount<T>);
  std::apply([&](const auto&... members) { (detail::pack(out, members), ...); }, membersOf(whole));
}

template <class T>
T unpackMembers(Decoder& in) {
  if (in.readListSize() != kMemberCount<T>) in.reject("holds a list of another length than the struct has members");
  return withPlaces<T>([&]<std::size_t... kAt> { return T{unpack<Member<T, kAt>>(in)...}; });
}

template <class T>
void packItems(Encoder& out, const T& items) {
  if constexpr (Mapping<T>) {
    out.beginMap(items.size());
    encodeSorted(out, items, [](Encoder& one, const auto& entry) {
      detail::pack(one, entry.first);
      detail::pack(one, entry.second);
    });
  } else {
    out.beginList(items.size());
    if constexpr (requires { typename T::hasher; }) {
      encodeSorted(out, items, pack<typename T::value_type>);
    } else {
      for (const auto& item : items) detail::pack<typename T::value_type>(out, item);
    }
  }
}

template <class T>
T unpackItems(Decoder& in) {
  T items{};
  if constexpr (Mapping<T>) {
    for (std::size_t left = in.readMapSize(); left > 0; --left) {
      auto key = unpack<typename T::key_type>(in);
      items.emplace(std::move(key), unpack<typename T::mapped_type>(in));
    }
  } else if constexpr (requires { items.clear(); }) {
    for (std::size_t left = in.readListSize(); left > 0; --left) {
      items.insert(items.end(), unpack<typename T::value_type>(in));
    }
  } else {
    if (in.readListSize() != items.size()) in.reject("holds a list of another length than the array");
    for (auto& item : items) item = unpack<typename T::value_type>(in);
  }
  return items;
}

/// Writes one value. What has a `Codec` gets the same bytes as from that.
template <class T>
void pack(Encoder& out, const T& value) {
  constexpr Packing kPacking = packingOf<T>();
  if constexpr (kPacking == Packing::ByCodec) {
    Codec<T>::encode(out, value);
  } else if constexpr (kPacking == Packing::Optional) {
    value ? detail::pack(out, *value) : out.writeNull();
  } else if constexpr (kPacking == Packing::Duration) {
    detail::pack(out, value.count());
  } else if constexpr (kPacking == Packing::Map || kPacking == Packing::List) {
    detail::packItems(out, value);
  } else {
    detail::packMembers(out, value);
  }
}

template <class T>
T unpack(Decoder& in) {
  constexpr Packing kPacking = packingOf<T>();
  if constexpr (kPacking == Packing::ByCodec) {
    return Codec<T>::decode(in);
  } else if constexpr (kPacking == Packing::Optional) {
    return in.readNull() ? T{} : T{std::in_place, unpack<typename T::value_type>(in)};
  } else if constexpr (kPacking == Packing::Duration) {
    return T{unpack<typename T::rep>(in)};
  } else if constexpr (kPacking == Packing::Map || kPacking == Packing::List) {
    return unpackItems<T>(in);
  } else {
    return unpackMembers<T>(in);
  }
}

/// With the names of a struct's members, so that state is refused after two of one type have changed places.
template <class T>
std::string membersTypeOf() {
  std::string text;
  const auto add = [&]<std::size_t kAt> {
    if (kAt > 0) text += ", ";
    if constexpr (!kIsTuple<T>) text += memberName<T, kAt>() + ": ";
    text += packedTypeOf<Member<T, kAt>>();
  };
  withPlaces<T>([&]<std::size_t... kAt> { (add.template operator()<kAt>(), ...); });
  return "{" + text + "}";
}

/// Like `stateTypeOf`. A struct may be renamed or moved, since its own name is no part of this.
template <class T>
std::string packedTypeOf() {
  constexpr Packing kPacking = packingOf<T>();
  if constexpr (kPacking == Packing::ByCodec) {
    return stateTypeOf<T>();
  } else if constexpr (kPacking == Packing::Optional) {
    return "optional<" + packedTypeOf<typename T::value_type>() + ">";
  } else if constexpr (kPacking == Packing::Duration) {
    return "duration<" + std::to_string(T::period::num) + "/" + std::to_string(T::period::den) + ">";
  } else if constexpr (kPacking == Packing::Map) {
    return "map<" + packedTypeOf<typename T::key_type>() + ", " + packedTypeOf<typename T::mapped_type>() + ">";
  } else if constexpr (kPacking == Packing::List) {
    return "list<" + packedTypeOf<typename T::value_type>() + ">";
  } else {
    return membersTypeOf<T>();
  }
}

/// A `kStateType` that is worked out when it is asked for.
struct LazyText {
  std::string (*make)();
  operator std::string() const { return make(); }  // NOLINT(google-explicit-constructor)
};

/// Gives a `Portable` type a `Codec`.
template <class T>
struct Packed {
  T value{};
};

}  // namespace detail

template <class T>
struct Codec<detail::Packed<T>> {
  static constexpr detail::LazyText kStateType{detail::packedTypeOf<T>};
  static void encode(Encoder& out, const detail::Packed<T>& packed) { detail::pack(out, packed.value); }
  static detail::Packed<T> decode(Decoder& in) { return {detail::unpack<T>(in)}; }
};

/// A `Codec` for a pair, a tuple, or a struct with up to 24 public members and no base, constructor, C array or bit
/// field. Members may be such structs too.
template <class T>
struct StructCodec {
  static_assert(
      detail::kIsTuple<T> || detail::PlainStruct<T>,
      "StructCodec takes a pair, a tuple, or a struct of up to 24 public members with no base or constructor");

  static constexpr detail::LazyText kStateType{detail::membersTypeOf<T>};
  static void encode(Encoder& out, const T& value) { detail::packMembers(out, value); }
  static T decode(Decoder& in) {
    // Its `kStateType` would have no end.
    static_assert(detail::Portable<T>,
                  "StructCodec needs members that can be encoded, and a struct that does not contain itself");
    return detail::unpackMembers<T>(in);
  }
};

}  // namespace bora
