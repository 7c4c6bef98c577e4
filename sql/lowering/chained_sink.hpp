// A sink that takes its rows on the threads of the spout above it.
#pragma once

#include <bora/streams/stage.hpp>

namespace bora::sql {

/// Each task of the spout calls `execute` on the sink's task of the same index, so no row is queued. The sink keeps its
/// component, which prepares it and, once the whole spout has ended, commits it.
///
/// It is for one run at a time, in one process, which has no checkpoints and stops at the first row that fails. The
/// sink must have as many tasks as the spout, emit nothing, and need no calls but `prepare`, `execute`, and the last
/// `snapshot` and `commit`.
class ChainedSink {
 public:
  explicit ChainedSink(detail::Factory<Bolt> sink);

  /// Stands for the sink in the topology.
  [[nodiscard]] detail::Factory<Bolt> bolt() const;
  /// Ends `stage`, which is fused into the spout and does not gather, with the sink.
  [[nodiscard]] std::unique_ptr<detail::Stage> after(std::unique_ptr<detail::Stage> stage) const;

  class Tasks;

 private:
  detail::Factory<Bolt> sink_;
  std::shared_ptr<Tasks> tasks_;
};

}  // namespace bora::sql
