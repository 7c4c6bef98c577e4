// The link's protocol, on a simulated network with a simulated clock.
#include "transport/link.hpp"

#include <array>
#include <map>
#include <memory>
#include <random>
#include <set>

#include <gtest/gtest.h>

namespace bora::internal {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMaxMessage = 8'000'000;

std::string answerTo(std::string_view question) {
  return std::string{question}.append(1, '!').substr(1);
}

struct Network {
  explicit Network(std::uint64_t seed) : random(seed) {}
  bool chance(double probability) { return std::bernoulli_distribution{probability}(random); }

  std::mt19937_64 random;
  Link::Time now;
  double loss = 0;
  double doubling = 0;
  /// Of being held for up to three seconds.
  double lateness = 0;
  std::multimap<Link::Time, std::string> frames;
  /// For each side: its connection swallows everything until it is replaced.
  std::array<bool, 2> stuck{};
  bool cut = false;
  std::size_t frameCount = 0;
  std::size_t byteCount = 0;
};

class Node final : public Link::Host {
 public:
  struct Meeting {
    bool replaces;
    std::vector<std::string> unconfirmed;
    std::uint64_t incarnation;
    std::vector<std::string> sent{};
    std::vector<std::string> received{};
  };

  Node(Network& network, std::uint32_t side, std::uint64_t epoch, std::uint64_t peerEpoch)
      : incarnation(network.random() | 1U),
        link({.self = side,
              .peer = 1 - side,
              .epoch = epoch,
              .peerEpoch = peerEpoch,
              .incarnation = incarnation,
              .maxMessageBytes = kMaxMessage},
             *this, network.now),
        network_(network),
        side_(side) {}

  void send(std::string message) {
    (meetings.empty() ? early_ : meetings.back().sent).push_back(message);
    link.send(std::move(message));
    due = {};
  }

  void deliver(const FrameHeader& header, std::string_view piece) {
    speaker_ = header.incarnation;
    link.receive(header, piece, network_.now);
    due = {};
  }

  void met(bool replaces, std::vector<std::string> unconfirmed) override {
    meetings.push_back({replaces, std::move(unconfirmed), speaker_, std::exchange(early_, {})});
  }
  void received(std::string_view message) override {
    ASSERT_FALSE(meetings.empty());
    EXPECT_EQ(meetings.back().incarnation, speaker_);
    meetings.back().received.emplace_back(message);
    if (message.starts_with('?')) send(answerTo(message));
  }
  char* allocate(std::size_t bytes) override {
    frame_.resize(bytes);
    return frame_.data();
  }
  void transmit() override {
    ++network_.frameCount;
    network_.byteCount += frame_.size();
    if (network_.cut) network_.stuck.at(side_) = true;
    if (network_.stuck.at(side_) || network_.chance(network_.loss)) return;
    do {
      const auto delay = network_.chance(network_.lateness) ? network_.random() % 3000 : 1;
      network_.frames.emplace(network_.now + std::chrono::milliseconds{delay}, frame_);
    } while (network_.chance(network_.doubling));
  }
  void reconnect() override { network_.stuck.at(side_) = false; }

  std::uint64_t incarnation;
  Link link;
  Link::Time due;
  std::vector<Meeting> meetings;

 private:
  Network& network_;
  std::uint32_t side_;
  std::string frame_;
  std::uint64_t speaker_ = 0;
  std::vector<std::string> early_;
};

struct World : Network {
  explicit World(std::uint64_t seed = 1) : Network(seed) {
    start(0);
    start(1);
  }

  Node& start(std::uint32_t side, std::uint64_t epoch = 0) {
    everyone.push_back(std::make_unique<Node>(*this, side, epoch, 0));
    return *(living.at(side) = everyone.back().get());
  }

  /// A link is flushed only when it has asked to be, so a timer that it forgets shows as a hang.
  void run(std::chrono::milliseconds time) {
    for (const auto end = now + time; now < end; now += 1ms) {
      while (!frames.empty() && frames.begin()->first <= now) {
        const auto frame = frames.extract(frames.begin());
        std::string_view piece = frame.mapped();
        const FrameHeader header = FrameHeader::take(piece).value();
        living.at(header.to)->deliver(header, piece);
      }
      for (Node* node : living) {
        if (node->due <= now) node->due = node->link.flush(now);
      }
    }
  }

  Node& a() { return *living[0]; }
  Node& b() { return *living[1]; }

