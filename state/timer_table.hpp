// The table behind `Timers`.
#pragma once

#include <set>

#include "state/keyed_context.hpp"
#include "state/managed_state.hpp"

namespace bora::internal {

/// Timers fire in the order of their store keys.
class TimerQueue : public detail::TimerTable {
 public:
  TimerQueue(KeyedContext& context, TableSpec spec) : context_(context), spec_(std::move(spec)) {}

  void set(std::string_view key, Time time) final;

  std::optional<Time> next() {
    const Time* const time = earliest();
    return time != nullptr ? std::optional{*time} : std::nullopt;
  }
  /// Removes the earliest. `next` must have just found one.
  virtual Timer take() = 0;
  /// The latest. It may read them all.
  virtual std::optional<Time> last() = 0;
  /// Adds the entries that the store lacks.
  virtual void save(RecordSink& /*sink*/) {}
  /// From now on, only timers up to `time` can be set; or none, without it.
  void closeAfter(std::optional<Time> time) { latestAllowed_ = time; }
  void follow(EventClock& clock) { clock_ = &clock; }

 protected:
  virtual void add(std::string_view key, Time time) = 0;
  /// Null if there is no timer. GCC would return an optional by way of the stack, and stall on reading it.
  virtual const Time* earliest() = 0;

  KeyedContext& context_;
  TableSpec spec_;

 private:
  std::optional<Time> latestAllowed_ = Time::max();
  EventClock* clock_ = nullptr;
};

/// For RocksDB: all timers are in the store, sorted by time, and the earliest are also at hand.
class StoredTimers final : public TimerQueue {
 public:
  StoredTimers(KeyedContext& context, TableSpec spec);

  void cancel(std::string_view key, Time time) override;
  Timer take() override;
  std::optional<Time> last() override;

 private:
  void add(std::string_view key, Time time) override;
  const Time* earliest() override;
  void refill();

  KeyBuilder storeKeys_;
  std::string end_;
  /// `earliest_` has exactly the store keys below this one. The store is searched only from here on, and so never
  /// among the tombstones of timers that have fired.
  std::string boundary_;
  std::set<std::string, std::less<>> earliest_;
  Time earliestTime_;
};

}  // namespace bora::internal
