// Turns what simdjson has parsed into Bora's values.
#pragma once

#include <simdjson.h>

#include <bora/encoding.hpp>

namespace bora::internal {

/// For a value whose type has been looked at.
template <class T>
T fromJson(simdjson::dom::element value) {
  return value.get<T>().value_unsafe();
}

template <class Container>
std::size_t countJsonMembers(Container members) {
  if (members.size() < 0xffffff) return members.size();  // where simdjson stops counting
  std::size_t size = 0;
  for (auto member = members.begin(); member != members.end(); ++member) ++size;
  return size;
}

inline void encodeJson(simdjson::dom::element value, Encoder& out) {
  namespace dom = simdjson::dom;
  switch (value.type()) {
    case dom::element_type::ARRAY:
      out.beginList(countJsonMembers(fromJson<dom::array>(value)));
      for (const dom::element member : fromJson<dom::array>(value)) encodeJson(member, out);
      return;
    case dom::element_type::OBJECT:
      out.beginMap(countJsonMembers(fromJson<dom::object>(value)));
      for (const auto [key, member] : fromJson<dom::object>(value)) {
        out.writeString(key);
        encodeJson(member, out);
      }
      return;
    case dom::element_type::INT64:
      return out.writeInt(fromJson<std::int64_t>(value));
    case dom::element_type::UINT64:
      return out.writeUnsigned(fromJson<std::uint64_t>(value));
    case dom::element_type::DOUBLE:
      return out.writeDouble(fromJson<double>(value));
    case dom::element_type::STRING:
      return out.writeString(fromJson<std::string_view>(value));
    case dom::element_type::BOOL:
      return out.writeBool(fromJson<bool>(value));
    default:
      return out.writeNull();
  }
}

}  // namespace bora::internal
