// The replay policy of Bora's own spouts, for any spout to use.
// It is for one thread, which is usually the spout task's.
#pragma once

#include <chrono>
#include <optional>
#include <queue>
#include <unordered_map>

#include <bora/task_context.hpp>

namespace bora {

/// The stream on which a spout emits what it has given up on.
inline constexpr std::string_view kDeadLetterStream = "dead-letter";

/// Says when each failed tuple is due again, and when it has been tried enough. The wait starts at
/// `topology.replay.backoff.millis` and doubles up to `topology.replay.max.backoff.millis`.
/// It holds one entry for each tuple that has failed and is not settled.
class Replays {
 public:
  using Clock = std::chrono::steady_clock;

  struct Due {
    MessageId id;
    int failures;
    /// It has been replayed `topology.max.replays` times: send it to the dead-letter stream if
    /// that has subscribers, and otherwise `escalate` and replay it.
    bool exhausted;
  };

  explicit Replays(const Config& config = {});

  void failed(MessageId id, Clock::time_point now = Clock::now());
  /// The tuple was acked, or given up on.
  void settled(MessageId id) {
    if (!failures_.empty()) failures_.erase(id);
  }

  /// Whether any failed tuple has yet to be taken. Ask this first: it reads no clock.
  [[nodiscard]] bool waiting() const { return !schedule_.empty(); }
  /// Takes the tuple that has been due the longest, if any is.
  std::optional<Due> takeDue(Clock::time_point now = Clock::now());
  /// The time until the next is due, for `SpoutCollector::wakeAfter`. Requires `waiting()`.
  [[nodiscard]] Clock::duration untilNext(Clock::time_point now = Clock::now()) const;

 private:
  using Appointment = std::pair<Clock::time_point, MessageId>;

  int maxReplays_;
  Clock::duration firstBackoff_;
  Clock::duration maxBackoff_;
  std::unordered_map<MessageId, int> failures_;
  std::priority_queue<Appointment, std::vector<Appointment>, std::greater<>> schedule_;
};

}  // namespace bora
