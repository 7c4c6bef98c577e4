// One bolt instance, of either kind.
#pragma once

#include "worker/task.hpp"

namespace bora::internal {

/// Used on its executor's thread.
class BoltTask final : private detail::BoltOutput, public Task {
 public:
  BoltTask(Executor& executor, TaskId id);

  void prepare();
  /// Executes the reader's tuple, and then up to `more` that are alike, until `isInterrupted()`. What they have in
  /// common is looked at once. Lets no exception out: one fails its input.
  template <class Predicate>
  void executeRun(BatchReader& reader, std::uint32_t more, const Predicate& isInterrupted) {
    StreamMeter& meter = arrivingInputs_.meterOf(reader.tuple());
    if (meter.pace.isDue()) [[unlikely]]
      return executeTimed(reader.tuple(), meter);
    const std::uint32_t first = reader.tuplesRead();
    const std::uint32_t last = first + static_cast<std::uint32_t>(std::min<std::uint64_t>(more, meter.pace.gap()));
    callBolt(reader.tuple(), meter,
             [&] { return reader.tuplesRead() != last && !isInterrupted() && reader.nextAlike(); });
    meter.pace.pass(reader.tuplesRead() - first);
  }
  void tick();
  void idle();
  /// Calls `onTimer` for up to `limit` timers that are due by `time`. Returns how many.
  std::uint32_t fireTimers(TimeDomain domain, Time time, std::uint32_t limit);
  void onWatermark(Time watermark);
  void flush();
  void finish();
  /// Does nothing if `prepare` did not succeed.
  void cleanup();

  [[nodiscard]] Component& instance() override { return *instance_; }

 private:
  [[nodiscard]] std::size_t findStream(std::string_view name) const override;
  void emit(const EmitOptions& options, std::string_view payload, std::size_t count) override;
  void ack(const Tuple& tuple) override;
  void fail(const Tuple& tuple) override;
  void resetTimeout(const Tuple& tuple) override;

  /// Calls it for as long as `step()` moves `input` on. Returns false if it threw.
  template <class Step>
  [[gnu::always_inline]] bool callBolt(const Tuple& input, StreamMeter& meter, const Step& step) {
    input_ = &input;
    inputIsPlain_ =
        rootsOf(input).size() <= 1 && inheritance_.givesNothing(detail::TupleAccess::envelope(input).heritage);
    plainRoot_ = rootsOf(input).empty() ? nullptr : rootsOf(input).data();
    bool returned = true;
    try {
      if (basic_ == nullptr) {
        do callManualBolt(input, meter);
        while (step());
      } else if (rootsOf(input).size() == 1) {
        callBasicBolt<1>(input, meter, step);
      } else if (rootsOf(input).empty()) {
        callBasicBolt<0>(input, meter, step);
      } else {
        callBasicBolt<std::dynamic_extent>(input, meter, step);
      }
    } catch (...) {
      failWithCurrentException(input);
      returned = false;
    }
    input_ = nullptr;
    inputIsPlain_ = false;
    return returned;
  }
  [[gnu::always_inline]] void callManualBolt(const Tuple& input, StreamMeter& meter) {
    noteArrival(rootsOf(input), meter);
    inputIsSettled_ = false;
    bolt_->execute(input, collector_);
    if (!inputIsSettled_ && holdsBackWatermark(input)) holdTime(input);
  }
  template <std::size_t RootCount, class Step>
  [[gnu::always_inline]] void callBasicBolt(const Tuple& input, StreamMeter& meter, const Step& step) {
    const std::span<const RootId, RootCount> roots{rootsOf(input)};
    for (;;) {
      noteArrival(roots, meter);
      basic_->execute(input, basicCollector_);
      const BiasedLock::Guard guard{outbox_.lock()};
      writeAck(roots, detail::TupleAccess::edge(input), meter);
      if (!step()) return;
      // The new tree is begun here, so that the first emit need not.
      if constexpr (RootCount == 1) outbox_.updateTree(roots[0], 0);
    }
  }
  void noteArrival(std::span<const RootId> roots, StreamMeter& meter) {
    meter.executed.increment();
    if (roots.empty()) untrackedReceived_.increment();
    children_ = 0;
  }
  void executeTimed(const Tuple& input, StreamMeter& meter);

  /// Whether they ask for a child of a plain input on the default stream, and no more.
  [[nodiscard]] bool arePlain(const EmitOptions& options) const {
    return inputIsPlain_ && options.stream == 0 && !options.directTask && options.overrides.flags == 0 &&
           options.receivers == nullptr && options.furtherAnchors.empty() &&
           (basic_ != nullptr || options.anchor == input_);
  }
  /// `emit` with such options, for a tuple that needs no full check and has one receiver.
  template <std::size_t RootCount>
  void emitPlain(std::string_view payload);
  template <std::size_t RootCount>
  void sendPlain(std::string_view payload);
  void emitAny(const EmitOptions& options, std::string_view payload, std::size_t count);

  template <class Call>
  void withBolt(const Call& call);
  void failWithCurrentException(const Tuple& input);
  void noteSettled(const Tuple& tuple);

  std::unique_ptr<Component> instance_;
  // The instance is one of these.
  BasicBolt* basic_ = nullptr;
  Bolt* bolt_ = nullptr;
  BasicCollector basicCollector_{this};
  Collector collector_{this};
  InputFinder arrivingInputs_{stats_};
  const Tuple* input_ = nullptr;
  /// Whether there is an input, with at most one root and nothing else to hand down; and if so, that root.
  bool inputIsPlain_ = false;
  const RootId* plainRoot_ = nullptr;
  bool inputIsSettled_ = false;
  /// While an event timer fires.
  std::optional<Time> timerTime_;
  std::uint64_t children_ = 0;
  bool collectsDeadLetters_;
  EdgeSequence timingKeys_;
};

}  // namespace bora::internal
