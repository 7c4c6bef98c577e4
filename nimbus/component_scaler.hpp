// Follows the demand on one component, and says when it should have other executors. A plain state machine.
//
// It grows above 90% busy and shrinks below 45%, both to 70%, so no step leads to its opposite. A load that comes and
// goes still could, and so a shrink that is soon taken back makes the next one wait longer.
#pragma once

#include "nimbus/demand.hpp"
#include "worker/clock.hpp"

namespace bora::internal {

class ComponentScaler {
 public:
  struct Wish {
    int executors = 0;
    /// Otherwise it is not worth a rebalance yet, but may join one.
    bool isDue = false;
    std::string reason{};
  };

  /// `component` has bounds.
  explicit ComponentScaler(const GraphComponent& component);

  /// The most executors that may help it.
  [[nodiscard]] int ceiling() const;

  /// Takes what was measured between two times. Returns why it cannot get what it needs, if that is news.
  std::optional<std::string> observe(const ComponentLoad& load, const Demand& demand, TimePoint from, TimePoint to);
  /// As of the last call of `observe`.
  [[nodiscard]] const std::optional<Wish>& wish() const { return wish_; }

  /// There is a gap in the measurements, so every wait starts again.
  void interrupt();
  /// Its wish has come true.
  void granted(TimePoint now, int executors);
  /// The workers could not start with what it wished for. It wishes no more.
  void freeze() { isFrozen_ = true; }

 private:
  /// What a component could do with a number of executors.
  struct Capacity {
    int executors = 0;
    double rate = 0;
  };
  class Mean {
   public:
    void add(double value) { value_ += (value - value_) / ++count_; }
    [[nodiscard]] double value() const { return value_; }

   private:
    double value_ = 0;
    double count_ = 0;
  };
  /// A growth whose gain has yet to be seen.
  struct Trial {
    Capacity before;
    Mean after{};
    TimePoint since = kNever;
  };

  std::optional<std::string> judgeGrowth(const ComponentLoad& load, TimePoint from, TimePoint to);
  void reviewStall(const ComponentLoad& load);
  void followDemand(const ComponentLoad& load, const Demand& demand, TimePoint from, TimePoint to);
  [[nodiscard]] std::optional<Wish> wishFor(const ComponentLoad& load, const Demand& demand, TimePoint now) const;
  /// The end of the wait for a shrink, whose peak it is sized for. The start may have the end of a higher load.
  [[nodiscard]] Duration peakSpan() const;
  [[nodiscard]] Duration shrinkWait() const;
  /// How busy it can get before it jams, as far as that is known.
  [[nodiscard]] double reach() const;
  [[nodiscard]] bool hasLasted(TimePoint since, TimePoint now) const;

  ScaleBounds bounds_;
  int executors_;
  bool isFrozen_ = false;
  std::optional<Wish> wish_;

  // Since when each has held without a break.
  TimePoint watchedSince_ = kNever;
  TimePoint overloadedSince_ = kNever;
  TimePoint underusedSince_ = kNever;
  /// The greatest demand in the `peakSpan`.
  std::optional<double> peak_;
  bool hasToldOfBound_ = false;
  /// It has been overloaded ever since its last step, perhaps only by the backlog from before that.
  bool mayBeCatchingUp_ = false;

  /// How busy it was when it last jammed, by its executors then.
  std::map<int, double> jams_;

  /// The `peakSpan`, in settling times.
  int patience_ = 1;
  std::optional<TimePoint> shrunkAt_;
  /// During the present overload, or the one that led to a step.
  Mean capacity_;
  std::optional<Trial> trial_;
  /// What it keeps of a growth that did not help.
  std::optional<Capacity> stall_;
};

}  // namespace bora::internal
