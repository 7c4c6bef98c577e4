// The bolt behind `Stream::mapAsync`.
#include <thread>

#include <fmt/core.h>

#include "streams/stages/call_queue.hpp"
#include "streams/stages/plumbing.hpp"
#include "topology-api/config_keys.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

using Call = CallQueue::Call;
using detail::Caller;

/// An input stays unacked until its result has left, and that is what holds checkpoints, watermarks and the end back.
/// A thread of its own sends the results on, so that backpressure never blocks the threads that reply.
class AsyncBolt final : public Bolt {
 public:
  AsyncBolt(detail::Factory<Caller> makeCaller, Fields results, AsyncOptions options)
      : makeCaller_(std::move(makeCaller)), results_(std::move(results)), options_(std::move(options)) {}
  AsyncBolt(const AsyncBolt&) = delete;
  AsyncBolt& operator=(const AsyncBolt&) = delete;
  ~AsyncBolt() override { stop(); }

  void declareOutputFields(OutputDeclarer& out) override { out.declare(results_); }

  void prepare(TaskContext& context) override {
    const std::chrono::duration<double> messageTimeout{context.config().get<double>("topology.message.timeout.secs")};
    if (options_.timeout >= messageTimeout) {
      throw TopologyError{
          fmt::format("the timeout of its calls, {} ms, must be shorter than topology.message.timeout.secs",
                      options_.timeout.count())};
    }
    keepAlivePeriod_ = std::chrono::duration_cast<CallQueue::Clock::duration>((messageTimeout - options_.timeout) / 4);
    holdsWatermark_ = guaranteeOf(context.config()) != Guarantee::AtMostOnce;
    context_ = &context;
    inFlight_ = &context.metrics().gauge("calls_in_flight");
    failures_ = &context.metrics().counter("calls_failed");
    timeouts_ = &context.metrics().counter("calls_timed_out");
    out_ = context.asyncCollector();
    caller_ = makeCaller_();
    caller_->prepare(context);
    sender_ = std::thread{[this] { sendResults(); }};
  }

  void execute(const Tuple& in, Collector& out) override {
    await(&in, out, [this](const auto& calls) { return calls.size() < options_.maxInFlight; });
    auto call = std::make_shared<Call>(Call{in, CallQueue::Clock::now() + options_.timeout});
    // If this throws, the engine fails the input, and no answer is ever looked at.
    caller_->start(call->input, queue_->outcomeOf(call));
    queue_->push(std::move(call), *inFlight_);
  }

  /// A tree holds back only its spout's watermark, and not one that a bolt on the way has given.
  void onWatermark(Time watermark, Collector& out) override {
    const auto wouldBeLate = [&](const std::shared_ptr<Call>& call) {
      const Tuple& input = call->input;
      return input.hasEventTime() && input.eventTime() < watermark && (isTracked(input) || !holdsWatermark_);
    };
    await(nullptr, out, [&](const auto& calls) { return std::ranges::none_of(calls, wouldBeLate); });
  }

  void cleanup() override { stop(); }

 private:
  /// Waiting for its turn times no input out.
  template <class Condition>
  void await(const Tuple* next, const Collector& out, const Condition& isReady) {
    while (!queue_->await(keepAlivePeriod_, isReady)) {
      if (next != nullptr) out.resetTimeout(*next);
      for (const auto& call : queue_->calls()) out.resetTimeout(call->input);
    }
  }

  void sendResults() {
    while (const std::shared_ptr<const Call> call = queue_->awaitFront()) {
      call->state == Call::State::Succeeded ? send(call->input, call->text) : recover(*call);
      queue_->pop(*inFlight_);
    }
  }

  void send(const Tuple& input, std::string_view values) {
    EmitOptions options;
    options.anchor = &input;
    outputOf<Collector>(out_).emit(options, values, results_.size());
    out_.ack(input);
  }

  void recover(const Call& call) {
    const bool timedOut = call.state == Call::State::TimedOut;
    (timedOut ? timeouts_ : failures_)->add();
    const std::string cause = timedOut ? fmt::format("no reply came in {} ms", options_.timeout.count()) : call.text;
    try {
      if (Encoder values; caller_->recover(call.input, cause, values)) return send(call.input, values.bytes());
      context_->reportError("a call failed: " + printable(abbreviated(cause)));
    } catch (const FailedException&) {  // NOLINT(bugprone-empty-catch): a failure on purpose is no error
    } catch (...) {
      context_->reportError("the fallback of a call failed: " + currentExceptionText());
    }
    out_.fail(call.input);
  }

  void stop() {
    queue_->close();
    if (sender_.joinable()) sender_.join();
    caller_.reset();
  }

  detail::Factory<Caller> makeCaller_;
  Fields results_;
  AsyncOptions options_;
  CallQueue::Clock::duration keepAlivePeriod_{};
  /// Whether the engine keeps the watermark behind the untracked inputs that are held.
  bool holdsWatermark_ = false;
  TaskContext* context_ = nullptr;
  Gauge* inFlight_ = nullptr;
  Counter* failures_ = nullptr;
  Counter* timeouts_ = nullptr;
  AsyncCollector out_;
  std::unique_ptr<Caller> caller_;
  std::shared_ptr<CallQueue> queue_ = std::make_shared<CallQueue>();
  std::thread sender_;
};

}  // namespace
}  // namespace bora::internal

namespace bora::detail {

Factory<Bolt> asyncBolt(Factory<Caller> caller, Fields results, const AsyncOptions& options) {
  constexpr std::size_t kMostInFlight = 1'000'000;
  if (options.maxInFlight < 1 || options.maxInFlight > kMostInFlight) {
    throw TopologyError{fmt::format("maxInFlight must be from 1 to {}, not {}", kMostInFlight, options.maxInFlight)};
  }
  if (options.timeout.count() <= 0) {
    throw TopologyError{fmt::format("the timeout of a call must be above zero, not {} ms", options.timeout.count())};
  }
  return [caller = std::move(caller), results = std::move(results), options] {
    return std::make_unique<internal::AsyncBolt>(caller, results, options);
  };
}

}  // namespace bora::detail
