// A topology's own metrics as a stream, for bolts that push them elsewhere. See docs/metrics.md.
// Like any spout, it is called only on its task's thread.
#pragma once

#include <bora/component.hpp>

namespace bora {
namespace internal {
class MetricsFeed;
}

/// Emits one tuple for each figure of each executor and worker, in every interval, with the fields
/// time, component, task, stream, name and value. It ends when the rest of the topology has, after a last round.
class MetricsSpout final : public Spout {
 public:
  /// Throws `TopologyError` if `interval` is under 100 ms.
  explicit MetricsSpout(std::chrono::milliseconds interval = std::chrono::seconds{10});

  void declareOutputFields(OutputDeclarer& out) override;
  void open(TaskContext& context) override;
  void nextTuple(SpoutCollector& out) override;

 private:
  std::chrono::milliseconds interval_;
  std::shared_ptr<internal::MetricsFeed> feed_;
};

}  // namespace bora
