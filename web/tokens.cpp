#include "web/tokens.hpp"

#include <fmt/format.h>

#include "os/random_id.hpp"
#include "transport/secret.hpp"

namespace bora::internal {

HttpTokens HttpTokens::of(const Secret& secret) {
  const auto hex = [&](Secret::Purpose purpose) {
    return fmt::format("{:02x}", fmt::join(secret.derive(purpose), ""));
  };
  return {hex(Secret::Purpose::HttpAdmin), hex(Secret::Purpose::HttpRead)};
}

HttpTokens HttpTokens::random() {
  return {newId() + newId(), newId() + newId()};
}

}  // namespace bora::internal
