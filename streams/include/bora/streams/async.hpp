// Calls to a remote service that overlap, and whose results keep their order. See `Stream::mapAsync`.
// A call begins on its task's thread, a fallback runs on another, and any thread may answer a `Reply`.
#pragma once

#include <bora/streams/steps.hpp>
#include <bora/topology_builder.hpp>

namespace bora {

struct AsyncOptions {
  /// For each task: how many calls may have begun whose results have not yet left. At the limit it takes no input.
  std::size_t maxInFlight = 100;
  /// A call with no reply after this long has failed. It must be shorter than `topology.message.timeout.secs`.
  std::chrono::milliseconds timeout{10'000};
  /// Elements that agree in these fields go to the same task, and so stay in order. With none, they are shuffled.
  Fields groupBy{};
};

namespace detail {

/// Thread-safe, and only the first call counts.
class CallOutcome {
 public:
  virtual ~CallOutcome() = default;
  virtual void succeed(std::string_view values) = 0;
  virtual void fail(std::string_view cause) = 0;
};

}  // namespace detail

/// Ends one call. It may be copied and used on any thread, at any time, and never waits. Only the first answer counts,
/// and none after the timeout or the end of the task. If all copies are destroyed without one, the call has failed.
template <class T>
class Reply {
 public:
  explicit Reply(std::shared_ptr<detail::CallOutcome> outcome) : outcome_(std::move(outcome)) {}

  void send(const T& result) const {
    Encoder out;
    detail::RowOf<T>::write(out, result);
    if (outcome_) outcome_->succeed(out.bytes());
  }
  void fail(std::string_view cause) const {
    if (outcome_) outcome_->fail(cause);
  }

 private:
  std::shared_ptr<detail::CallOutcome> outcome_;  // null once it has been moved from
};

namespace detail {

/// The user's side of an async bolt. Each task has its own.
class Caller {
 public:
  virtual ~Caller() = default;
  virtual void prepare(TaskContext& context) = 0;
  virtual void start(const Tuple& input, std::shared_ptr<CallOutcome> outcome) = 0;
  /// Writes the values that stand in for a failed call, or returns false. It may overlap with `start`.
  virtual bool recover(const Tuple& input, std::string_view cause, Encoder& out) = 0;
};

/// `Fallback` is `nullptr_t` if there is none.
template <class T, class U, class Call, class Fallback>
class TypedCaller final : public Caller {
 public:
  TypedCaller(Call call, Fallback fallback) : call_(std::move(call)), fallback_(std::move(fallback)) {}

  void prepare(TaskContext& context) override {
    prepareFunction(call_, context);
    prepareFunction(fallback_, context);
  }
  void start(const Tuple& input, std::shared_ptr<CallOutcome> outcome) override {
    const T element = elementOf(input);
    std::invoke(call_, element, Reply<U>{std::move(outcome)});
  }
  bool recover([[maybe_unused]] const Tuple& input, [[maybe_unused]] std::string_view cause,
               [[maybe_unused]] Encoder& out) override {
    if constexpr (!std::is_null_pointer_v<Fallback>) {
      const T element = elementOf(input);
      RowOf<U>::write(out, std::invoke(fallback_, element, cause));
    }
    return !std::is_null_pointer_v<Fallback>;
  }

 private:
  static T elementOf(const Tuple& input) {
    RowReader in{TupleAccess::payload(input)};
    return RowOf<T>::read(in);
  }

  Call call_;
  [[no_unique_address]] Fallback fallback_;
};

/// Emits `results` for each input, in order. Throws `TopologyError` if the options are out of range.
[[nodiscard]] Factory<Bolt> asyncBolt(Factory<Caller> caller, Fields results, const AsyncOptions& options);

}  // namespace detail
}  // namespace bora
