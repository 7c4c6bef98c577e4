// The classes that users derive from. Each task has its own instance, and all its callbacks come
// on one thread, one at a time. Bolts may block; spouts should not, or their acks wait.
#pragma once

#include <bora/error.hpp>
#include <bora/task_context.hpp>

namespace bora {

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

  /// One stream that the component subscribes to.
  struct Input {
    StreamSchema stream;
    /// Tuples that agree in all these fields reach the same task. Unset if the grouping promises
    /// no such thing, and empty if a single task gets everything.
    std::optional<Fields> partitionedBy;
  };
  /// All inputs but those that close a cycle.
  [[nodiscard]] virtual const std::vector<Input>& inputs() const = 0;
  /// The fields of those inputs. Throws `TopologyError` if they differ, or there are none.
  [[nodiscard]] virtual const Fields& inputFields() const = 0;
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
};

class Spout : public Component {
 public:
  virtual void open(TaskContext& /*context*/) {}
  /// Emits what is ready, if anything, and returns.
  virtual void nextTuple(SpoutCollector& out) = 0;
  virtual void ack(MessageId /*id*/) {}
  /// Replaying is the spout's job; `Replays` helps.
  virtual void fail(MessageId /*id*/) {}
  /// On a cluster, twice a second and before the task ends: add the splits that have advanced, each
  /// up to its first tuple that is not acked. After a crash or a rebalance, `open` can resume from them.
  virtual void saveProgress(SplitProgress& /*changes*/) {}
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
  /// Settle what is held: a spout has stopped and waits for its acks. May be called many times.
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
