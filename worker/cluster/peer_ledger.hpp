// What one worker must remember of another, so that the other's death loses no credit and no marker.
#pragma once

#include <map>
#include <set>

#include "worker/cluster/wire_format.hpp"

namespace bora::internal {

/// A plain state machine. Flow state belongs to one life of the peer, and starts afresh with the next.
class PeerLedger {
 public:
  /// From a sending executor to a receiving one.
  using ChannelId = std::pair<ExecutorId, ExecutorId>;

  /// Counts the peer's restarts.
  [[nodiscard]] std::uint32_t life() const { return life_; }

  void noteSent(const WireHeader& header, std::string_view wire);
  /// Returns false if the peer gives back more than it was lent.
  [[nodiscard]] bool noteCredit(const WireHeader& credit);
  void noteReceived(const WireHeader& header);

  /// Whether this channel from the peer has ended, in this life of the peer or an earlier one.
  [[nodiscard]] bool hasEnded(ChannelId channel) const { return ended_.contains(channel); }
  /// Whether it ended with the sender's whole output, and not for a restart.
  [[nodiscard]] bool isComplete(ChannelId channel) const { return hasEnded(channel) && ended_.at(channel); }

  struct Recovery {
    /// For the peer's new life, in order. They are noted as sent already.
    std::vector<std::string> resend;
    /// For the batches that died with the old life.
    std::map<ChannelId, Credit> refunds;
    /// For executors here: they take back what the old life had asked of them.
    std::vector<Message> releases;
  };
  /// A batch in `unconfirmed` may have been executed, so it is sent again only if `mayRepeat`.
  Recovery restart(std::vector<std::string> unconfirmed, bool mayRepeat);

 private:
  using MarkerId = std::pair<std::uint8_t, ChannelId>;

  std::uint32_t life_ = 0;
  std::map<ChannelId, Credit> lent_;
  /// The last of each kind on each channel. Each states a condition, so hearing it twice does no harm.
  std::map<MarkerId, std::string> markersSent_;
  std::set<MarkerId> requestsInForce_;
  std::map<ChannelId, bool> ended_;
};

}  // namespace bora::internal
