// Storm's windowed bolts, which are shown whole windows of tuples. See docs/joins.md.
// Each task has its own instance, and all its callbacks come on one thread, one at a time.
#pragma once

#include <bora/topology_builder.hpp>
#include <bora/windows.hpp>

namespace bora {

/// A view that lasts for one call of `execute`; a copy of a tuple may be kept. Each list has the oldest tuple first.
class TupleWindow {
 public:
  TupleWindow(Window bounds, std::span<const Tuple> current, std::span<const Tuple> added,
              std::span<const Tuple> expired)
      : bounds_(bounds), current_(current), added_(added), expired_(expired) {}

  /// Never empty.
  [[nodiscard]] std::span<const Tuple> get() const { return current_; }
  /// Those that were not in the task's previous window.
  [[nodiscard]] std::span<const Tuple> getNew() const { return added_; }
  /// Those of the previous window that are not in this one.
  [[nodiscard]] std::span<const Tuple> getExpired() const { return expired_; }

  /// The window is [start, end). With a length by count it starts at its first tuple, and with a slide by count it
  /// ends a nanosecond after its last.
  [[nodiscard]] Time start() const { return bounds_.start; }
  [[nodiscard]] Time end() const { return bounds_.end; }

 private:
  Window bounds_;
  std::span<const Tuple> current_;
  std::span<const Tuple> added_;
  std::span<const Tuple> expired_;
};

/// Derive from this, and give it to `setBolt` inside a `Windowed`. No override needs to call its base. The callbacks
/// mean what those of a `BasicBolt` do.
class WindowedBolt : public Component {
 public:
  virtual void prepare(TaskContext& /*context*/) {}
  /// What it emits is unanchored, and has the window's last instant as its event time.
  virtual void execute(const TupleWindow& window, BasicCollector& out) = 0;
  virtual void tick(BasicCollector& /*out*/) {}
  virtual void onTimer(const Timer& /*timer*/, BasicCollector& /*out*/) {}
  virtual void flush(BasicCollector& /*out*/) {}
  /// Comes after the last window.
  virtual void finish(BasicCollector& /*out*/) {}
  virtual void cleanup() {}
};

/// A length or a slide: a number of tuples, or a duration.
using CountOrDuration = std::variant<std::int64_t, std::chrono::nanoseconds>;

namespace detail {

/// What a `Windowed` was asked for.
struct WindowedQuery {
  struct Extents {
    CountOrDuration length;
    CountOrDuration slide;
  };

  Factory<WindowedBolt> bolt;
  std::variant<Windows, Extents> shape;
  std::optional<bool> byEventTime{};
};

}  // namespace detail

/// Runs a `WindowedBolt`, given as a prototype or a factory. Each task has one window over all that it receives, in
/// managed state. Windows with a duration go by event time, and the others by the order of arrival.
///
///   builder.setBolt("sum", bora::Windowed{Sum{}, bora::Sliding{10s, 5s}}, 2).fieldsGrouping("sales", {"shop"});
class Windowed {
 public:
  /// Any shape but sessions and those of a `WindowAssigner`.
  template <detail::SourceOf<WindowedBolt> Source>
  Windowed(Source bolt, Windows windows)
      : query_{detail::toFactory<WindowedBolt>(std::move(bolt)), std::move(windows)} {}
  /// Storm's `withWindow`, which may mix the two: the last 100 tuples every 5 s is `100, 5s`.
  template <detail::SourceOf<WindowedBolt> Source>
  Windowed(Source bolt, CountOrDuration length, CountOrDuration slide)
      : query_{detail::toFactory<WindowedBolt>(std::move(bolt)), detail::WindowedQuery::Extents{length, slide}} {}

  /// Takes tuples in the order of their event times, as the watermark passes them. One that comes behind the
  /// watermark goes to `kLateStream`.
  Windowed& byEventTime();
  /// Takes tuples as they arrive, at the time of the machine's clock.
  Windowed& byProcessingTime();

  /// Makes the bolt of one task. `setBolt` calls it, and so may a factory of your own.
  std::unique_ptr<Bolt> operator()() const;

 private:
  detail::WindowedQuery query_;
};

}  // namespace bora
