// State and timers by key, for `KeyedStream::process`. See docs/streams.md.
// A `KeyContext` is for the thread of the call that it is given to.
#pragma once

#include <bora/state.hpp>
#include <bora/streams/steps.hpp>

namespace bora {
namespace detail {

/// The timers of one task of a `process`.
class ProcessTimers {
 public:
  void open(TaskContext& context, bool hasCallback);
  /// Throws `TopologyError` if nothing would be called.
  [[nodiscard]] const Timers& in(TimeDomain domain) const;
  [[nodiscard]] static TimeDomain domainOf(const Timer& timer);
  [[nodiscard]] Time watermark() const { return context_->watermark(); }

 private:
  TaskContext* context_ = nullptr;
  std::optional<Timers> byEventTime_;
  std::optional<Timers> byProcessingTime_;
};

template <class K, class T, class Out, class S, class OnElement, class OnTimer>
class ProcessStep;

}  // namespace detail

/// One key's state and timers, and the way on. It lasts for the call that it was given to.
template <class K, class Out, class S>
class KeyContext {
 public:
  [[nodiscard]] const K& key() const { return key_; }

  /// Starts as `S{}`. Each call counts as a write, and the reference lasts until `clearState`.
  [[nodiscard]] S& state() const { return states_[encodedKey_].value; }
  [[nodiscard]] bool hasState() const { return states_.find(encodedKey_) != nullptr; }
  /// Leaves the timers as they are.
  void clearState() const { states_.erase(encodedKey_); }

  /// The event time of the element, or the epoch if it has none; or the time that the timer was set for.
  [[nodiscard]] Time time() const { return time_; }
  /// Of the timer that is due. `TimeDomain::Event` for an element.
  [[nodiscard]] TimeDomain timeDomain() const { return domain_; }
  /// An element whose time is before this one is late.
  [[nodiscard]] Time watermark() const { return timers_.watermark(); }

  /// Setting the same time twice gives one call.
  void setTimer(Time due, TimeDomain domain = TimeDomain::Event) const { timers_.in(domain).set(encodedKey_, due); }
  void cancelTimer(Time due, TimeDomain domain = TimeDomain::Event) const {
    timers_.in(domain).cancel(encodedKey_, due);
  }

  void emit(const Out& element) const { emit_(element); }

 private:
  template <class, class, class, class, class, class>
  friend class detail::ProcessStep;

  KeyContext(Encoded encodedKey, ValueState<detail::Packed<S>> states, const detail::ProcessTimers& timers, Time at,
             TimeDomain domain, Emit<Out> onward)
      : encodedKey_(encodedKey),
        key_(detail::decodeAs<detail::Packed<K>>(encodedKey.bytes).value),
        states_(states),
        timers_(timers),
        time_(at),
        domain_(domain),
        emit_(onward) {}

  Encoded encodedKey_;
  K key_;
  ValueState<detail::Packed<S>> states_;
  const detail::ProcessTimers& timers_;
  Time time_;
  TimeDomain domain_;
  Emit<Out> emit_;
};

namespace detail {

/// Takes tuples of `key, element`. `OnTimer` is `nullptr_t` if there are no timers.
template <class K, class T, class Out, class S, class OnElement, class OnTimer>
class ProcessStep final : public Cloned<ProcessStep<K, T, Out, S, OnElement, OnTimer>> {
 public:
  ProcessStep(OnElement onElement, OnTimer onDue, const StateOptions& options)
      : onElement_(std::move(onElement)), onTimer_(std::move(onDue)), options_(options) {}

  void prepare(TaskContext& context) override {
    states_ = context.state().value<Packed<S>>("state", options_);
    timers_.open(context, kHasTimers);
    prepareFunction(onElement_, context);
    prepareFunction(onTimer_, context);
  }

  void push(const void* element, Flow& flow) override {
    const auto& tuple = elementAt<Tuple>(element);
    Decoder in{TupleAccess::payload(tuple)};
    Context context{{in.readEncoded()}, states_, timers_, tuple.eventTime(), TimeDomain::Event, {this->next(), flow}};
    const T value = unpack<T>(in);
    std::invoke(onElement_, value, context);
  }

  void onTimer([[maybe_unused]] const Timer& timer, [[maybe_unused]] Flow& flow) override {
    if constexpr (kHasTimers) {
      const TimeDomain domain = ProcessTimers::domainOf(timer);
      if (domain == TimeDomain::Event) flow.time = timer.time;
      Context context{{timer.key.encoded()}, states_, timers_, timer.time, domain, {this->next(), flow}};
      std::invoke(onTimer_, context);
    }
  }

 private:
  using Context = KeyContext<K, Out, S>;
  static constexpr bool kHasTimers = !std::is_null_pointer_v<OnTimer>;

  OnElement onElement_;
  OnTimer onTimer_;
  StateOptions options_;
  ValueState<Packed<S>> states_;
  ProcessTimers timers_;
};

}  // namespace detail
}  // namespace bora
