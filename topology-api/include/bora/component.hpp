// The classes that users derive from. Each task has its own instance, and all its callbacks come
// on one thread, one at a time. Bolts may block; spouts should not, or their acks wait.
#pragma once

#include <bora/error.hpp>
#include <bora/task_context.hpp>

namespace bora {

struct Timer;

/// Rises with each checkpoint that is begun. A failed one's id may be used again after a restart.
using CheckpointId = std::uint64_t;

struct Checkpoint {
  CheckpointId id = 0;
  /// The task has ended or is being stopped, so a sink should leave nothing open.
  bool isLast = false;
};

/// Collects a component's streams while the topology is built.
class OutputDeclarer {
 public:
  virtual ~OutputDeclarer() = default;

  void declare(Fields fields) { declareStream(kDefaultStream, std::move(fields)); }
  virtual void declareStream(std::string_view name, Fields fields) = 0;
  /// Each tuple of a direct stream names its receiver.
  virtual void declareDirectStream(std::string_view name, Fields fields) = 0;
  /// Says that this component samples, so that its inputs carry a `Lineage::unit`.
  virtual void declareSampler() = 0;
  /// Says that this spout, when it is opened again, goes on from exactly where it was at the restored
  /// checkpoint, by its saved progress or its managed state. Exactly-once takes no other spouts.
  virtual void declareRewindable() = 0;

  /// All inputs but those that close a cycle.
  [[nodiscard]] virtual const std::vector<Subscription>& inputs() const = 0;
  /// The fields of those inputs. Throws `TopologyError` if they differ, or there are none.
  [[nodiscard]] virtual const Fields& inputFields() const = 0;
  /// Whether a sampler may drop tuples on their way here, other than round a cycle.
  [[nodiscard]] virtual bool isBelowSampler() const = 0;
};

class Component {
 public:
  Component() = default;
  Component(const Component&) = default;
  Component(Component&&) = default;
  Component& operator=(const Component&) = default;
  Component& operator=(Component&&) = default;
  virtual ~Component() = default;

  /// Called on an instance of its own when the topology is built, and not on those that run.
  virtual void declareOutputFields(OutputDeclarer& /*out*/) {}

  /// The task's managed state is about to be saved. A two-phase sink makes its output durable but not yet
  /// visible, and notes it there under the id. An exception fails this checkpoint, and nothing else.
  /// A run without checkpoints calls this and `commit` once, at its end.
  virtual void snapshot(const Checkpoint& /*checkpoint*/) {}
  /// All that was noted under `id` or lower will never be rolled back: make it visible. This is also called
  /// before the first tuple, for what was restored, so it must bear repeating; `id` is then 0 in a new run.
  /// After an exception it is tried again with the next checkpoint, but the first and the last stop the worker.
  virtual void commit(CheckpointId /*id*/) {}
};

class Spout : public Component {
 public:
  virtual void open(TaskContext& /*context*/) {}
  /// Emits what is ready, if anything, and returns.
  virtual void nextTuple(SpoutCollector& out) = 0;
  virtual void ack(MessageId /*id*/) {}
  /// Replaying is the spout's job; `Replays` helps.
  virtual void fail(MessageId /*id*/) {}
  /// For each checkpoint, or twice a second on a cluster that takes none: add the splits that have advanced,
  /// each up to its first tuple that is not acked, or under exactly-once not emitted. `open` can resume from them.
  virtual void saveProgress(SplitProgress& /*changes*/) {}
  /// With checkpoints, `ack` waits until the tuple's effects are in a durable one. A spout whose acks do nothing
  /// but advance the progress that it saves may say no, since that is saved together with the effects.
  [[nodiscard]] virtual bool acksAwaitCheckpoint() const { return true; }
  virtual void tick() {}
  virtual void activate() {}
  virtual void deactivate() {}
  virtual void close() {}
};

namespace detail {

template <class Out>
class BoltCallbacks : public Component {
 public:
  virtual void prepare(TaskContext& /*context*/) {}
  /// An exception fails the input.
  virtual void execute(const Tuple& in, Out& out) = 0;
  virtual void tick(Out& /*out*/) {}
  /// No more input is waiting just now: a good moment to write out what was gathered.
  virtual void idle(Out& /*out*/) {}
  /// One of the task's `Timers` is due.
  virtual void onTimer(const Timer& /*timer*/, Out& /*out*/) {}
  /// Event time has advanced, and the event timers up to it have fired. It is `Time::max()` before `finish`.
  virtual void onWatermark(Time /*watermark*/, Out& /*out*/) {}
  /// Settle what is held: a checkpoint is coming, or a spout has stopped and waits for its acks.
  virtual void flush(Out& /*out*/) {}
  /// Every input has ended.
  virtual void finish(Out& /*out*/) {}
  virtual void cleanup() {}
};

}  // namespace detail

/// A bolt that anchors, acks and fails by itself, and so may hold tuples.
class Bolt : public detail::BoltCallbacks<Collector> {};

/// A bolt whose output is anchored to its input, which is acked when `execute` returns.
class BasicBolt : public detail::BoltCallbacks<BasicCollector> {};

}  // namespace bora
