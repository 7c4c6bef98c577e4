// The JSON form of records and RPC bodies. The library behind it is slow to compile, so it stays in json.cpp.
#pragma once

#include "coordination/protocol.hpp"

namespace bora::internal {

/// Of a stored record or a `Launch`. It rises only when an older release would misread one.
inline constexpr int kFormatVersion = 1;
inline constexpr std::size_t kMaxJsonBytes = std::size_t{16} << 20U;
inline constexpr int kMaxJsonDepth = 32;

/// For each type that is stored, or is the request or reply of a `Method`; and for `Graph`,
/// `ErrorReport` and `Launch`. It is one line. Text that is not UTF-8 survives: such bytes, most
/// controls and '%' are written as `%XX`, so this is for Bora to read and not for `--json`.
template <class T>
std::string toJson(const T& value);

/// Throws `Error` for malformed or inconsistent input, and for a newer format version.
template <class T>
T fromJson(std::string_view json);

/// Calls a method through an `RpcClient`.
template <class Client, class Request, class Reply>
Reply call(Client& client, Method<Request, Reply> method, const Request& request, std::chrono::milliseconds timeout) {
  return fromJson<Reply>(client.call(method.name, toJson(request), timeout));
}

}  // namespace bora::internal
