// Lets the steps of a spout move its watermark element by element, so that what is late does not depend on timing.
// A clock is for its task's thread.
#pragma once

#include <bora/streams/stage.hpp>

namespace bora::detail {

/// A task's watermark, which may be ahead of the one that it has given. By itself, it stands still.
class EventClock {
 public:
  EventClock() = default;
  EventClock(const EventClock&) = delete;
  EventClock& operator=(const EventClock&) = delete;
  virtual ~EventClock() = default;

  [[nodiscard]] Time reached() const { return watermark_; }
  /// Call it before an element with this time goes on. It may drain the stage.
  void observe(Time time) {
    if (time < watermark_) [[unlikely]]
      return precedeLateElement();
    trail(time);
  }

 protected:
  virtual void precedeLateElement() {}
  void trail(Time time) {
    if (delay_ && time >= Time::min() + *delay_) watermark_ = std::max(watermark_, time - *delay_);
  }

  Time watermark_ = Time::min();
  /// Set while the watermark trails the times.
  std::optional<std::chrono::nanoseconds> delay_;
};

/// A stage that has a use for its host's clock, if that has one.
class ClockedStage : public Stage {
 public:
  /// `clock` outlasts the stage.
  virtual void follow(EventClock& clock) = 0;
};

}  // namespace bora::detail
