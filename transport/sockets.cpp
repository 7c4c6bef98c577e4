#include "transport/sockets.hpp"

#include <arpa/inet.h>
#include <netdb.h>
#include <poll.h>

#include <climits>
#include <csignal>

#include <fmt/core.h>
#include <sodium.h>
#include <zmq_addon.hpp>

#include <bora/error.hpp>

#include "os/files.hpp"
#include "topology-api/text.hpp"
#include "transport/crypto.hpp"

namespace bora::internal {
namespace {

template <class Action>
auto despiteSignals(const Action& action) {
  for (;;) {
    try {
      return action();
    } catch (const zmq::error_t& error) {
      if (error.num() != EINTR) throw;
    }
  }
}

Secret::Key publicKeyOf(const Secret::Key& secretKey) {
  startSodium();
  Secret::Key key{};
  if (crypto_scalarmult_base(key.data(), secretKey.data()) != 0) throw Error{"cannot derive a key from the secret"};
  return key;
}

zmq::socket_t makeSocket(zmq::context_t& context, zmq::socket_type type, std::size_t maxFrameBytes) {
  // The limit applies to the encrypted frame, and to those of the handshake.
  constexpr std::size_t kCurveOverhead = 1024;
  zmq::socket_t socket{context, type};
  socket.set(zmq::sockopt::linger, 0);
  socket.set(zmq::sockopt::maxmsgsize, static_cast<std::int64_t>(maxFrameBytes + kCurveOverhead));
  // Or the connections of a lost machine would stay for ever.
  socket.set(zmq::sockopt::tcp_keepalive, 1);
  socket.set(zmq::sockopt::tcp_keepalive_idle, 30);
  socket.set(zmq::sockopt::tcp_keepalive_intvl, 10);
  socket.set(zmq::sockopt::tcp_keepalive_cnt, 3);
  return socket;
}

/// Answers ZeroMQ's questions about new connections (ZAP, its RFC 27) until the context shuts down.
/// Without this, CURVE would admit any client that knows the server's public key.
void admitOnly(zmq::socket_t socket, const Secret::Key& client) {
  enum Part : std::uint8_t { kVersion, kRequestId, kDomain, kAddress, kIdentity, kMechanism, kKey, kParts };
  try {
    for (;;) {
      std::vector<zmq::message_t> request;
      despiteSignals([&] { return zmq::recv_multipart(socket, std::back_inserter(request)); });
      const bool admitted = request.size() == kParts && request[kMechanism].to_string_view() == "CURVE" &&
                            request[kKey].size() == client.size() &&
                            sodium_memcmp(request[kKey].data(), client.data(), client.size()) == 0;
      const std::array reply{zmq::str_buffer("1.0"),
                             zmq::buffer(request.at(kRequestId).to_string_view()),
                             admitted ? zmq::str_buffer("200") : zmq::str_buffer("400"),
                             zmq::const_buffer{},
                             zmq::const_buffer{},
                             zmq::const_buffer{}};
      zmq::send_multipart(socket, reply);
    }
  } catch (const zmq::error_t& error) {
    if (error.num() != ETERM) throw;
  }
}

/// Threads started in its scope take no signals, which are for the program's own threads.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

CurveKeys::CurveKeys(const Secret& secret)
    : serverSecret(secret.derive(Secret::Purpose::CurveServer)),
      clientSecret(secret.derive(Secret::Purpose::CurveClient)),
      serverPublic(publicKeyOf(serverSecret)),
      clientPublic(publicKeyOf(clientSecret)) {}

zmq::context_t makeContext() {
  constexpr int kMaxSockets = 8192;
  return zmq::context_t{1, kMaxSockets};
}

std::string endpointOf(const Address& address) {
  addrinfo hints{};
  hints.ai_family = AF_INET;
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int status = ::getaddrinfo(address.host.c_str(), nullptr, &hints, &found); status != 0) {
    throw Error{fmt::format("cannot find the host {}: {}", internal::quoted(address.host), ::gai_strerror(status))};
  }
  std::array<char, INET_ADDRSTRLEN> digits{};
  ::inet_ntop(AF_INET, &reinterpret_cast<const sockaddr_in*>(found->ai_addr)->sin_addr, digits.data(), digits.size());
  ::freeaddrinfo(found);
  return fmt::format("tcp://{}:{}", digits.data(), address.port);
}

zmq::socket_t clientSocket(zmq::context_t& context, zmq::socket_type type, const CurveKeys& keys,
                           std::size_t maxFrameBytes) {
  zmq::socket_t socket = makeSocket(context, type, maxFrameBytes);
  socket.set(zmq::sockopt::curve_serverkey, zmq::buffer(keys.serverPublic));
  socket.set(zmq::sockopt::curve_publickey, zmq::buffer(keys.clientPublic));
  socket.set(zmq::sockopt::curve_secretkey, zmq::buffer(keys.clientSecret));
  return socket;
}

ServerSocket::ServerSocket(zmq::socket_type type, const CurveKeys& keys, const Address& address,
                           std::size_t maxFrameBytes, int queuedFrames)
    : context_(makeContext()), address_(address) {
  zmq::socket_t questions;
  try {
    // This comes first, since ZeroMQ admits everybody while nothing is bound here.
    questions = zmq::socket_t{context_, zmq::socket_type::rep};
    questions.set(zmq::sockopt::linger, 0);
    despiteSignals([&] { questions.bind("inproc://zeromq.zap.01"); });

    socket_ = makeSocket(context_, type, maxFrameBytes);
    socket_.set(zmq::sockopt::curve_server, true);
    socket_.set(zmq::sockopt::curve_secretkey, zmq::buffer(keys.serverSecret));
    socket_.set(zmq::sockopt::zap_domain, "bora");
    socket_.set(zmq::sockopt::rcvhwm, queuedFrames);
    socket_.set(zmq::sockopt::sndhwm, queuedFrames);
    socket_.set(zmq::sockopt::backlog, 1024);
    despiteSignals([&] { socket_.bind(endpointOf(address)); });
  } catch (const zmq::error_t& error) {
    throw Error{fmt::format("cannot listen on {}: {}", printable(address.text()), error.what())};
  }
  const std::string bound = socket_.get(zmq::sockopt::last_endpoint);
  address_.port = static_cast<std::uint16_t>(std::stoul(bound.substr(bound.rfind(':') + 1)));
  descriptor_ = socket_.get(zmq::sockopt::fd);
  const SignalsBlocked blocked;
  doorman_ = std::thread{admitOnly, std::move(questions), keys.clientPublic};
}

ServerSocket::~ServerSocket() {
  socket_.close();
  context_.shutdown();
  doorman_.join();
}

bool ServerSocket::wait(std::chrono::milliseconds timeout, std::span<const int> descriptors) {
  if (!drained_) {
    zmq::pollitem_t item{socket_.handle(), 0, ZMQ_POLLIN, 0};
    if (zmq_poll(&item, 1, 0) != 0) return true;
    drained_ = true;
  }
  std::vector<pollfd> watched;
  watched.reserve(descriptors.size() + 1);
  watched.push_back({descriptor_, POLLIN, 0});
  for (const int descriptor : descriptors) watched.push_back({descriptor, POLLIN, 0});
  const auto limit = static_cast<int>(std::clamp<std::int64_t>(timeout.count(), 0, INT_MAX));
  if (::poll(watched.data(), watched.size(), limit) < 0 && errno != EINTR) throwErrno("wait for the network");
  return watched.front().revents != 0;
}

bool ServerSocket::receive(zmq::message_t& frame) {
  drained_ = !tryReceive(socket_, frame);
  return !drained_;
}

void ServerSocket::send(zmq::message_t& frame, zmq::send_flags flags) {
  drained_ = false;
  trySend(socket_, frame, flags);
}

void ServerSocket::skipRest(zmq::message_t& frame) {
  while (frame.more() && receive(frame)) {
  }
}

bool tryReceive(zmq::socket_t& socket, zmq::message_t& frame) {
  return despiteSignals([&] { return socket.recv(frame, zmq::recv_flags::dontwait).has_value(); });
}

bool trySend(zmq::socket_t& socket, zmq::message_t& frame, zmq::send_flags flags) {
  return despiteSignals([&] { return socket.send(frame, flags | zmq::send_flags::dontwait).has_value(); });
}

void connectTo(zmq::socket_t& socket, const std::string& endpoint) {
  despiteSignals([&] { socket.connect(endpoint); });
}

}  // namespace bora::internal
