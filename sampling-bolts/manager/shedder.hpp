// Decides how much load to shed for a latency or a cpu goal. A plain state machine that is handed the time.
//
// It works in turns: wait until the present share has reached every queue, measure, and work out from that which share
// the topology can afford. No error is summed up, so delayed feedback cannot make it swing. The share falls at once,
// and rises only to the least that was affordable of late. A short calm wipes that memory, unless overloads have been
// coming back after such lulls. It then spans them, so the share stays down between bursts.
#pragma once

#include <vector>

#include "sampling-bolts/manager/meters.hpp"

namespace bora::internal {

class Shedder {
 public:
  explicit Shedder(double floor) : floor_(floor) {}

  /// To be called several times in 200 ms.
  void step(Seconds now, const Goal& goal, const Pressure& pressure);

  /// What to keep, from the floor to 1.
  [[nodiscard]] double share() const { return share_; }
  [[nodiscard]] bool isAtFloor() const { return share_ < 1 && share_ <= floor_; }
  /// The goal that keeps the share below 1.
  [[nodiscard]] Goal::Kind cause() const { return cause_; }

 private:
  /// What one turn has measured.
  struct Turn {
    Seconds start{};
    std::optional<Seconds> firstLag{};
    // Sums over the steps.
    double steps = 0;
    double busy = 0;
    double cores = 0;
    double relievedCores = 0;
  };
  struct Affordable {
    double share = 1;
    Goal::Kind cause = Goal::Kind::Latency;
    /// When it is forgotten.
    Seconds until{};
  };
  /// The worst of any step.
  struct Peaks {
    Seconds latency{};
    Seconds queueDelay{};
    double busy = 0;
  };
  /// The shares that keep up with the input, and that also work off the backlog.
  struct LatencyShares {
    double lasting = 1;
    double draining = 1;
    /// The bolts cannot keep up, or tuples have waited too long in the queues.
    bool isOverloaded = false;
  };

  void decide(Seconds now, const Goal& goal, const Pressure& pressure);
  void watchForBursts(Seconds now, const LatencyShares& shares);
  [[nodiscard]] bool isInBursts() const { return lull_ > Seconds{}; }
  [[nodiscard]] LatencyShares sharesForLatency(Seconds now, Seconds goal, const Pressure& pressure) const;
  [[nodiscard]] double shareForCpu(double goal) const;

  double floor_;
  double share_ = 1;
  Goal::Kind cause_ = Goal::Kind::Latency;
  Goal goal_;
  Seconds settledAt_{};
  bool wasCut_ = false;
  Peaks peaks_;  // since the last decision
  std::optional<Turn> turn_;
  std::vector<Affordable> recent_;

  /// The last turn that could afford all input, and the last that could not.
  Seconds calmAt_ = Seconds::min();
  Seconds pressedAt_ = Seconds::min();
  /// The longest lull between the present bursts. Zero if there are none.
  Seconds lull_{};
};

}  // namespace bora::internal
