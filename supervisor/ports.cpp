#include "supervisor/ports.hpp"

#include <netdb.h>
#include <sys/socket.h>

#include <memory>
#include <system_error>

namespace bora::internal {

PortReservation::PortReservation(const Address& address, bool mayShare) {
  addrinfo hints{};
  hints.ai_family = AF_INET;
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int error = ::getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &found)) {
    problem_ = ::gai_strerror(error);
    return;
  }
  const std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)> owner{found, ::freeaddrinfo};

  socket_ = Descriptor{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  const auto share = [this] {
    const int on = 1;
    return ::setsockopt(socket_.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0;
  };
  if (socket_ && (!mayShare || share()) && ::bind(socket_.get(), found->ai_addr, found->ai_addrlen) == 0 && share()) {
    return;
  }
  problem_ = errno == EADDRINUSE ? "the port is in use" : std::generic_category().message(errno);
}

}  // namespace bora::internal
