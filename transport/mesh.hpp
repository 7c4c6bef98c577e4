// Ordered, lossless links between the workers of one topology, over ZeroMQ with CURVE.
#pragma once

#include <chrono>
#include <memory>
#include <span>
#include <vector>

#include "os/address.hpp"
#include "transport/secret.hpp"

namespace bora::internal {

/// Between two living processes, each message arrives once and in order, across lost connections too.
/// It is kept until the peer has confirmed it, so senders must bound what they send. Not thread-safe.
class Mesh {
 public:
  /// A worker's place in the assignment.
  struct Member {
    Address address;
    /// Rises when the place is given to another slot. Frames from a lower epoch are dropped.
    std::uint64_t epoch = 0;
  };

  /// Called inside `poll`. It may call `send`.
  class Listener {
   public:
    virtual ~Listener() = default;
    /// A process at `peer` has proved that it is alive. This comes before any message from it.
    /// If it replaces one that was met before, the link starts empty, and `unconfirmed` has the
    /// messages that were sent and not confirmed, in order. Some of them may have reached the old process,
    /// but none that it has answered: a confirmation is never behind a message sent after it.
    virtual void met(std::size_t peer, bool replaces, std::vector<std::string> unconfirmed) = 0;
    virtual void received(std::size_t peer, std::string_view message) = 0;
  };

  struct Options {
    /// Frames of any other group are dropped.
    std::string group;
    std::vector<Member> members;
    std::size_t self = 0;
    /// Longer messages are malformed.
    std::size_t maxMessageBytes = 0;
  };

  /// Binds its own member's address. Throws `Error`.
  Mesh(const Secret& secret, Options options, Listener& listener);
  ~Mesh();

  /// Follows a change of assignment.
  void movePeer(std::size_t peer, const Member& member);

  /// Never blocks. The message leaves in the next `poll`, or waits until the peer has been met.
  void send(std::size_t peer, std::string message);

  /// Sends what is queued; waits until something arrives, one of `descriptors` is readable, a link
  /// needs care, or `timeout` has passed; and delivers what has arrived.
  void poll(std::chrono::milliseconds timeout, std::span<const int> descriptors);

  /// Frames that were dropped because they could not be parsed.
  [[nodiscard]] std::uint64_t malformedFrames() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace bora::internal
