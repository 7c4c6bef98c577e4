// Runs a stage in front of a bolt's collector.
#pragma once

#include "streams/stages/plumbing.hpp"

namespace bora::internal {

/// Gives all that the stage emits the anchors and the heritage of `base`. For one thread at a time.
class StageRunner final : private detail::Output {
 public:
  StageRunner(const detail::Factory<detail::Stage>& make, const Fields& input, TaskContext& context);

  [[nodiscard]] bool gathers() const { return gathers_; }
  /// Whether something was pushed since the last `drain`, and the stage gathers.
  [[nodiscard]] bool holds() const { return holds_; }
  /// Call it after each `push`.
  [[nodiscard]] bool isDue() { return holds_ && (!unsorted_.empty() || timer_.isDue()); }

  void push(const Tuple& in, const EmitOptions& base, detail::Output& target) {
    if (gathers_ && !std::exchange(holds_, true)) timer_.start();
    base_ = &base;
    target_ = &target;
    stage_->push(in, collector_);
  }
  /// `executing` is the input whose heritage the engine would hand down just now, if any.
  void drain(const EmitOptions& base, const Tuple* executing, detail::Output& target);

 private:
  struct Emission {
    EmitOptions options;
    std::string payload;
    std::size_t count;
  };

  [[nodiscard]] std::size_t findStream(std::string_view name) const override { return target_->findStream(name); }
  void emit(const EmitOptions& options, std::string_view payload, std::size_t count) override;
  void send(const EmitOptions& options, std::string_view payload, std::size_t count);

  std::unique_ptr<detail::Stage> stage_;
  BasicCollector collector_{this};
  bool gathers_;
  /// The task's watermark trails the latest time that it has emitted, and so the earliest must go first.
  bool sortsByTime_;
  bool holds_ = false;
  GatherTimer timer_;
  std::vector<Emission> unsorted_;
  const EmitOptions* base_ = nullptr;
  detail::Output* target_ = nullptr;
  EmitOptions merged_;
};

}  // namespace bora::internal
