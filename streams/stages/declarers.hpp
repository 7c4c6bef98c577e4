// How a stage and the component that it is fused into declare their streams.
#pragma once

#include <mutex>

#include <bora/streams/stage.hpp>

namespace bora::internal {

/// The fields that a component hands to its stage. Found when the topology is built, and read by its tasks.
class Seam {
 public:
  /// Declares the streams of both, but for the default one of `component`.
  void declare(Component& component, detail::Stage& stage, OutputDeclarer& out);
  [[nodiscard]] std::shared_ptr<const StreamSchema> schemaIn(const TaskContext& task) const;

 private:
  mutable std::mutex mutex_;
  Fields fields_;
};

/// Makes and prepares the instance of one task.
std::unique_ptr<detail::Stage> startStage(const detail::Factory<detail::Stage>& make, const Fields& input,
                                          TaskContext& context);

}  // namespace bora::internal
