// A client's DEALER socket sends one frame (rpc_frame.hpp) to the server's ROUTER socket, and gets one back. Any other
// request is dropped and counted. Requests need no numbers: a connection carries one at a time,
// and is closed when one fails, so a late reply has nowhere to go.
#include "transport/rpc.hpp"

#include <atomic>
#include <mutex>
#include <optional>

#include <fmt/core.h>

#include "topology-api/text.hpp"
#include "transport/rpc_frame.hpp"
#include "transport/sockets.hpp"

namespace bora::internal {
namespace {

using Clock = std::chrono::steady_clock;
using Code = RpcError::Code;

constexpr int kQueuedRpcFrames = 8;
constexpr int kRequestsAtOnce = 256;

/// All of a process's clients share one, with its two threads.
std::shared_ptr<zmq::context_t> clientContext() {
  static std::mutex mutex;
  static std::weak_ptr<zmq::context_t> shared;
  const std::lock_guard lock{mutex};
  auto context = shared.lock();
  if (!context) shared = context = std::make_shared<zmq::context_t>(makeContext());
  return context;
}

/// One TCP connection, whose fate ZeroMQ's monitor reports. It is never made again.
class Connection {
 public:
  enum class Phase : std::uint8_t { Connecting, Open, Refused, Rejected, Lost };

  Connection(zmq::context_t& context, const CurveKeys& keys, const std::string& endpoint)
      : socket_(clientSocket(context, zmq::socket_type::dealer, keys, kMaxRpcFrameBytes)),
        monitor_(context, zmq::socket_type::pair) {
    // With -1, which means never, a refusal would go unreported.
    constexpr int kDayMs = 86'400'000;
    socket_.set(zmq::sockopt::reconnect_ivl, kDayMs);
    // The caller's timeout applies, so that a frozen server does not look like one with another secret.
    socket_.set(zmq::sockopt::handshake_ivl, 0);
    static std::atomic<std::uint64_t> count;
    const std::string name = fmt::format("inproc://monitor-{}", count++);
    monitor_.set(zmq::sockopt::linger, 0);
    connectTo(monitor_, name);
    if (zmq_socket_monitor(socket_.handle(), name.c_str(), ZMQ_EVENT_ALL) != 0) throw zmq::error_t{};
    connectTo(socket_, endpoint);
  }

  // ZeroMQ's thread would wait for ever to report to a monitor that has been closed.
  ~Connection() { zmq_socket_monitor(socket_.handle(), nullptr, 0); }

  [[nodiscard]] zmq::socket_t& socket() { return socket_; }

  Phase phase() {
    zmq::message_t event;
    zmq::message_t endpoint;
    while (tryReceive(monitor_, event) && tryReceive(monitor_, endpoint)) {
      std::uint16_t kind = 0;
      std::memcpy(&kind, event.data(), sizeof kind);
      note(kind);
    }
    return phase_;
  }

  /// For a frame or an event. Returns false once `deadline` has passed.
  bool wait(Clock::time_point deadline) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    if (left.count() <= 0) return false;
    std::array<zmq::pollitem_t, 2> items{{{socket_.handle(), 0, ZMQ_POLLIN, 0}, {monitor_.handle(), 0, ZMQ_POLLIN, 0}}};
    if (zmq_poll(items.data(), items.size(), left.count()) < 0 && errno != EINTR) throw zmq::error_t{};
    return true;
  }

 private:
  void note(std::uint16_t event) {
    constexpr unsigned kEnded = ZMQ_EVENT_DISCONNECTED | ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL |
                                ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL | ZMQ_EVENT_HANDSHAKE_FAILED_AUTH;
    const bool ended = (event & kEnded) != 0;
    if (phase_ == Phase::Open && ended) phase_ = Phase::Lost;
    if (phase_ != Phase::Connecting) return;
    if (event == ZMQ_EVENT_HANDSHAKE_SUCCEEDED) phase_ = Phase::Open;
    if (event == ZMQ_EVENT_CONNECT_RETRIED) phase_ = Phase::Refused;
    if (ended) phase_ = Phase::Rejected;
  }

  zmq::socket_t socket_;
  zmq::socket_t monitor_;
  Phase phase_ = Phase::Connecting;
};

using Phase = Connection::Phase;

}  // namespace

