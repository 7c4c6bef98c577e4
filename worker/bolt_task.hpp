// One bolt instance, of either kind.
#pragma once

#include "worker/task.hpp"

namespace bora::internal {

/// Used on its executor's thread.
class BoltTask final : public Task, private detail::BoltOutput {
 public:
  BoltTask(Executor& executor, TaskId id);

  void prepare();
  /// Lets no exception out: one fails the input.
  void execute(const Tuple& input) {
    StreamMeter& meter = arrivingInputs_.meterOf(input);
    meter.executed.increment();
    if (meter.pace.isDue()) [[unlikely]]
      return executeTimed(input, meter);
    callBolt(input, meter);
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

  /// Returns false if it threw.
  [[gnu::always_inline]] bool callBolt(const Tuple& input, StreamMeter& meter) {
    if (rootsOf(input).empty()) untrackedReceived_.increment();
    input_ = &input;
    children_ = 0;
    bool returned = true;
    try {
      if (basic_ != nullptr) {
        basic_->execute(input, basicCollector_);
        const BiasedLock::Guard guard{outbox_.lock()};
        writeAck(input, meter);
      } else {
        inputIsSettled_ = false;
        bolt_->execute(input, collector_);
        if (!inputIsSettled_ && holdsBackWatermark(input)) holdTime(input);
      }
    } catch (...) {
      failWithCurrentException(input);
      returned = false;
    }
    input_ = nullptr;
    return returned;
  }
  void executeTimed(const Tuple& input, StreamMeter& meter);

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
  bool inputIsSettled_ = false;
  /// While an event timer fires.
  std::optional<Time> timerTime_;
  std::uint64_t children_ = 0;
  bool collectsDeadLetters_;
  EdgeSequence timingKeys_;
};

}  // namespace bora::internal
