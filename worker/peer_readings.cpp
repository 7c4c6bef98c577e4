#include "worker/peer_readings.hpp"

#include <algorithm>

namespace bora::internal {

void PeerReadings::connect(std::size_t self, std::size_t workers, std::function<void()> wake) {
  self_ = self;
  wake_ = std::move(wake);
  for (std::size_t peer = 0; peer < workers; ++peer) {
    if (peer != self) peers_.try_emplace(peer);
  }
}

PeerReadings::Round PeerReadings::request() {
  const std::lock_guard lock{mutex_};
  hasNews_ = true;
  wake_();
  return ++round_;
}

bool PeerReadings::allAnswered(Round round) const {
  const std::lock_guard lock{mutex_};
  return std::ranges::all_of(peers_, [&](const auto& peer) { return peer.second.answered >= round; });
}

std::vector<WorkerReading> PeerReadings::answers(Round round) const {
  const std::lock_guard lock{mutex_};
  std::vector<WorkerReading> readings;
  for (const auto& [index, peer] : peers_) {
    if (peer.answered >= round && peer.reading) readings.emplace_back(*peer.reading).index = index;
  }
  return readings;
}

void PeerReadings::meet(std::size_t peer) {
  const std::lock_guard lock{mutex_};
  peers_.at(peer) = {.canBeAsked = true};
  hasNews_ = true;
}

std::vector<std::size_t> PeerReadings::takeQuestions() {
  if (!hasNews_) return {};
  const std::lock_guard lock{mutex_};
  hasNews_ = false;
  std::vector<std::size_t> due;
  for (auto& [index, peer] : peers_) {
    if (!peer.canBeAsked || peer.asked == round_) continue;
    peer.canBeAsked = false;
    peer.asked = round_;
    due.push_back(index);
  }
  return due;
}

void PeerReadings::hear(std::size_t peer, std::optional<WorkerReading> reading) {
  const std::lock_guard lock{mutex_};
  Peer& known = peers_.at(peer);
  known = {true, known.asked, known.asked, std::move(reading)};
  hasNews_ = true;
}

}  // namespace bora::internal
