// Small parts that all hosts of stages use.
#pragma once

#include <algorithm>
#include <utility>

#include <bora/streams/stage.hpp>

namespace bora::internal {

using detail::EmitOptions;
using detail::Heritage;
using detail::TupleAccess;

inline constexpr std::string_view kWatermarkDelayKey = "topology.watermark.delay.ms";

/// The engine's side of a collector.
template <class AnyCollector>
auto& outputOf(const AnyCollector& collector) {
  struct Opened : AnyCollector {
    using AnyCollector::output;
  };
  return (collector.*&Opened::output)();
}

inline bool isTracked(const Tuple& tuple) {
  return !TupleAccess::envelope(tuple).roots.empty();
}

/// Shows a stage what its component emits, without a copy.
class InputView {
 public:
  InputView(std::shared_ptr<const StreamSchema> schema, TaskId task)
      : schema_(std::move(schema)), envelope_{&schema_, schema_.get(), task, {}, {}}, count_(schema_->fields.size()) {}
  InputView(const InputView&) = delete;
  InputView& operator=(const InputView&) = delete;

  [[nodiscard]] const Fields& fields() const { return schema_->fields; }
  [[nodiscard]] Heritage& heritage() { return envelope_.heritage; }

  /// Throws `TopologyError` unless there is one value for each field.
  const Tuple& show(std::string_view payload, std::size_t count) {
    if (count != count_) [[unlikely]] {
      throw TopologyError{"emitted " + std::to_string(count) + " values on stream 'default', but declared " +
                          std::to_string(count_)};
    }
    TupleAccess::view(tuple_, envelope_, payload, 0);
    return tuple_;
  }

 private:
  std::shared_ptr<const StreamSchema> schema_;
  detail::Envelope envelope_;
  std::size_t count_;
  Tuple tuple_;
};

/// Tells when a stage has gathered for long enough. The quicker the steps, the rarer it reads the clock.
class GatherTimer {
 public:
  static constexpr std::chrono::milliseconds kUsual{4};

  void start(std::chrono::nanoseconds length = kUsual) {
    lastLook_ = Clock::now();
    deadline_ = lastLook_ + length;
    stride_ = untilLook_ = 1;
  }

  /// Call it after each step.
  [[nodiscard]] bool isDue() {
    if (--untilLook_ > 0) return false;
    const Clock::time_point now = Clock::now();
    const bool wasQuick = now - std::exchange(lastLook_, now) < kQuick;
    stride_ = untilLook_ = wasQuick ? std::min(2 * stride_, kLongestStride) : 1;
    return now >= deadline_;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::microseconds kQuick{50};
  static constexpr int kLongestStride = 64;

  Clock::time_point lastLook_;
  Clock::time_point deadline_;
  int stride_ = 1;
  int untilLook_ = 1;
};

}  // namespace bora::internal
