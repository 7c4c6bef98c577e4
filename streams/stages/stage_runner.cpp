#include "streams/stages/stage_runner.hpp"

#include "streams/stages/declarers.hpp"

namespace bora::internal {

StageRunner::StageRunner(const detail::Factory<detail::Stage>& make, const Fields& input, TaskContext& context)
    : stage_(startStage(make, input, context)),
      gathers_(stage_->gathers()),
      sortsByTime_(gathers_ && context.config().contains(kWatermarkDelayKey)) {}

void StageRunner::drain(const EmitOptions& base, const Tuple* executing, detail::Output& target) {
  if (!std::exchange(holds_, false)) return;
  base_ = &base;
  target_ = &target;
  std::optional<EmitOptions> unweighted;
  if (executing != nullptr && executing->weight() != 1) {
    base_ = &unweighted.emplace(base);
    unweighted->overrides.flags |= Heritage::kWeighted;
    unweighted->overrides.weight = 1;
  }
  const std::size_t pushed = unsorted_.size();
  stage_->drain(collector_);
  std::vector<Emission> emissions = std::exchange(unsorted_, {});
  for (std::size_t i = pushed; unweighted && i < emissions.size(); ++i) {
    emissions[i].options.overrides.flags |= Heritage::kWeighted;
  }
  std::ranges::stable_sort(emissions, {}, [](const Emission& each) { return each.options.overrides.time; });
  base_ = &base;
  for (const Emission& each : emissions) send(each.options, each.payload, each.count);
}

void StageRunner::emit(const EmitOptions& options, std::string_view payload, std::size_t count) {
  if (sortsByTime_) return unsorted_.push_back({options, std::string{payload}, count});
  send(options, payload, count);
}

void StageRunner::send(const EmitOptions& options, std::string_view payload, std::size_t count) {
  if (base_->anchor == nullptr && base_->overrides.flags == 0) return target_->emit(options, payload, count);
  merged_.stream = options.stream;
  merged_.directTask = options.directTask;
  merged_.receivers = options.receivers;
  merged_.anchor = base_->anchor;
  if (!merged_.furtherAnchors.empty() || !base_->furtherAnchors.empty()) merged_.furtherAnchors = base_->furtherAnchors;
  merged_.overrides = {};
  merged_.overrides.take(base_->overrides);
  merged_.overrides.take(options.overrides);
  target_->emit(merged_, payload, count);
}

}  // namespace bora::internal
