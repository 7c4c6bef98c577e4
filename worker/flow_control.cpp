#include "worker/flow_control.hpp"

#include <set>

namespace bora::internal {
namespace {

double toSeconds(Duration duration) {
  return std::chrono::duration<double>{duration}.count();
}

}  // namespace

std::vector<ExecutorId> sendersOf(const Topology& topology, const ComponentSpec& receiver) {
  std::set<ExecutorId> senders;
  for (const Edge& edge : receiver.inputs) {
    for (const ExecutorId sender : topology.components()[edge.source].executors()) senders.insert(sender);
  }
  return {senders.begin(), senders.end()};
}

QueueShare queueShare(const Config& receiverConfig, std::size_t senders) {
  const auto tuples = receiverConfig.get<std::uint64_t>("topology.executor.receive.buffer.size") / senders;
  const auto bytes = receiverConfig.get<std::uint64_t>("topology.executor.receive.buffer.bytes") / senders;
  return {static_cast<std::uint32_t>(std::max<std::uint64_t>(tuples, 1)), std::max<std::uint64_t>(bytes, 1)};
}

WindowSizer::WindowSizer(Duration queueTime, std::size_t senders)
    : horizon_(toSeconds(queueTime)), secondsPerSender_(horizon_ / static_cast<double>(senders)) {}

void WindowSizer::observe(Duration busy, std::uint32_t tuples) {
  // Being held back so soon shows that the first tuples passed quickly only because the queues below were empty.
  if (tuples == 0 && seconds_ < horizon_ / 2) {
    tuples_ = 0;
    seconds_ = horizon_ / 2;
  }
  seconds_ += toSeconds(busy);
  tuples_ += tuples;
  if (seconds_ > horizon_) {
    const double kept = horizon_ / 2 / seconds_;
    seconds_ *= kept;
    tuples_ *= kept;
  }
}

std::uint32_t WindowSizer::window() const {
  // A few quick tuples prove little, so the window grows only with the evidence. At first it grows slowly,
  // or fast bolts would take in seconds of work before a slow one below them has held them back.
  constexpr double kConvincingSeconds = 0.002;
  const double proven = CreditAccount::kFirstWindow + 4 * tuples_ * std::min(seconds_ / kConvincingSeconds, 1.0);
  const double affordable = seconds_ > 0 ? tuples_ / seconds_ * secondsPerSender_ : proven;
  // With two, one waits while the other is executed.
  return static_cast<std::uint32_t>(std::clamp(std::min(proven, affordable), 2.0, 1e9));
}

void Turnover::observe(TimePoint now, std::size_t before, std::size_t after) {
  closed_ += before - std::min(before, after);
  if (closed_ < goal_) return;
  if (goal_ > 0) time_ = now - start_;
  start_ = now;
  closed_ = 0;
  goal_ = before;
}

}  // namespace bora::internal
