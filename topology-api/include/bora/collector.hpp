// How components emit, ack and fail. A collector belongs to its task's thread; other threads use
// `TaskContext::asyncCollector()`.
#pragma once

#include <functional>
#include <initializer_list>
#include <iterator>

#include <bora/tuple.hpp>

namespace bora {

/// A spout task's own name for a tuple. A replay should reuse it.
using MessageId = std::uint64_t;

namespace detail {

/// What was chained before `emit`.
struct EmitOptions {
  std::size_t stream = 0;  // the default stream is always the first
  std::optional<TaskId> directTask;
  Heritage overrides;  // its flags tell which parts were given
  const Tuple* anchor = nullptr;
  std::vector<const Tuple*> furtherAnchors;
  std::vector<TaskId>* receivers = nullptr;
};

/// The engine's side of a collector.
class Output {
 public:
  virtual ~Output() = default;
  [[nodiscard]] virtual std::size_t findStream(std::string_view name) const = 0;
  virtual void emit(const EmitOptions& options, std::string_view payload, std::size_t count) = 0;
};

class BoltOutput : public Output {
 public:
  virtual void ack(const Tuple& tuple) = 0;
  virtual void fail(const Tuple& tuple) = 0;
  virtual void resetTimeout(const Tuple& tuple) = 0;
};

class SpoutOutput : public Output {
 public:
  virtual void emitReliable(MessageId id, const EmitOptions& options, std::string_view payload, std::size_t count) = 0;
  virtual void finish() = 0;
  virtual void wakeAfter(std::chrono::nanoseconds delay) = 0;
  virtual void watermark(Time time) = 0;
  virtual void markIdle() = 0;
};

/// Encodes each member of `values`, and returns how many there were.
template <class Range>
std::size_t encodeEach(Encoder& out, Range&& values) {
  if constexpr (std::same_as<std::remove_cvref_t<Range>, Tuple>) {
    out.writeEncoded(TupleAccess::payload(values));
    return values.size();
  } else {
    std::size_t count = 0;
    for (const auto& value : values) {
      Codec<std::iter_value_t<decltype(std::begin(values))>>::encode(out, value);
      ++count;
    }
    return count;
  }
}

/// What all collectors share. Each chained call returns a changed copy of `Self`.
template <class Self, class Target>
class Emitter {
 public:
  explicit Emitter(Target* output) : output_(output) {}

  /// Sends one value for each field of the stream.
  template <Encodable... T>
  void emit(const T&... values) const {
    Encoder out;
    (Codec<T>::encode(out, values), ...);
    output_->emit(options_, out.bytes(), sizeof...(T));
  }

  /// Sends the members of a range, or the values of a `Tuple`, as one tuple.
  template <class Range = Values>
  void emitValues(Range&& values) const {
    Encoder out;
    const std::size_t count = encodeEach(out, std::forward<Range>(values));
    output_->emit(options_, out.bytes(), count);
  }

  [[nodiscard]] Self stream(std::string_view name) const {
    return with([&](EmitOptions& options) { options.stream = output_->findStream(name); });
  }

  /// Names the receiver, on a stream that was declared direct.
  [[nodiscard]] Self direct(TaskId task) const {
    return with([&](EmitOptions& options) { options.directTask = task; });
  }

  /// Has `emit` append to `tasks` the id of each task that gets the tuple.
  [[nodiscard]] Self notingReceivers(std::vector<TaskId>& tasks) const {
    return with([&](EmitOptions& options) { options.receivers = &tasks; });
  }

  /// Sets the event time, in place of the input's.
  [[nodiscard]] Self at(Time time) const { return overriding(Heritage::kTimed, &Heritage::time, time); }

  /// Sets the sampling weight, in place of the input's. It must be finite and positive.
  [[nodiscard]] Self weight(double value) const { return overriding(Heritage::kWeighted, &Heritage::weight, value); }

  /// Sets the identity that samplers decide by: the position in the source, say.
  [[nodiscard]] Self unit(std::uint64_t identity) const {
    return overriding(Heritage::kHasUnit, &Heritage::unit, identity);
  }

  /// For a sampler, and for a bolt that emits a sampled tuple that it held. It goes with `weight`.
  [[nodiscard]] Self lineage(const Lineage& lineage) const {
    return with([&](EmitOptions& options) {
      Heritage& given = options.overrides;
      given.flags |= Heritage::kHasUnit | Heritage::kDrawn;
      if (lineage.replayed) given.flags |= Heritage::kReplayed;
      if (lineage.weightLost) given.flags |= Heritage::kWeightLost;
      given.unit = lineage.unit;
      given.stratum = lineage.stratum;
    });
  }

