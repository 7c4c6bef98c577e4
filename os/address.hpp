// Where a daemon or a worker listens.
#pragma once

#include <compare>
#include <cstdint>
#include <string>

namespace bora::internal {

struct Address {
  /// A name or an IPv4 address.
  std::string host;
  std::uint16_t port = 0;

  [[nodiscard]] std::string text() const { return host + ':' + std::to_string(port); }
  friend auto operator<=>(const Address&, const Address&) = default;
};

}  // namespace bora::internal
