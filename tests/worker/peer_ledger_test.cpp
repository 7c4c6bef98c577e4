#include "worker/cluster/peer_ledger.hpp"

#include <gmock/gmock.h>

namespace bora::internal {
namespace {

using testing::ElementsAre;

std::string send(PeerLedger& ledger, const Message& message) {
  std::string wire = toWire(message);
  ledger.noteSent(headerOf(wire).value(), wire);
  return wire;
}

Message batch(std::uint32_t tuples) {
  return {.from = 1, .to = 2, .tuples = tuples, .charge = 100 * tuples};
}

bool credit(PeerLedger& ledger, std::uint64_t tuples) {
  return ledger.noteCredit(headerOf(toWire(1, 2, {tuples, 100 * tuples, 8})).value());
}

TEST(PeerLedger, ARestartRefundsWhatDiedAndResendsTheRest) {
  for (const bool mayRepeat : {true, false}) {
    PeerLedger ledger;
    send(ledger, batch(1));
    send(ledger, batch(2));
    const std::string unconfirmed = send(ledger, batch(4));
    ASSERT_TRUE(credit(ledger, 1));
    const PeerLedger::Recovery recovery = ledger.restart({unconfirmed, toWire(2, 1, {1, 1, 1})}, mayRepeat);
    EXPECT_EQ(recovery.refunds.at({1, 2}).tuples, mayRepeat ? 2U : 6U);
    EXPECT_EQ(recovery.refunds.at({1, 2}).bytes, mayRepeat ? 200U : 600U);
    EXPECT_EQ(recovery.resend, mayRepeat ? std::vector{unconfirmed} : std::vector<std::string>{});
    EXPECT_EQ(credit(ledger, 4), mayRepeat);
    EXPECT_FALSE(credit(ledger, 1));
    EXPECT_EQ(ledger.life(), 1U);
  }
}

TEST(PeerLedger, ANewLifeHearsTheLastOfEachMarkerAfterTheData) {
  PeerLedger ledger;
  send(ledger, {.kind = MessageKind::Draining, .from = 1, .to = 2, .argument = 1});
  const std::string data = send(ledger, batch(1));
  const std::string calm = send(ledger, {.kind = MessageKind::Draining, .from = 1, .to = 2, .argument = 0});
  const std::string end = send(ledger, {.kind = MessageKind::End, .from = 1, .to = 2});
  EXPECT_THAT(ledger.restart({data, calm, end}, true).resend, ElementsAre(data, end, calm));
  EXPECT_THAT(ledger.restart({}, true).resend, ElementsAre(end, calm));
}

TEST(PeerLedger, AThrottleDiesWithItsSenderAndAnEndDoesNot) {
  PeerLedger ledger;
  ledger.noteReceived(headerOf(toWire({.kind = MessageKind::Throttle, .from = 2, .to = 1, .argument = 1})).value());
  ledger.noteReceived(headerOf(toWire({.kind = MessageKind::End, .from = 3, .to = 4})).value());
  const PeerLedger::Recovery recovery = ledger.restart({}, true);
  ASSERT_EQ(recovery.releases.size(), 1U);
  EXPECT_EQ(toWire(recovery.releases[0]), toWire({.kind = MessageKind::Throttle, .from = 2, .to = 1, .argument = 0}));
  EXPECT_TRUE(ledger.hasEnded({3, 4}));
  EXPECT_FALSE(ledger.hasEnded({2, 1}));
  ledger.noteReceived(headerOf(toWire({.kind = MessageKind::End, .from = 5, .to = 4, .argument = 1})).value());
  EXPECT_TRUE(ledger.isComplete({3, 4}));
  EXPECT_FALSE(ledger.isComplete({5, 4}));
}

TEST(WireFormat, RefusesShortMessagesAndCommands) {
  EXPECT_FALSE(headerOf(toWire(batch(1)).substr(0, 23)));
  EXPECT_FALSE(headerOf(toWire({.kind = MessageKind::Drain})));
}

}  // namespace
}  // namespace bora::internal
