#include <bora/replays.hpp>

namespace bora {

using std::chrono::milliseconds;

Replays::Replays(const Config& config)
    : maxReplays_(config.get<int>("topology.max.replays")),
      firstBackoff_(milliseconds{config.get<int>("topology.replay.backoff.millis")}),
      maxBackoff_(milliseconds{config.get<int>("topology.replay.max.backoff.millis")}) {}

void Replays::failed(MessageId id, Clock::time_point now) {
  const int failures = ++failures_[id];
  Clock::duration backoff = firstBackoff_;
  for (int i = 1; i < std::min(failures, 64) && backoff < maxBackoff_; ++i) backoff *= 2;
  // The failure that exhausts a tuple is acted on at once.
  schedule_.emplace(failures - 1 == maxReplays_ ? now : now + std::min(backoff, maxBackoff_), id);
}

std::optional<Replays::Due> Replays::takeDue(Clock::time_point now) {
  while (waiting() && schedule_.top().first <= now) {
    const MessageId id = schedule_.top().second;
    schedule_.pop();
    if (const auto entry = failures_.find(id); entry != failures_.end()) {
      return Due{id, entry->second, entry->second > maxReplays_};
    }
  }
  return std::nullopt;
}

Replays::Clock::duration Replays::untilNext(Clock::time_point now) const {
  return std::max(schedule_.top().first - now, Clock::duration::zero());
}

}  // namespace bora