struct RpcServer::State {
  State(const Secret& secret, const Address& address, Handler handle)
      : socket(zmq::socket_type::router, CurveKeys{secret}, address, kMaxRpcFrameBytes, kQueuedRpcFrames),
        handler(std::move(handle)) {}

  ServerSocket socket;
  Handler handler;
  std::uint64_t malformed = 0;
};

RpcServer::RpcServer(const Secret& secret, const Address& address, Handler handler)
    : state_(std::make_unique<State>(secret, address, std::move(handler))) {}

RpcServer::~RpcServer() = default;

const Address& RpcServer::address() const {
  return state_->socket.address();
}

std::uint64_t RpcServer::malformedRequests() const {
  return state_->malformed;
}

void RpcServer::serve(std::chrono::milliseconds timeout, std::span<const int> descriptors) {
  ServerSocket& socket = state_->socket;
  if (!socket.wait(timeout, descriptors)) return;
  zmq::message_t client;
  zmq::message_t request;
  for (int i = 0; i < kRequestsAtOnce && socket.receive(client) && socket.receive(request); ++i) {
    const std::optional<RpcRequest> asked = RpcRequest::of(request.to_string_view());
    if (request.more() || !asked) {
      ++state_->malformed;
      socket.skipRest(request);
      continue;
    }
    zmq::message_t reply(answerRpc(state_->handler, *asked));
    socket.send(client, zmq::send_flags::sndmore);
    socket.send(reply, zmq::send_flags::none);
  }
}

struct RpcClient::State {
  State(const Secret& secret, Address address) : keys(secret), server(std::move(address)) {}

  [[noreturn]] void fail(Code code, std::string_view what) {
    connection.reset();
    throw RpcError{code, fmt::format("{} {}", printable(server.text()), what)};
  }

  void connect(Clock::time_point deadline) {
    // A server with another secret hangs up without a word. So does one that is dying, but not three times.
    constexpr int kAttempts = 3;
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      try {
        if (!context) context = clientContext();
        connection.emplace(*context, keys, endpointOf(server));
      } catch (const std::exception& error) {
        fail(Code::Unreachable, fmt::format("cannot be reached: {}", error.what()));
      }
      Phase phase = Phase::Connecting;
      while ((phase = connection->phase()) == Phase::Connecting) {
        if (!connection->wait(deadline)) fail(Code::Unreachable, "cannot be reached: it does not answer");
      }
      if (phase == Phase::Open) return;
      if (phase != Phase::Rejected) fail(Code::Unreachable, "cannot be reached: the connection was refused");
    }
    fail(Code::WrongSecret, "did not accept the secret: it has another, or is no part of a Bora cluster");
  }

  zmq::message_t awaitReply(Clock::time_point deadline) {
    for (zmq::message_t reply;;) {
      // In this order, a reply that came just before the end of the connection is not missed.
      const bool lost = connection->phase() != Phase::Open;
      if (tryReceive(connection->socket(), reply)) return reply;
      if (lost) fail(Code::TimedOut, "closed the connection before it answered");
      if (!connection->wait(deadline)) fail(Code::TimedOut, "did not answer in time");
    }
  }

  CurveKeys keys;
  Address server;
  std::shared_ptr<zmq::context_t> context;
  std::optional<Connection> connection;
};

RpcClient::RpcClient(const Secret& secret, Address server)
    : state_(std::make_unique<State>(secret, std::move(server))) {}
RpcClient::RpcClient(RpcClient&& other) noexcept = default;
RpcClient& RpcClient::operator=(RpcClient&& other) noexcept = default;
RpcClient::~RpcClient() = default;

const Address& RpcClient::server() const {
  return state_->server;
}

std::string RpcClient::call(std::string_view method, std::string_view body, std::chrono::milliseconds timeout) {
  zmq::message_t request(RpcRequest{method, body}.frame());
  State& state = *state_;
  const auto deadline = Clock::now() + timeout;
  if (!state.connection || state.connection->phase() != Phase::Open) state.connect(deadline);

  if (!trySend(state.connection->socket(), request)) state.fail(Code::Unreachable, "closed the connection");
  const zmq::message_t reply = state.awaitReply(deadline);
  const std::optional<RpcReply> answer = RpcReply::of(reply.to_string_view());
  if (reply.more() || !answer) state.fail(Code::TimedOut, "sent a malformed reply");
  if (answer->failure) throw RpcError{*answer->failure, std::string{answer->body}};
  return std::string{answer->body};
}

}  // namespace bora::internal
