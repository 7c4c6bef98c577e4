// Whether a TCP port can be listened on.
#pragma once

#include <optional>

#include "os/address.hpp"

namespace bora::internal {

/// Why a listener could not bind `address` now; nothing if it could.
std::optional<std::string> whyUnavailable(const Address& address);

}  // namespace bora::internal
