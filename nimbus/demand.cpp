#include "nimbus/demand.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include <fmt/core.h>

#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

/// Where nothing shows how much input waits, a saturated component grows fivefold. That one step covers a fourfold
/// rise from any load that it could bear before, with time to spare for the backlog.
constexpr double kHiddenDemand = 5 * kTargetBusy;
constexpr double kLeastKeptShare = 1e-6;
/// Means of ones need not be one.
constexpr double kAllKept = 0.999;

/// What leaves a component, as multiples of what was measured.
struct Outflow {
  double wanted = 1;
  double usable = 1;
  bool isHeldBack = false;
  bool isShed = false;
  bool isGuessed = false;
  std::string cause{};
};

/// What lies below a component.
struct Below {
  /// By what factor its input could rise.
  double room = std::numeric_limits<double>::infinity();
  bool isSaturated = false;
};

class DemandModel {
 public:
  DemandModel(const Graph& graph, const Loads& loads, std::span<const int> ceilings, double catchUpSeconds)
      : components_(graph.components),
        loads_(loads),
        ceilings_(ceilings),
        catchUpSeconds_(catchUpSeconds),
        below_(components_.size()),
        outflows_(components_.size()) {}

  std::vector<Demand> solve() {
    std::vector<std::size_t> order(components_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [this](std::size_t position) { return components_[position].rank; });
    std::for_each(order.rbegin(), order.rend(), [this](std::size_t position) { tellSources(position); });

    std::vector<Demand> demands(components_.size());
    for (const std::size_t position : order) {
      const Outflow flow = components_[position].isSpout ? fromSource(position) : fromInputs(position);
      const double work = workOf(position);
      demands[position] = {work * flow.wanted, work * flow.usable, flow.isHeldBack,
                           flow.isShed,        flow.isGuessed,     flow.cause};
      outflows_[position] = withoutShedding(position, flow);
    }
    return demands;
  }

 private:
  [[nodiscard]] double workOf(std::size_t position) const {
    return loads_[position].used() * components_[position].executors;
  }

  /// With the component itself.
  [[nodiscard]] Below from(std::size_t position) const {
    Below all = below_[position];
    if (workOf(position) > 0) all.room = std::min(all.room, ceilings_[position] / workOf(position));
    all.isSaturated = all.isSaturated || loads_[position].isSaturated();
    return all;
  }

  /// What goes round a cycle is in proportion to what enters it, so back edges tell nothing.
  [[nodiscard]] bool leadsForward(std::size_t source, std::size_t target) const {
    return components_[source].rank < components_[target].rank;
  }

  void tellSources(std::size_t position) {
    const Below own = from(position);
    for (const std::size_t source : components_[position].sources) {
      if (!leadsForward(source, position)) continue;
      below_[source] = {std::min(below_[source].room, own.room), below_[source].isSaturated || own.isSaturated};
    }
  }

  [[nodiscard]] Outflow fromSource(std::size_t position) const {
    const ComponentLoad& load = loads_[position];
    const std::string name = internal::quoted(components_[position].id);
    Outflow flow{.isHeldBack = load.blocked > kHeldBack};
    // A spout that waits although all bolts have time is at its pending limit, which no executor would raise.
    const bool isLimited = load.isSaturated() || (flow.isHeldBack && below_[position].isSaturated);
    if (!isLimited || load.rate <= 0) return flow;

    if (load.lag) {
      const double shortfall = load.lag->growth + load.lag->size / catchUpSeconds_;
      flow.wanted = std::max(1 + shortfall / load.rate, 0.0);
      flow.cause = fmt::format("{:.0f} records wait at the source of {}, {:+.0f} a second", load.lag->size, name,
                               load.lag->growth);
    } else {
      flow.wanted = kHiddenDemand;
      flow.isGuessed = true;
      flow.cause = flow.isHeldBack ? fmt::format("{} is held back {:.0f}% of the time", name, 100 * load.blocked)
                                   : fmt::format("{} has no time to spare", name);
      flow.cause += ", which hides the true demand";
    }
    flow.usable = std::min(flow.wanted, from(position).room);
    return flow;
  }

  /// Each input counts by its share of the tuples.
  [[nodiscard]] Outflow fromInputs(std::size_t position) const {
    Outflow flow{.wanted = 0, .usable = 0};
    double total = 0;
    double greatestRise = -std::numeric_limits<double>::infinity();
    for (const auto& [source, rate] : loads_[position].rateFrom) {
      if (!leadsForward(source, position)) continue;
      const Outflow& input = outflows_[source];
      total += rate;
      flow.wanted += rate * input.wanted;
      flow.usable += rate * input.usable;
      flow.isHeldBack = flow.isHeldBack || input.isHeldBack;
      flow.isShed = flow.isShed || input.isShed;
      flow.isGuessed = flow.isGuessed || input.isGuessed;
      if (const double rise = rate * (input.wanted - 1); !input.cause.empty() && rise > greatestRise) {
        greatestRise = rise;
        flow.cause = input.cause;
      }
    }
    flow.wanted = total > 0 ? flow.wanted / total : 1;
    flow.usable = total > 0 ? flow.usable / total : 1;
    return flow;
  }

  [[nodiscard]] Outflow withoutShedding(std::size_t position, Outflow flow) const {
    const double kept = std::max(loads_[position].keptShare, kLeastKeptShare);
    if (kept > kAllKept) return flow;
    flow.wanted /= kept;
    flow.usable = std::min(flow.usable / kept, below_[position].room);
    flow.isShed = true;
    flow.cause = fmt::format("{} keeps only {:.3g}% to meet a latency goal", internal::quoted(components_[position].id),
                             100 * kept);
    return flow;
  }

  const std::vector<GraphComponent>& components_;
  const Loads& loads_;
  std::span<const int> ceilings_;
  double catchUpSeconds_;
  std::vector<Below> below_;
  std::vector<Outflow> outflows_;
};

}  // namespace

std::vector<Demand> demandsOf(const Graph& graph, const Loads& loads, std::span<const int> ceilings,
                              double catchUpSeconds) {
  return DemandModel{graph, loads, ceilings, catchUpSeconds}.solve();
}

}  // namespace bora::internal
