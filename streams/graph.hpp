// The components that a `StreamBuilder` has added, and the steps in each. After every change the `TopologyBuilder`
// has a complete topology, whose factories hold copies of the plans. So there is nothing to call at the end, and a
// topology that is running is not affected by further steps.
#pragma once

#include <deque>

#include <bora/streams/untyped_stream.hpp>

#include "streams/chain.hpp"
#include "topology-api/blueprint.hpp"

namespace bora::internal {

/// One component.
struct StepHost {
  struct Input {
    /// Null for a component that the graph did not add, which is `foreignId`.
    StepHost* host = nullptr;
    std::string stream;
    std::string foreignId{};

    [[nodiscard]] const std::string& component() const { return host != nullptr ? host->draft->id : foreignId; }
  };

  /// Makes the component around its steps. It may look at the inputs.
  std::function<detail::Factory<Component>(const StepHost&)> make;
  std::vector<Input> inputs{};
  ChainPlan plan{};
  /// Null for a reader that has had no step to run yet, and so is no part of the topology.
  detail::ComponentDraft* draft = nullptr;
  /// Its id was chosen by the user.
  bool isNamed = false;
  /// Until it has steps, a reader stands for the bolt whose results it reads.
  bool standsForInput = false;
  /// Each task of its input sends to just one of its own, whatever grouping is asked for.
  bool keepsOrder = false;
};

/// How a new bolt takes its inputs.
struct Subscribing {
  Grouping grouping = Grouping::LocalOrShuffle;
  Fields keys{};
};

class StreamGraph {
 public:
  static constexpr std::size_t kMaxSteps = 1000;  // in one component

  explicit StreamGraph(TopologyBuilder& builder) : builder_(builder) {}

  StepHost& addSpout(std::string_view id, StepHost host, int executors);
  /// Without `executors` it has as many as the greatest of its inputs.
  StepHost& addBolt(std::string_view id, StepHost host, const Subscribing& subscribing,
                    std::optional<int> executors = std::nullopt);
  /// A bolt that has only steps, the first of which is `entry`. It joins the topology when it gets a second.
  StepHost& addReader(std::vector<StepHost::Input> inputs, const detail::Step& entry, bool standsForInput);
  /// Has a reader join the topology now.
  void addToTopology(StepHost& reader, std::string_view kind, Grouping grouping = Grouping::LocalOrShuffle);
  /// The same under a name like its input's, unless it has joined already.
  void require(StepHost& host);

  detail::Tap append(detail::Tap above, ChainNode node);
  /// Ends each tap of `stream` in `exit`, and returns the streams that those emit.
  std::vector<StepHost::Input> addExits(const detail::UntypedStream& stream, const detail::ExitStep& exit,
                                        const Fields& fields);
  /// Brings several streams with the same fields into one, through a bolt.
  StepHost::Input addFunnel(std::vector<StepHost::Input> inputs, std::string_view stream);

  void rename(StepHost& host, std::string_view id);
  /// `kind`, with a number after it if that is taken.
  [[nodiscard]] std::string freeId(std::string_view kind) const;

 private:
  [[nodiscard]] const detail::ComponentDraft* find(std::string_view id) const;
  [[nodiscard]] int executorsOf(const std::vector<StepHost::Input>& inputs) const;
  void subscribe(StepHost& host, std::string_view id, const Subscribing& subscribing, int executors);

  TopologyBuilder& builder_;
  std::deque<StepHost> hosts_;  // a deque, because taps and inputs point into it
};

/// For a component that takes no steps.
[[nodiscard]] StepHost closedHost(detail::Factory<Component> factory, std::vector<StepHost::Input> inputs);
[[nodiscard]] ChainPlan planFrom(const detail::Step& entry, std::string keptTypes = {});

}  // namespace bora::internal
