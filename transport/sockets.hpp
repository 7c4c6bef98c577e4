// ZeroMQ sockets that speak only with holders of the secret. Every socket of Bora's is made here.
#pragma once

#include <chrono>
#include <span>
#include <thread>

#include <zmq.hpp>

#include "os/address.hpp"
#include "transport/secret.hpp"

namespace bora::internal {

struct CurveKeys {
  explicit CurveKeys(const Secret& secret);

  Secret::Key serverSecret;
  Secret::Key clientSecret;
  Secret::Key serverPublic;
  Secret::Key clientPublic;
};

zmq::context_t makeContext();

/// ZeroMQ's name for `address`. The host is looked up here, since ZeroMQ would do it on the thread
/// that carries all traffic, and not at all for `bind`. Throws `Error`.
std::string endpointOf(const Address& address);

/// Not yet connected. A longer frame than `maxFrameBytes` ends the connection that brings it.
zmq::socket_t clientSocket(zmq::context_t& context, zmq::socket_type type, const CurveKeys& keys,
                           std::size_t maxFrameBytes);

/// A bound socket in a context of its own, so that its port is free when the destructor returns.
class ServerSocket {
 public:
  /// ZeroMQ holds up to `queuedFrames` each way for each connection. Throws `Error`.
  ServerSocket(zmq::socket_type type, const CurveKeys& keys, const Address& address, std::size_t maxFrameBytes,
               int queuedFrames);
  ~ServerSocket();

  /// Other sockets of this context must be closed first.
  [[nodiscard]] zmq::context_t& context() { return context_; }
  [[nodiscard]] const Address& address() const { return address_; }

  /// Waits until a frame may have come, one of `descriptors` is readable, a signal is caught, or
  /// `timeout` has passed. Returns whether `receive` is worth a call.
  bool wait(std::chrono::milliseconds timeout, std::span<const int> descriptors);
  /// Neither blocks.
  bool receive(zmq::message_t& frame);
  void send(zmq::message_t& frame, zmq::send_flags flags);
  /// Drops the rest of the message that `frame` is part of.
  void skipRest(zmq::message_t& frame);

 private:
  zmq::context_t context_;
  zmq::socket_t socket_;
  Address address_;
  int descriptor_ = -1;
  /// ZeroMQ's descriptor tells of a new frame only if the last use of the socket was a read that found none.
  bool drained_ = false;
  std::thread doorman_;
};

/// These never block, and try again after a signal.
bool tryReceive(zmq::socket_t& socket, zmq::message_t& frame);
bool trySend(zmq::socket_t& socket, zmq::message_t& frame, zmq::send_flags flags = zmq::send_flags::none);
void connectTo(zmq::socket_t& socket, const std::string& endpoint);

}  // namespace bora::internal
