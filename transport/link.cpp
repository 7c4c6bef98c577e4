#include "transport/link.hpp"

#include <algorithm>
#include <utility>

namespace bora::internal {

Link::Link(const Options& options, Host& host, Time now)
    : options_(options),
      host_(host),
      incoming_(options.maxMessageBytes),
      challenge_(options.incarnation),
      answerAt_(now),
      connectedAt_(now) {}

void Link::expectEpoch(std::uint64_t epoch, Time now) {
  options_.peerEpoch = epoch;
  mutual_ = false;
  waitingSince_ = kNever;
  answerAt_ = connectedAt_ = now;
}

void Link::receive(const FrameHeader& header, std::string_view piece, Time now) {
  if (header.epoch != options_.peerEpoch) return;
  echo_ = header.challenge;
  peerStalled_ = peerStalled_ || header.stalled;
  const bool stranger = header.incarnation != peer_;
  const bool addressed = header.addressee == options_.incarnation;
  if (stranger || !addressed || header.asks) answerAt_ = now;
  if (stranger) {
    if (header.echo != challenge_) return;
    meet(header.incarnation);
  }
  if (!addressed) return;
  if (header.confirmed > outgoing_.end()) {
    ++impossibleFrames_;
    return;
  }
  if (!std::exchange(mutual_, true)) waitingSince_ = kNever;
  // In this order, no message is still unconfirmed when the answer to it is delivered.
  takeConfirmation(header);
  takePiece(header, piece, now);
}

void Link::meet(std::uint64_t incarnation) {
  const bool replaces = std::exchange(peer_, incarnation) != 0;
  ++challenge_;
  mutual_ = false;
  round_ = 1;
  gapRound_ = reported_ = 0;
  waitingSince_ = kNever;
  incoming_.reset();
  host_.met(replaces, replaces ? outgoing_.reset() : std::vector<std::string>{});
}

void Link::takeConfirmation(const FrameHeader& header) {
  if (header.confirmed > outgoing_.confirmed()) {
    outgoing_.confirm(header.confirmed);
    waitingSince_ = kNever;
  }
  if (header.gapRound == round_) {
    ++round_;
    outgoing_.rewind();
    waitingSince_ = kNever;
  }
}

void Link::takePiece(const FrameHeader& header, std::string_view piece, Time now) {
  if (header.offset > incoming_.offset()) {
    if (header.round > gapRound_) {
      gapRound_ = header.round;
      answerAt_ = now;
    }
    return;
  }
  if (piece.empty()) return;
  piece.remove_prefix(std::min<std::uint64_t>(incoming_.offset() - header.offset, piece.size()));
  while (const auto message = incoming_.next(piece)) host_.received(*message);
  answerAt_ = std::min(answerAt_, incoming_.offset() - reported_ >= kConfirmBytes ? now : now + kConfirmDelay);
}

Link::Time Link::flush(Time now) {
  const bool stalled = waitingSince_ != kNever && now - waitingSince_ >= kStallLimit;
  // A stalled peer may be waiting for confirmations that are stuck in this side's connection.
  if ((std::exchange(peerStalled_, false) || stalled) && now - connectedAt_ >= kStallLimit) {
    connectedAt_ = answerAt_ = now;
    host_.reconnect();
  }

  while (mutual_) {
    const std::uint64_t limit = std::min(outgoing_.end(), outgoing_.confirmed() + kWindowBytes);
    if (outgoing_.cursor() >= limit) break;
    transmit(std::min<std::uint64_t>(limit - outgoing_.cursor(), FrameHeader::kMaxPieceBytes), false, false);
  }

  if (mutual_ && outgoing_.confirmed() == outgoing_.end()) {
    waitingSince_ = probeAt_ = kNever;
  } else if (waitingSince_ == kNever) {
    waitingSince_ = now;
    probeAt_ = now + kProbeInterval;
  }
  const bool probing = now >= probeAt_;
  if (probing) probeAt_ = now + kProbeInterval;
  if (probing || now >= answerAt_) transmit(0, probing, probing && stalled);
  return std::min(probeAt_, answerAt_);
}

void Link::transmit(std::size_t pieceBytes, bool asks, bool stalled) {
  reported_ = incoming_.offset();
  answerAt_ = kNever;
  char* frame = host_.allocate(FrameHeader::kBytes + pieceBytes);
  FrameHeader{.asks = asks,
              .stalled = stalled,
              .from = options_.self,
              .to = options_.peer,
              .group = options_.group,
              .epoch = options_.epoch,
              .incarnation = options_.incarnation,
              .addressee = peer_,
              .challenge = challenge_,
              .echo = echo_,
              .offset = outgoing_.cursor(),
              .confirmed = reported_,
              .round = round_,
              .gapRound = gapRound_}
      .write(frame);
  outgoing_.read(frame + FrameHeader::kBytes, pieceBytes);
  host_.transmit();
}

}  // namespace bora::internal
