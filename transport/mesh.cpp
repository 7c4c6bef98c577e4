// Each worker binds one PULL socket, and connects a PUSH socket to each peer. They only carry frames
// (frame.hpp), and may lose them: order and delivery are the work of `Link`.
#include "transport/mesh.hpp"

#include <fmt/core.h>

#include <bora/error.hpp>

#include "transport/crypto.hpp"
#include "transport/link.hpp"
#include "transport/sockets.hpp"

namespace bora::internal {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kMaxFrameBytes = FrameHeader::kBytes + FrameHeader::kMaxPieceBytes;
/// For each connection. In bytes, the link's window is the tighter bound.
constexpr int kQueuedFrames = 4096;
/// So that a flood does not keep `poll` from sending, or from returning.
constexpr int kFramesAtOnce = 64;
/// ZeroMQ adds up to as much again.
constexpr int kReconnectMs = 25;

std::uint64_t hashOfGroup(std::string_view group) {
  Sha256 hash;
  hash.add(group);
  return std::stoull(hash.hex().substr(0, 16), nullptr, 16);
}

class Peer final : public Link::Host {
 public:
  Peer(const Link::Options& options, Mesh::Member member, zmq::context_t& context, const CurveKeys& keys,
       Mesh::Listener& listener)
      : index_(options.peer),
        member_(std::move(member)),
        context_(context),
        keys_(keys),
        listener_(listener),
        link_(options, *this, Clock::now()) {
    reconnect();
  }

  [[nodiscard]] Link& link() { return link_; }

  void move(const Mesh::Member& member) {
    if (member.epoch < member_.epoch || (member.epoch == member_.epoch && member.address == member_.address)) return;
    if (member.epoch > member_.epoch) link_.expectEpoch(member.epoch, Clock::now());
    member_ = member;
    endpoint_.clear();
    reconnect();
  }

  void met(bool replaces, std::vector<std::string> unconfirmed) override {
    listener_.met(index_, replaces, std::move(unconfirmed));
  }
  void received(std::string_view message) override { listener_.received(index_, message); }

  char* allocate(std::size_t bytes) override {
    frame_.rebuild(bytes);
    return frame_.data<char>();
  }
  void transmit() override {
    if (socket_) trySend(socket_, frame_);
  }

  void reconnect() override {
    socket_.close();
    try {
      if (endpoint_.empty()) endpoint_ = endpointOf(member_.address);
      socket_ = clientSocket(context_, zmq::socket_type::push, keys_, kMaxFrameBytes);
      socket_.set(zmq::sockopt::sndhwm, kQueuedFrames);
      socket_.set(zmq::sockopt::reconnect_ivl, kReconnectMs);
      connectTo(socket_, endpoint_);
    } catch (const std::exception&) {
      // A peer that cannot be found is like one that is dead: the link stalls, and tries again.
      socket_.close();
    }
  }

 private:
  std::size_t index_;
  Mesh::Member member_;
  zmq::context_t& context_;
  const CurveKeys& keys_;
  Mesh::Listener& listener_;
  /// Kept, since a look-up can hold up the other links.
  std::string endpoint_;
  zmq::socket_t socket_;
  zmq::message_t frame_;
  Link link_;
};

}  // namespace

struct Mesh::State {
  State(const Secret& secret, const Options& options)
      : keys(secret),
        socket(zmq::socket_type::pull, keys, options.members.at(options.self).address, kMaxFrameBytes, kQueuedFrames),
        group(hashOfGroup(options.group)),
        self(options.self),
        maxMessageBytes(std::min<std::size_t>(options.maxMessageBytes, UINT32_MAX)) {}

  Peer& peer(std::size_t index) {
    if (index >= peers.size() || !peers[index]) throw Error{fmt::format("worker {} has no peer {}", self, index)};
    return *peers[index];
  }

  void dispatch(zmq::message_t& frame, Clock::time_point now) {
    std::string_view piece = frame.to_string_view();
    const auto header = FrameHeader::take(piece);
    if (!header || frame.more()) {
      ++malformed;
      return socket.skipRest(frame);
    }
    // Meant for the worker that had this port before.
    if (header->group != group || header->to != self) return;
    if (header->from >= peers.size() || !peers[header->from]) {
      ++malformed;
      return;
    }
    peers[header->from]->link().receive(*header, piece, now);
  }

  CurveKeys keys;
  ServerSocket socket;
  std::uint64_t group;
  std::size_t self;
  std::size_t maxMessageBytes;
  /// Null at `self`.
  std::vector<std::unique_ptr<Peer>> peers;
  std::uint64_t malformed = 0;
};

Mesh::Mesh(const Secret& secret, Options options, Listener& listener)
    : state_(std::make_unique<State>(secret, options)) {
  Link::Options link{.group = state_->group,
                     .self = static_cast<std::uint32_t>(options.self),
                     .epoch = options.members[options.self].epoch,
                     .incarnation = randomNumber() | 1U,
                     .maxMessageBytes = state_->maxMessageBytes};
  state_->peers.resize(options.members.size());
  for (link.peer = 0; link.peer < options.members.size(); ++link.peer) {
    if (link.peer == link.self) continue;
    Member& member = options.members[link.peer];
    link.peerEpoch = member.epoch;
    state_->peers[link.peer] =
        std::make_unique<Peer>(link, std::move(member), state_->socket.context(), state_->keys, listener);
  }
}

Mesh::~Mesh() = default;

void Mesh::movePeer(std::size_t peer, const Member& member) {
  if (peer != state_->self) state_->peer(peer).move(member);
}

void Mesh::send(std::size_t peer, std::string message) {
  if (message.size() > state_->maxMessageBytes) {
    throw Error{fmt::format("a message between workers has {} bytes, and the limit is {}", message.size(),
                            state_->maxMessageBytes)};
  }
  state_->peer(peer).link().send(std::move(message));
}

void Mesh::poll(std::chrono::milliseconds timeout, std::span<const int> descriptors) {
  auto now = Clock::now();
  auto due = Clock::time_point::max();
  for (const auto& peer : state_->peers) {
    if (peer) due = std::min(due, peer->link().flush(now));
  }
  if (due != Clock::time_point::max())
    timeout = std::min(timeout, std::chrono::ceil<std::chrono::milliseconds>(due - now));
  if (!state_->socket.wait(timeout, descriptors)) return;
  now = Clock::now();
  zmq::message_t frame;
  for (int i = 0; i < kFramesAtOnce && state_->socket.receive(frame); ++i) state_->dispatch(frame, now);
}

std::uint64_t Mesh::malformedFrames() const {
  std::uint64_t count = state_->malformed;
  for (const auto& peer : state_->peers) {
    if (peer) count += peer->link().malformed();
  }
  return count;
}

}  // namespace bora::internal
