// Work that is fused into the task above it. The stream API and SQL compile to stages; programs do not use them.
// A host calls each instance on one thread at a time. Any thread may call a factory.
#pragma once

#include <bora/topology_builder.hpp>

namespace bora::detail {

/// Steps that keep nothing for long, and so can run in any task. Each task has its own instance. The host does all the
/// anchoring and acking.
class Stage {
 public:
  Stage() = default;
  Stage(const Stage&) = default;
  Stage(Stage&&) = default;
  Stage& operator=(const Stage&) = default;
  Stage& operator=(Stage&&) = default;
  virtual ~Stage() = default;

  /// `input` is what `push` will get. Called when the topology is built, and on each task's instance before `prepare`.
  virtual void declare(const Fields& input, OutputDeclarer& out) = 0;
  virtual void prepare(TaskContext& /*context*/) {}
  /// What this emits inherits the time, weight and lineage of `in`, which lasts only for the call.
  virtual void push(const Tuple& in, BasicCollector& out) = 0;

  /// Whether it gives tuples event times of its own, which a watermark delay then trails in place of its inputs'.
  [[nodiscard]] virtual bool setsTimes() const { return false; }

  /// Whether `push` may gather, as partial aggregates do. The answer never changes.
  [[nodiscard]] virtual bool gathers() const { return false; }
  /// Emits all that was gathered, which inherits nothing. The host calls it within milliseconds, before a watermark or
  /// a checkpoint passes, and before it counts the inputs as done. A stage that is full may also emit them in `push`.
  virtual void drain(BasicCollector& /*out*/) {}
};

/// A bolt that runs a stage on each input.
[[nodiscard]] Factory<Bolt> hostInBolt(Factory<Stage> stage);

/// A spout that runs a stage on what `spout` emits on its default stream, and keeps its guarantees, progress,
/// watermarks and other streams. The stage's streams take the place of the default one.
[[nodiscard]] Factory<Spout> fuseIntoSpout(Factory<Spout> spout, Factory<Stage> stage);

/// The same for a bolt.
[[nodiscard]] Factory<Bolt> fuseIntoBolt(Factory<Bolt> bolt, Factory<Stage> stage);

}  // namespace bora::detail
