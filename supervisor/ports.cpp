#include "supervisor/ports.hpp"

#include <netdb.h>
#include <sys/socket.h>

#include <memory>
#include <system_error>

#include "os/files.hpp"

namespace bora::internal {

std::optional<std::string> whyUnavailable(const Address& address) {
  addrinfo hints{};
  hints.ai_family = AF_INET;
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int error = ::getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &found)) {
    return ::gai_strerror(error);
  }
  const std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)> owner{found, ::freeaddrinfo};

  const Descriptor probe{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  const int on = 1;  // as real listeners do, so that connections in TIME_WAIT do not count
  if (probe && ::setsockopt(probe.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
      ::bind(probe.get(), found->ai_addr, found->ai_addrlen) == 0) {
    return std::nullopt;
  }
  return errno == EADDRINUSE ? "the port is in use" : std::generic_category().message(errno);
}

}  // namespace bora::internal
