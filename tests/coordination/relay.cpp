#include "tests/coordination/relay.hpp"

#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <vector>

namespace bora::internal {
namespace {

/// A socket that `attach`, which is `bind` or `connect`, has tied to a loopback port; or none.
Descriptor loopbackSocket(std::uint16_t port, int (*attach)(int, const sockaddr*, socklen_t)) {
  Descriptor socket{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(port);
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  if (attach(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) return Descriptor{};
  return socket;
}

std::uint16_t portOf(const Descriptor& socket) {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  if (::getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size) != 0) throwErrno("bind a port");
  return ntohs(address.sin_port);
}

bool forward(const Descriptor& from, const Descriptor& to) {
  std::array<char, 16'384> bytes{};
  const ssize_t count = ::recv(from.get(), bytes.data(), bytes.size(), 0);
  return count > 0 && ::send(to.get(), bytes.data(), static_cast<std::size_t>(count), MSG_NOSIGNAL) == count;
}

}  // namespace

std::uint16_t freePort() {
  return portOf(loopbackSocket(0, ::bind));
}

Relay::Relay(std::uint16_t serverPort) : serverPort_(serverPort), listener_(loopbackSocket(0, ::bind)) {
  if (::listen(listener_.get(), 16) != 0) throwErrno("listen");
  thread_ = std::jthread{[this](const std::stop_token& stop) { run(stop); }};
}

std::uint16_t Relay::port() const {
  return portOf(listener_);
}

// It serves one connection at a time, which is all that one session has.
void Relay::run(const std::stop_token& stop) const {
  Descriptor client;
  Descriptor server;
  while (!stop.stop_requested()) {
    std::array<pollfd, 3> events{{{listener_.get(), POLLIN, 0}, {client.get(), POLLIN, 0}, {server.get(), POLLIN, 0}}};
    ::poll(events.data(), events.size(), 5);
    if (cut_ || !server || (events[1].revents != 0 && !forward(client, server)) ||
        (events[2].revents != 0 && !forward(server, client))) {
      client = Descriptor{};
      server = Descriptor{};
    }
    if (events[0].revents != 0) {
      client = Descriptor{::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)};
      server = cut_ ? Descriptor{} : loopbackSocket(serverPort_, ::connect);
    }
  }
}

}  // namespace bora::internal
