// The protocol between two workers. It is handed time and frames, and knows nothing of sockets.
//
// Frames may be lost, doubled, or late, even until their sender is dead and replaced.
//
// Meeting: a stranger is accepted only when it echoes the challenge, which changes at each acceptance.
// Two processes of one epoch share a port and so never live together: once the later one is accepted,
// the earlier one cannot have seen the challenge. Pieces and confirmations count only for their addressee.
//
// Resending: silence brings only small probes, so a peer that is merely slow is not flooded. The peer
// reports a gap when a frame starts past what it has, and the sender goes back, once for each round.
#pragma once

#include <chrono>

#include "transport/frame.hpp"
#include "transport/message_stream.hpp"

namespace bora::internal {

class Link {
 public:
  using Time = std::chrono::steady_clock::time_point;

  /// The most that is sent and not confirmed, which bounds what ZeroMQ holds.
  static constexpr std::uint64_t kWindowBytes = std::uint64_t{4} << 20U;
  /// A confirmation waits for a frame that it can ride on, until either of these is reached.
  static constexpr std::chrono::milliseconds kConfirmDelay{20};
  static constexpr std::uint64_t kConfirmBytes = kWindowBytes / 8;
  static constexpr std::chrono::milliseconds kProbeInterval{100};
  /// After this long without progress, a new connection is tried: TCP may have backed off for minutes.
  static constexpr std::chrono::milliseconds kStallLimit{1200};

  class Host {
   public:
    virtual ~Host() = default;
    /// As in `Mesh::Listener`. They may call `send`.
    virtual void met(bool replaces, std::vector<std::string> unconfirmed) = 0;
    virtual void received(std::string_view message) = 0;
    /// Room for a frame, which `transmit` sends or loses.
    virtual char* allocate(std::size_t bytes) = 0;
    virtual void transmit() = 0;
    /// Gives up the connection to the peer and the frames that wait in it, and starts another.
    virtual void reconnect() = 0;
  };

  struct Options {
    std::uint64_t group = 0;
    std::uint32_t self = 0;
    std::uint32_t peer = 0;
    std::uint64_t epoch = 0;
    std::uint64_t peerEpoch = 0;
    /// Random, and not 0.
    std::uint64_t incarnation = 0;
    std::size_t maxMessageBytes = 0;
  };

  Link(const Options& options, Host& host, Time now);

  void send(std::string message) { outgoing_.append(std::move(message)); }
  /// From now on, only a process of this higher epoch is heard.
  void expectEpoch(std::uint64_t epoch, Time now);
  void receive(const FrameHeader& header, std::string_view piece, Time now);
  /// Transmits what is due. Returns when to call again, if nothing is sent or received before.
  Time flush(Time now);

  /// Frames and messages that no correct peer sends.
  [[nodiscard]] std::uint64_t malformed() const { return impossibleFrames_ + incoming_.skipped(); }

 private:
  static constexpr Time kNever = Time::max();

  void meet(std::uint64_t incarnation);
  void takeConfirmation(const FrameHeader& header);
  void takePiece(const FrameHeader& header, std::string_view piece, Time now);
  void transmit(std::size_t pieceBytes, bool asks, bool stalled);

  Options options_;
  Host& host_;
  OutgoingStream outgoing_;
  IncomingStream incoming_;

  /// The incarnation that was met last, or 0.
  std::uint64_t peer_ = 0;
  /// The peer has met this process too, so pieces may be sent.
  bool mutual_ = false;
  /// Counts up from the incarnation, so no two processes use the same one.
  std::uint64_t challenge_;
  std::uint64_t echo_ = 0;
  std::uint64_t round_ = 1;
  std::uint64_t gapRound_ = 0;
  /// The last confirmation that was transmitted.
  std::uint64_t reported_ = 0;
  std::uint64_t impossibleFrames_ = 0;

  /// When a frame must leave, even an empty one.
  Time answerAt_;
  /// Since when a meeting or a confirmation has been awaited without progress.
  Time waitingSince_ = kNever;
  Time probeAt_ = kNever;
  Time connectedAt_;
  bool peerStalled_ = false;
};

}  // namespace bora::internal
