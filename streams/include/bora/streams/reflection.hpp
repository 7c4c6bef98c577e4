// Finds the members of a plain struct, and their names, with no help from its author.
// It keeps no state, so any thread may use it.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

namespace bora::detail {

inline constexpr std::size_t kMaxMembers = 24;

/// Initialises a member of any type. The qualifiers keep it from tying with a member's own converting constructors.
template <std::size_t>
struct AnyMember {
  template <class T>
  operator T() const&&;  // NOLINT(google-explicit-constructor)
};

template <class Derived>
struct AnyBaseOf {
  template <class Base>
    requires std::is_base_of_v<Base, Derived>
  operator Base() const&&;  // NOLINT(google-explicit-constructor)
  /// Beats the constructor of a first member that takes anything.
  template <class Other>
  operator Other() const&& = delete;
};

template <class T, std::size_t... kPlaces>
constexpr bool takesInitialisers(std::index_sequence<kPlaces...> /*places*/) {
  return requires { T{AnyMember<kPlaces>{}...}; };
}

/// The most initialisers that `T` takes, or more than `kMaxMembers`.
template <class T, std::size_t kCount = 0>
constexpr std::size_t countMembers() {
  if constexpr (kCount > kMaxMembers || (takesInitialisers<T>(std::make_index_sequence<kCount>{}) &&
                                         !takesInitialisers<T>(std::make_index_sequence<kCount + 1>{}))) {
    return kCount;
  } else {
    return countMembers<T, kCount + 1>();
  }
}

template <class T>
concept PlainStruct = std::is_class_v<T> && std::is_aggregate_v<T> && !requires { std::tuple_size<T>::value; } &&
                      !requires { T{AnyBaseOf<T>{}}; } && countMembers<T>() <= kMaxMembers;

template <class T>
inline constexpr bool kIsTuple = false;
template <class... Members>
inline constexpr bool kIsTuple<std::tuple<Members...>> = true;
template <class First, class Second>
inline constexpr bool kIsTuple<std::pair<First, Second>> = true;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define BORA_DETAIL_TIE(count, ...)     \
  else if constexpr (kCount == count) { \
    const auto& [__VA_ARGS__] = whole;  \
    return std::tie(__VA_ARGS__);       \
  }
// NOLINTEND(bugprone-macro-parentheses)

/// A tuple of references to the members of a plain struct.
template <class T>
  requires(!kIsTuple<T>)
constexpr auto membersOf([[maybe_unused]] const T& whole) {
  constexpr std::size_t kCount = countMembers<T>();
  if constexpr (kCount == 0) {
    return std::tuple<>{};
  }
  BORA_DETAIL_TIE(1, a)
  BORA_DETAIL_TIE(2, a, b)
  BORA_DETAIL_TIE(3, a, b, c)
  BORA_DETAIL_TIE(4, a, b, c, d)
  BORA_DETAIL_TIE(5, a, b, c, d, e)
  BORA_DETAIL_TIE(6, a, b, c, d, e, f)
  BORA_DETAIL_TIE(7, a, b, c, d, e, f, g)
  BORA_DETAIL_TIE(8, a, b, c, d, e, f, g, h)
  BORA_DETAIL_TIE(9, a, b, c, d, e, f, g, h, i)
  BORA_DETAIL_TIE(10, a, b, c, d, e, f, g, h, i, j)
  BORA_DETAIL_TIE(11, a, b, c, d, e, f, g, h, i, j, k)
  BORA_DETAIL_TIE(12, a, b, c, d, e, f, g, h, i, j, k, l)
  BORA_DETAIL_TIE(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
  BORA_DETAIL_TIE(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
  BORA_DETAIL_TIE(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
  BORA_DETAIL_TIE(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
  BORA_DETAIL_TIE(17, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
  BORA_DETAIL_TIE(18, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
  BORA_DETAIL_TIE(19, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s)
  BORA_DETAIL_TIE(20, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t)
  BORA_DETAIL_TIE(21, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u)
  BORA_DETAIL_TIE(22, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v)
  BORA_DETAIL_TIE(23, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w)
  BORA_DETAIL_TIE(24, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x)
}

#undef BORA_DETAIL_TIE

template <class T>
  requires kIsTuple<T>
constexpr const T& membersOf(const T& whole) {
  return whole;  // NOLINT(bugprone-return-const-ref-from-parameter): a view, as the other overload gives
}

template <class T>
using Members = std::remove_cvref_t<decltype(membersOf(std::declval<const T&>()))>;

template <class T, std::size_t kPlace>
using Member = std::remove_cvref_t<std::tuple_element_t<kPlace, Members<T>>>;

template <class T>
inline constexpr std::size_t kMemberCount = std::tuple_size_v<Members<T>>;

/// Calls `visit.template operator()<0, 1, ...>()` with the places of the members of `T`.
template <class T, class Visit>
constexpr decltype(auto) withPlaces(const Visit& visit) {
  return [&]<std::size_t... kPlaces>(std::index_sequence<kPlaces...> /*places*/) -> decltype(auto) {
    return visit.template operator()<kPlaces...>();
  }(std::make_index_sequence<kMemberCount<T>>{});
}

/// Room for a `T` that is never made, so that its members have addresses at compile time.
template <class T>
union Unborn {
  constexpr Unborn() : nothing{} {}
  constexpr ~Unborn() {}  // NOLINT: `= default` would be deleted

  char nothing;
  T whole;
};

template <class T>
inline constexpr Unborn<T> kUnborn{};

/// Clang takes the address of a member as a template argument only inside a struct.
template <class T>
struct Address {
  const T* member;
};

/// The compiler spells the address as the path to the member, so this ends with its name.
template <auto kAddress>
const char* signatureWith() {
  return __PRETTY_FUNCTION__;
}

std::string lastIdentifierOf(std::string_view signature);

template <class T, std::size_t kPlace>
std::string memberName() {
  constexpr Address<Member<T, kPlace>> kAddress{&std::get<kPlace>(membersOf(kUnborn<T>.whole))};
  return lastIdentifierOf(signatureWith<kAddress>());
}

}  // namespace bora::detail
