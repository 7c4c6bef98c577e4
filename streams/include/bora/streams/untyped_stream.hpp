// What is left of a stream when its type is taken away: the calls that grow the topology. The templates in
// <bora/streams.hpp> check types, make steps, and hand them to these. Mistakes throw `TopologyError`.
// All the streams of one builder share a graph, and so are for one thread at a time.
#pragma once

#include <bora/estimator.hpp>
#include <bora/joins.hpp>
#include <bora/streams/combiner.hpp>
#include <bora/topology_builder.hpp>
#include <bora/window_aggregate.hpp>

namespace bora::internal {
class StreamGraph;
struct ChainNode;
struct StepHost;
}  // namespace bora::internal

namespace bora::detail {

/// How to make elements of tuples, and what their fields are called from then on.
struct Reading {
  const Step& entry;
  Fields fields;
};

/// How elements get from one task to another.
struct Crossing {
  const ExitStep& exit;
  const Step& entry;
};

/// One step of one component, whose output further steps can take.
struct Tap {
  internal::StepHost* host;
  std::size_t step;
};

class UntypedStream {
 public:
  UntypedStream(std::shared_ptr<internal::StreamGraph> graph, std::vector<Tap> taps, Fields fields);
  UntypedStream(const UntypedStream& other);
  UntypedStream& operator=(const UntypedStream& other);
  ~UntypedStream();

  [[nodiscard]] internal::StreamGraph& graph() const { return *graph_; }
  /// Several after a merge. Further steps are then added to each, so a merge moves no data.
  [[nodiscard]] const std::vector<Tap>& taps() const { return taps_; }
  [[nodiscard]] const Fields& fields() const { return fields_; }

  // These stay in the task.
  [[nodiscard]] UntypedStream then(const Step& step, Fields fields) const;
  [[nodiscard]] UntypedStream timedBy(const Step& step, std::optional<std::chrono::milliseconds> delay) const;
  /// `step` sets `Flow::way`.
  [[nodiscard]] std::vector<UntypedStream> split(const Step& step, std::size_t ways) const;
  [[nodiscard]] UntypedStream merged(const UntypedStream& other) const;
  [[nodiscard]] UntypedStream renamed(Fields fields) const;
  void endWith(const Step& step) const;

  // These are about the component.
  void setName(std::string_view id) const;
  void setParallelism(int executors) const;
  void configure(const Config& config) const;
  void useIngestionTime() const;
  /// For the result of `through`: the next steps get what each task emits in its order.
  void keepOrder() const;

  // These leave the task.
  [[nodiscard]] UntypedStream shuffled(const Crossing& crossing) const;
  [[nodiscard]] UntypedStream sampled(Factory<Component> sampler, const Crossing& crossing) const;
  [[nodiscard]] UntypedStream sampled(double rate, const Crossing& crossing) const;
  [[nodiscard]] UntypedStream through(std::string_view id, Factory<Component> bolt, const ExitStep& exit,
                                      const Fields& groupBy, const Reading& output) const;
  [[nodiscard]] BoltDeclarer to(std::string_view id, Factory<Component> bolt, const ExitStep& exit, int executors,
                                const Fields& groupBy) const;
  void print(const ExitStep& exit) const;
  /// Returns the id of the component.
  [[nodiscard]] std::string publish(std::string_view stream, const ExitStep& exit) const;

  // These are for the operators that add components.
  /// The output of the first step of `host`.
  [[nodiscard]] UntypedStream startingAt(internal::StepHost& host, Fields fields) const;
  /// The default stream of a bolt that takes no steps.
  [[nodiscard]] UntypedStream resultsOf(internal::StepHost& bolt, const Reading& reading) const;
  void checkSameBuilder(const UntypedStream& other) const;

 private:
  [[nodiscard]] UntypedStream appended(const internal::ChainNode& node, Fields fields) const;
  [[nodiscard]] internal::StepHost& componentOf(const Tap& tap) const;

  std::shared_ptr<internal::StreamGraph> graph_;
  std::vector<Tap> taps_;
  Fields fields_;
};

/// `given` if there are any, which must then be as many as `own`.
Fields chooseFields(Fields own, Fields given);

/// What a `StreamBuilder` does.
class UntypedSources {
 public:
  explicit UntypedSources(TopologyBuilder& builder);

  [[nodiscard]] UntypedStream spout(std::string_view id, Factory<Spout> spout, int executors,
                                    const Reading& reading) const;
  [[nodiscard]] UntypedStream indexes(std::string_view id, std::uint64_t count, int executors,
                                      const Reading& reading) const;
  [[nodiscard]] UntypedStream existing(std::string_view component, std::string_view stream,
                                       const Reading& reading) const;

 private:
  std::shared_ptr<internal::StreamGraph> graph_;
};

/// A stream of `Keyed` elements, with what has been said of the operator that is to take it.
struct UntypedKeyedStream {
  /// What `onLate` was given.
  struct Late {
    PackElement packElement;
    /// Reads the field `element`.
    std::shared_ptr<const Step> entry;
    std::function<void(const UntypedStream&)> handle;
  };

  /// Null unless tuples must carry their elements for the late stream.
  [[nodiscard]] PackElement packLate() const { return late ? late->packElement : nullptr; }
  /// Unset if elements must reach the window one by one.
  [[nodiscard]] std::optional<Slices> slices() const;
  /// Without an aggregate.
  [[nodiscard]] WindowAggregate windowAggregate() const;

  // `kind` is the component's id until it is given another.
  [[nodiscard]] UntypedStream aggregated(std::string_view kind, const WindowAggregate& window, const ExitStep& exit,
                                         const Reading& output) const;
  /// `exit` writes the field `value` if the estimator has a use for it.
  [[nodiscard]] UntypedStream estimated(Estimator estimator, const ExitStep& exit, const Reading& output) const;
  [[nodiscard]] UntypedStream processed(const ExitStep& exit, const Reading& process) const;

  struct Join {
    JoinKind kind;
    /// The bounds of an interval join.
    std::optional<std::pair<std::chrono::nanoseconds, std::chrono::nanoseconds>> interval;
    const ExitStep& leftExit;
    const ExitStep& rightExit;
    std::string elementTypes;
  };
  [[nodiscard]] UntypedStream joined(const UntypedKeyedStream& right, const Join& join, const Reading& output) const;

  /// Has the fields of the elements.
  UntypedStream stream;
  /// As `packedTypeOf` gives it.
  std::string keyType;
  /// Only its shape and timing. Unset before `window`.
  std::optional<WindowQuery> query{};
  std::optional<Late> late{};
  bool ignoresWeights = false;
};

}  // namespace bora::detail
