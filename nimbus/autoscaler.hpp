// Decides when one topology is to be rebalanced, and to what. A plain state machine that is handed views and the time.
//
// Nothing of it is stored. A new leader starts with a new one, which must see a load for a whole settling time too.
#pragma once

#include "coordination/protocol.hpp"
#include "nimbus/component_scaler.hpp"

namespace bora::internal {

/// A rebalance that an autoscaler has decided on. It holds only for the generation that was measured.
struct ScalingOrder {
  std::string name;
  std::string id;
  std::uint64_t generation = 0;
  std::vector<ScalingStep> steps;
};

bool asksForAutoscaling(const Graph& graph);

class Autoscaler {
 public:
  struct Decision {
    /// To be taken in one rebalance. If that does not happen, they come again if they are still needed.
    std::vector<ScalingStep> steps{};
    /// Why a component stays as it is although it needs more. Each comes once, and has the same `from` and `to`.
    std::vector<ScalingStep> remarks{};
  };

  /// Call it about twice a second, with the view of the last seconds.
  Decision decide(const TopologyReport& report, const LiveView& view, TimePoint now);

 private:
  /// Rises whenever a worker is replaced, for whatever cause.
  using Life = std::array<std::uint64_t, 3>;

  void followGraph(const TopologyReport& report, const LiveView& view, TimePoint now, Decision& decision);
  void noteUndone(const std::string& refusal, Moment time, Decision& decision);
  void startAfresh(const Graph& graph);
  void interrupt();
  /// What was measured since `sliceStart_`, once that is long enough.
  std::optional<Loads> measure(const LiveView& view, TimePoint now);
  void weigh(const Loads& loads, Moment time, TimePoint now, Decision& decision);

  Graph graph_;
  Life life_{};
  Duration shortestSettling_{};
  /// By the component's position.
  std::map<std::size_t, ComponentScaler> scalers_;
  /// The graph that the last steps lead to, until the next generation shows what became of them.
  std::optional<Graph> ordered_;
  std::uint64_t generation_ = 0;

  ComponentLoadMeter meter_;
  TimePoint lastCallAt_;
  /// The last call at which the topology ran undisturbed.
  std::optional<TimePoint> flowedAt_;
  TimePoint steadySince_ = kNever;
  TimePoint caughtUpAt_;
  TimePoint sliceStart_ = kNever;
};

}  // namespace bora::internal
