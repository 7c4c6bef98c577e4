// Whether a TCP port can be listened on, and keeping it so.
#pragma once

#include "os/address.hpp"
#include "os/files.hpp"

namespace bora::internal {

/// A socket that is bound and does not listen. While it lasts, the port goes to no outgoing connection and is not
/// `unused`, but a server can still listen on it, since servers set `SO_REUSEADDR`.
class PortReservation {
 public:
  /// Fails if a server listens on the port.
  static PortReservation available(const Address& address) { return {address, true}; }
  /// Also fails if the port is reserved, or has connections that linger.
  static PortReservation unused(const Address& address) { return {address, false}; }

  explicit operator bool() const { return problem_.empty(); }
  /// Why it failed.
  [[nodiscard]] const std::string& problem() const { return problem_; }

 private:
  PortReservation(const Address& address, bool mayShare);

  Descriptor socket_;
  std::string problem_;
};

}  // namespace bora::internal
