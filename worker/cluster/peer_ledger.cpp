#include "worker/cluster/peer_ledger.hpp"

#include "worker/flow_control.hpp"

namespace bora::internal {

void PeerLedger::noteSent(const WireHeader& header, std::string_view wire) {
  const ChannelId channel{header.from, header.to};
  if (header.is(MessageKind::Tuples)) {
    Credit& lent = lent_[channel];
    lent.tuples += header.tuples;
    lent.bytes += header.charge;
  } else if (!header.is(MessageKind::Acks) && header.kind != WireHeader::kCredit) {
    markersSent_[{header.kind, channel}] = wire;
  }
}

bool PeerLedger::noteCredit(const WireHeader& credit) {
  const auto lent = lent_.find({credit.to, credit.from});
  if (lent == lent_.end() || lent->second.tuples < credit.tuples || lent->second.bytes < credit.charge) return false;
  lent->second.tuples -= credit.tuples;
  lent->second.bytes -= credit.charge;
  return true;
}

void PeerLedger::noteReceived(const WireHeader& header) {
  const ChannelId channel{header.from, header.to};
  if (header.is(MessageKind::End)) ended_.emplace(channel, header.argument == 0);
  if (!header.is(MessageKind::Draining) && !header.is(MessageKind::Throttle)) return;
  if (header.argument != 0) {
    requestsInForce_.emplace(header.kind, channel);
  } else {
    requestsInForce_.erase({header.kind, channel});
  }
}

PeerLedger::Recovery PeerLedger::restart(std::vector<std::string> unconfirmed, bool mayRepeat) {
  ++life_;
  Recovery recovery;
  recovery.refunds = std::exchange(lent_, {});
  for (std::string& wire : unconfirmed) {
    const std::optional<WireHeader> header = headerOf(wire);
    if (!mayRepeat || !header || !header->is(MessageKind::Tuples)) continue;
    noteSent(*header, wire);
    recovery.resend.push_back(std::move(wire));
  }
  for (auto& [channel, refund] : recovery.refunds) {
    const Credit& stillLent = lent_[channel];
    refund = {refund.tuples - stillLent.tuples, refund.bytes - stillLent.bytes, CreditAccount::kFirstWindow};
  }
  for (const auto& [id, wire] : markersSent_) recovery.resend.push_back(wire);
  for (const auto& [kind, channel] : std::exchange(requestsInForce_, {})) {
    recovery.releases.push_back({.kind = static_cast<MessageKind>(kind), .from = channel.first, .to = channel.second});
  }
  return recovery;
}

}  // namespace bora::internal