  std::vector<std::unique_ptr<Node>> everyone;
  std::array<Node*, 2> living{};
};

using Texts = std::vector<std::string>;

/// What `sender` gave to the process that it met in one meeting, against what that process got.
void checkMeeting(const World& world, const Node& sender, std::size_t index) {
  const Node::Meeting& meeting = sender.meetings[index];
  EXPECT_EQ(meeting.replaces, index > 0);
  Texts got;
  bool later = index == 0;
  for (const auto& node : world.everyone) {
    if (node->incarnation == meeting.incarnation) {
      EXPECT_TRUE(later) << "went back to an older process";
      for (const auto& other : node->meetings) {
        if (other.incarnation == sender.incarnation) got = other.received;
      }
    }
    later = later || node->incarnation == sender.meetings[index - 1].incarnation;
  }
  ASSERT_LE(got.size(), meeting.sent.size());
  EXPECT_TRUE(std::equal(got.begin(), got.end(), meeting.sent.begin()));
  if (index + 1 == sender.meetings.size()) return;

  const Texts& returned = sender.meetings[index + 1].unconfirmed;
  ASSERT_LE(returned.size(), meeting.sent.size());
  EXPECT_TRUE(std::equal(returned.rbegin(), returned.rend(), meeting.sent.rbegin()));
  EXPECT_GE(got.size() + returned.size(), meeting.sent.size()) << "a message vanished";
  const std::set<std::string> answers{meeting.received.begin(), meeting.received.end()};
  for (const std::string& message : returned) {
    EXPECT_FALSE(message.starts_with('?') && answers.contains(answerTo(message))) << "answered, yet unconfirmed";
  }
}

TEST(Link, DeliversOnceAndInOrderDespiteLossDoublingDelayAndRestarts) {
  for (std::uint64_t seed = 1; seed <= 60 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    World world{seed};
    world.loss = 0.1 * static_cast<double>(seed % 4);
    world.doubling = 0.1;
    world.lateness = 0.1 * static_cast<double>(seed % 3);
    for (int step = 0; step < 600; ++step) {
      const auto side = static_cast<std::uint32_t>(world.random() % 2);
      // In bursts, so that some processes die before they are met.
      if (world.chance(step % 100 < 10 ? 0.3 : 0.002)) world.start(side);
      const std::size_t padding = world.random() % (world.chance(0.01) ? 200'000 : 50);
      const std::string text =
          std::string(1, world.chance(0.5) ? '?' : '.').append(std::to_string(step)).append(padding, 'x');
      world.living.at(side)->send(world.chance(0.05) ? "" : text);
      world.run(std::chrono::milliseconds{world.random() % 20});
    }
    world.run(30s);

    for (const auto& node : world.everyone) {
      EXPECT_EQ(node->link.malformed(), 0U);
      for (std::size_t i = 0; i < node->meetings.size(); ++i) checkMeeting(world, *node, i);
    }
    ASSERT_FALSE(world.a().meetings.empty() || world.b().meetings.empty());
    EXPECT_EQ(world.a().meetings.back().incarnation, world.b().incarnation);
    EXPECT_TRUE(world.a().meetings.back().sent == world.b().meetings.back().received);
    EXPECT_TRUE(world.b().meetings.back().sent == world.a().meetings.back().received);
  }
}

TEST(Link, CoalescesSmallMessagesAndThenFallsSilent) {
  World world;
  world.run(50ms);
  world.frameCount = 0;
  for (int i = 0; i < 1000; ++i) world.a().send("message");
  world.run(60s);
  EXPECT_EQ(world.b().meetings.at(0).received.size(), 1000U);
  EXPECT_EQ(world.frameCount, 2U) << "one piece and one confirmation";
  EXPECT_EQ(world.a().due, Link::Time::max());
}

TEST(Link, SendsASilentPeerOneWindowAndThenOnlyProbes) {
  World world;
  world.run(50ms);
  world.cut = true;
  world.a().send(std::string(kMaxMessage, 'x'));
  world.run(60s);
  EXPECT_LT(world.byteCount, Link::kWindowBytes + 100'000);
  world.cut = false;
  world.run(2s);
  EXPECT_EQ(world.b().meetings.at(0).received.size(), 1U);
}

TEST(Link, ReplacesAConnectionThatOnlyCarriedConfirmations) {
  World world;
  world.run(50ms);
  world.stuck[1] = true;
  world.a().send("one");
  world.run(2s);
  EXPECT_EQ(world.b().meetings.at(0).received, Texts{"one"});
  EXPECT_EQ(world.a().due, Link::Time::max()) << "still waits for the confirmation";
}

TEST(Link, MeetsAHigherEpochOnlyWhenToldAndThenDropsTheOldOne) {
  World world;
  world.run(50ms);
  Node& old = world.b();
  world.start(1, 5).send("new");
  world.a().send("lost");
  world.run(5s);
  ASSERT_EQ(world.a().meetings.size(), 1U);

  world.a().link.expectEpoch(5, world.now);
  world.a().send("waiting");
  world.run(50ms);
  ASSERT_EQ(world.a().meetings.size(), 2U);
  EXPECT_EQ(world.a().meetings[1].unconfirmed, (Texts{"lost", "waiting"}));

  world.living[1] = &old;
  old.send("stale");
  world.run(5s);
  world.start(1, 0).send("stale");
  world.run(5s);
  ASSERT_EQ(world.a().meetings.size(), 2U);
  EXPECT_EQ(world.a().meetings[1].received, Texts{"new"});
}

TEST(Link, PassesOverAMessageBeyondTheLimit) {
  World world;
  world.a().send(std::string(kMaxMessage + 1, 'x'));
  world.a().send("next");
  world.run(1s);
  EXPECT_EQ(world.b().meetings.at(0).received, Texts{"next"});
  EXPECT_EQ(world.b().link.malformed(), 1U);
}

TEST(Link, DropsAConfirmationOfWhatWasNeverSent) {
  World world;
  world.run(50ms);
  world.a().deliver({.incarnation = world.b().incarnation, .addressee = world.a().incarnation, .confirmed = 99}, {});
  EXPECT_EQ(world.a().link.malformed(), 1U);
  world.a().send("one");
  world.run(50ms);
  EXPECT_EQ(world.b().meetings.at(0).received, Texts{"one"});
}

}  // namespace
}  // namespace bora::internal
