// Structs in managed state, as lists of their members.
#pragma once

#include <bora/codec.hpp>

#include "operators/saved_state.hpp"

namespace bora::internal {

template <class... Members>
void encodeRecord(Encoder& out, const Members&... members) {
  out.beginList(sizeof...(Members));
  (Codec<Members>::encode(out, members), ...);
}

template <class... Members>
void decodeRecord(Decoder& in, Members&... members) {
  if (in.readListSize() != sizeof...(Members)) in.reject("is not the state of a window");
  ((members = Codec<Members>::decode(in)), ...);
}

/// A struct whose static `members(self, visit)` hands `visit` all that is saved. Changing what any of them hands over
/// calls for a new version in the `kStateType` of `GroupWindows`. One that has an `isSound` is decoded only if it is.
template <class T>
concept SavedRecord = requires { typename T::IsWindowRecord; };

}  // namespace bora::internal

namespace bora {

template <internal::SavedRecord T>
struct Codec<T> {
  static void encode(Encoder& out, const T& record) {
    T::members(record, [&](const auto&... members) { internal::encodeRecord(out, members...); });
  }
  static T decode(Decoder& in) {
    T record;
    T::members(record, [&](auto&... members) { internal::decodeRecord(in, members...); });
    if constexpr (requires { record.isSound(); }) {
      if (!record.isSound()) in.reject("holds an aggregate that no tuples could give");
    }
    return record;
  }
};

}  // namespace bora
