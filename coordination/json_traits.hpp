// What the lists of members, and the code that turns them into JSON, ask of a type.
#pragma once

#include <concepts>
#include <type_traits>

namespace bora::internal {

/// Const or not.
template <class T, class... Choices>
concept OneOf = (std::same_as<std::remove_const_t<T>, Choices> || ...);

/// Whether `T` is an instance of `Template`.
template <class T, template <class...> class Template>
inline constexpr bool kIs = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool kIs<Template<Arguments...>, Template> = true;

}  // namespace bora::internal
