// Decides how far a bolt's input may run ahead of its child.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <deque>
#include <optional>

namespace bora::internal {

/// Tuples are numbered in the order of sending. A child has *reached* one once it has settled that or a later one, or
/// has answered a heartbeat sent after it. So a child may hold tuples without closing the window, and one that reads
/// ahead, as Storm's adapters do while they wait for task ids, cannot pile them up.
///
/// The window holds about `kWorkAhead` of work: enough to keep a quick child busy, while a slow one leaves its share
/// to other tasks. A plain state machine, which is handed the time.
class InputWindow {
 public:
  using Clock = std::chrono::steady_clock;

  static constexpr Clock::duration kWorkAhead = std::chrono::milliseconds{50};
  static constexpr Clock::duration kHeartbeatPeriod = std::chrono::seconds{1};

  enum class Purpose : std::uint8_t { Liveness, Pacing, Tick, Barrier };

  /// For a new child, whose first tuple will follow the one numbered `lastSent`.
  InputWindow(std::int64_t maxSize, std::int64_t lastSent)
      : maxSize_(maxSize), sent_(lastSent), reached_(lastSent), covered_(lastSent) {}

  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] std::int64_t lastSent() const { return sent_; }
  [[nodiscard]] std::int64_t lastReached() const { return reached_; }

  /// A tuple that goes `alone` shares the window with no other. A window that has filled admits none until a quarter
  /// of it is free, so that each ack does not cost a write.
  [[nodiscard]] bool admits(bool alone) const {
    if (alone || sentAlone_) return sent_ == reached_;
    return sent_ - reached_ < size_ && reached_ >= reopensAt_;
  }
  void noteSent(bool alone) {
    ++sent_;
    sentAlone_ = alone;
    if (sent_ - reached_ >= size_) reopensAt_ = reached_ + size_ / 4;
  }
  void noteSettled(std::int64_t number) { reached_ = std::max(reached_, number); }

  /// One follows each half of the window, so that its answer makes room while the child works on the other half.
  /// `isStalled` says that a tuple is waiting to be admitted.
  [[nodiscard]] bool needsPacing(bool isStalled) const {
    return unanswered_.size() < kMaxUnanswered && sent_ - covered_ >= (isStalled ? 1 : (size_ + 1) / 2);
  }
  [[nodiscard]] Clock::time_point livenessDueAt() const {
    return unanswered_.empty() ? lastHeartbeatAt_ + kHeartbeatPeriod : Clock::time_point::max();
  }
  void noteHeartbeat(Purpose purpose, Clock::time_point now) {
    unanswered_.push_back({purpose, sent_, sent_ - reached_, now});
    covered_ = sent_;
    lastHeartbeatAt_ = now;
  }

  /// Returns the purpose of the heartbeat that this answers, if any.
  std::optional<Purpose> noteSync(Clock::time_point now) {
    if (unanswered_.empty()) return std::nullopt;
    const Heartbeat answered = unanswered_.front();
    unanswered_.pop_front();
    noteSettled(answered.follows);
    if (answered.purpose == Purpose::Pacing && answered.backlog > 0) {
      const std::int64_t fitting = kWorkAhead * answered.backlog / std::max(now - answered.sentAt, Clock::duration{1});
      size_ = std::clamp<std::int64_t>(fitting, 1, std::min(2 * size_, maxSize_));
    }
    return answered.purpose;
  }

  [[nodiscard]] bool awaits(Purpose purpose) const {
    return std::ranges::find(unanswered_, purpose, &Heartbeat::purpose) != unanswered_.end();
  }
  /// Since when the child has owed an answer.
  [[nodiscard]] std::optional<Clock::time_point> owedSince() const {
    return unanswered_.empty() ? std::nullopt : std::optional{unanswered_.front().sentAt};
  }

 private:
  static constexpr std::size_t kMaxUnanswered = 16;

  struct Heartbeat {
    Purpose purpose;
    std::int64_t follows;
    std::int64_t backlog;
    Clock::time_point sentAt;
  };

  std::int64_t maxSize_;
  std::int64_t size_ = 1;
  std::int64_t sent_;
  std::int64_t reached_;
  std::int64_t reopensAt_ = 0;
  /// The last tuple that a heartbeat follows.
  std::int64_t covered_;
  bool sentAlone_ = false;
  std::deque<Heartbeat> unanswered_;
  Clock::time_point lastHeartbeatAt_;
};

}  // namespace bora::internal