 protected:
  template <class Change>
  [[nodiscard]] Self with(const Change& change) const {
    Self copy{output_};
    copy.options_.stream = options_.stream;
    if (options_.directTask) copy.options_.directTask = options_.directTask;
    copy.options_.overrides.take(options_.overrides);
    copy.options_.anchor = options_.anchor;
    if (!options_.furtherAnchors.empty()) copy.options_.furtherAnchors = options_.furtherAnchors;
    copy.options_.receivers = options_.receivers;
    change(copy.options_);
    return copy;
  }
  [[nodiscard]] Target& output() const { return *output_; }
  [[nodiscard]] const EmitOptions& options() const { return options_; }

 private:
  template <class Part>
  [[nodiscard]] Self overriding(Heritage::Flag flag, Part Heritage::* part, Part value) const {
    return with([&](EmitOptions& options) {
      options.overrides.flags |= flag;
      options.overrides.*part = value;
    });
  }

  Target* output_;
  EmitOptions options_;
};

}  // namespace detail

class SpoutCollector : public detail::Emitter<SpoutCollector, detail::SpoutOutput> {
 public:
  using Emitter::Emitter;

  /// Like `emit`, and the spout later gets one `ack(id)` or one `fail(id)`.
  template <Encodable... T>
  void emitReliable(MessageId id, const T&... values) const {
    Encoder out;
    (Codec<T>::encode(out, values), ...);
    output().emitReliable(id, options(), out.bytes(), sizeof...(T));
  }

  template <class Range = Values>
  void emitReliableValues(MessageId id, Range&& values) const {
    Encoder out;
    const std::size_t count = detail::encodeEach(out, std::forward<Range>(values));
    output().emitReliable(id, options(), out.bytes(), count);
  }

  /// Says that the input is exhausted. The task ends once its trees are complete; until then,
  /// `nextTuple` is called only to replay, after a `fail` or a `wakeAfter`.
  void finish() const { output().finish(); }

  /// Says that more is due after `delay`. The task does not end before that call of `nextTuple`.
  void wakeAfter(std::chrono::nanoseconds delay) const { output().wakeAfter(delay); }

  /// Promises that this task's new tuples will have no event time before `time`. Cheap. Bora holds the promise back
  /// behind tuples that are pending or may be replayed. See docs/time.md.
  void watermark(Time time) const { output().watermark(time); }
  /// Says that event time should not wait for this task, until it next emits or gives a watermark.
  void markIdle() const { output().markIdle(); }
};

/// Anchors what is emitted inside `execute` to the input.
class BasicCollector : public detail::Emitter<BasicCollector, detail::Output> {
 public:
  using Emitter::Emitter;
};

class Collector : public detail::Emitter<Collector, detail::BoltOutput> {
 public:
  using Emitter::Emitter;

  /// Makes the new tuple part of its anchors' trees. Anchor first, and ack the anchors afterwards.
  [[nodiscard]] Collector anchored(const Tuple& anchor) const {
    return with([&](detail::EmitOptions& options) { addAnchor(options, anchor); });
  }

  /// Takes a range of tuples, or of pointers to them.
  template <class Range = std::initializer_list<std::reference_wrapper<const Tuple>>>
    requires requires(Range& range) { std::begin(range); }
  [[nodiscard]] Collector anchored(Range&& anchors) const {
    static_assert(!std::same_as<decltype(*std::begin(anchors)), Tuple>, "anchors must outlast the emit");
    return with([&](detail::EmitOptions& options) {
      for (const auto& anchor : anchors) {
        if constexpr (requires { *anchor; }) {
          addAnchor(options, *anchor);
        } else {
          addAnchor(options, anchor);
        }
      }
    });
  }

  /// Each input is to be acked or failed once.
  void ack(const Tuple& input) const { output().ack(input); }
  void fail(const Tuple& input) const { output().fail(input); }
  /// Gives the input's trees a whole message timeout again.
  void resetTimeout(const Tuple& input) const { output().resetTimeout(input); }

 private:
  static void addAnchor(detail::EmitOptions& options, const Tuple& anchor) {
    if (options.anchor == nullptr) {
      options.anchor = &anchor;
    } else {
      options.furtherAnchors.push_back(&anchor);
    }
  }
};

/// A collector that any thread may use and copy. Emitting waits while receivers are far behind.
/// It never throws: a mistake stops the topology. Once its task has ended, calls do nothing.
class AsyncCollector : public Collector {
 public:
  /// Belongs to no task, and does nothing, until one is assigned to it.
  AsyncCollector();
  explicit AsyncCollector(std::shared_ptr<detail::BoltOutput> output)
      : Collector(output.get()), owner_(std::move(output)) {}

 private:
  std::shared_ptr<detail::BoltOutput> owner_;
};

}  // namespace bora
