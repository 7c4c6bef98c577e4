#include "sampling-bolts/manager/placement.hpp"

#include <algorithm>
#include <typeinfo>

#include <fmt/core.h>

#include <bora/joins.hpp>
#include <bora/windowed_bolt.hpp>

#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

constexpr std::string_view kBarrierKey = "sampling.barrier";

bool declares(const ComponentSpec& component, std::string_view name) {
  return std::ranges::any_of(component.streams, [&](const auto& stream) { return stream && stream->name == name; });
}

/// Windows and joins have a stream for late tuples, except a `Windowed` that goes by arrival.
bool isWindowOrJoin(const ComponentSpec& bolt) {
  if (declares(bolt, kLateStream) || declares(bolt, kLateLeftStream)) return true;
  struct Idle final : WindowedBolt {
    void execute(const TupleWindow& /*window*/, BasicCollector& /*out*/) override {}
  };
  const std::unique_ptr<Component> windowed = Windowed{Idle{}, TumblingCount{1}}();
  const std::unique_ptr<Component> instance = bolt.instantiate();
  const Component& known = *windowed;
  const Component& unknown = *instance;
  return typeid(unknown) == typeid(known);
}

class Placer {
 public:
  Placer(const Topology& topology, Plan& plan, const ComponentSpec& estimator)
      : topology_(topology),
        components_(topology.components()),
        plan_(plan),
        estimator_(estimator),
        obstacles_(components_.size()) {}

  Placement place() && {
    isBelow_.resize(components_.size());
    isBelow_[positionOf(estimator_)] = true;
    if (topology_.reaches(estimator_, estimator_)) {
      Placement none{.places = {}, .unsampled = {}, .isBelow = isBelow_};
      for (const Edge& edge : estimator_.inputs) none.unsampled.push_back({&edge, "the estimator is in a cycle"});
      return none;
    }

    std::vector<const ComponentSpec*> above;
    for (const ComponentSpec& component : components_) {
      if (topology_.reaches(component, estimator_)) above.push_back(&component);
    }
    std::ranges::sort(above, std::greater{}, &ComponentSpec::rank);
    do {
      climb(above);
    } while (retreatFromDirectEdge());
    return edgesIntoRegion();
  }

 private:
  [[nodiscard]] std::size_t positionOf(const ComponentSpec& component) const {
    return static_cast<std::size_t>(&component - components_.data());
  }

  /// `above` has each component after all that it feeds.
  void climb(std::span<const ComponentSpec* const> above) {
    for (const ComponentSpec* const component : above) {
      std::string& obstacle = obstacles_[positionOf(*component)];
      if (obstacle.empty()) obstacle = obstacleIn(*component);
      isBelow_[positionOf(*component)] = obstacle.empty();
    }
  }

  /// Why no sampler may be above `component`. Empty if one may.
  [[nodiscard]] std::string obstacleIn(const ComponentSpec& component) const {
    if (component.isSpout) return "is the source";
    if (component.isSampler) return "is a sampler";
    if (topology_.reaches(component, component)) return "is in a cycle";
    for (const Edge& edge : component.outputs) {
      if (isBelow_[edge.target]) continue;
      return fmt::format("also feeds {}, which needs all of its output", internal::quoted(components_[edge.target].id));
    }
    const Config& config = component.config;
    if (!config.contains(kBarrierKey)) {
      if (plan_.component(component.id).config.contains("topology.tick.tuple.freq.secs")) {
        return "has ticks, so it may combine tuples; sampling.barrier=false says that it does not";
      }
    } else if (config.get<std::string_view>(kBarrierKey) != "false") {
      return "has sampling.barrier";
    }
    if (queryOf(component)) return "is an estimator";
    if (isWindowOrJoin(component)) return "is a window or a join";
    if (component.inputs.size() > 1) return "has several inputs, which it may join";
    return {};
  }

  /// A sender names the tasks of its direct receiver, so nothing can come between the two.
  bool retreatFromDirectEdge() {
    for (const ComponentSpec& bolt : components_) {
      if (!isBelow_[positionOf(bolt)] || &bolt == &estimator_) continue;
      const Edge& input = bolt.inputs.front();
      if (input.grouping != Grouping::Direct || isBelow_[input.source]) continue;
      obstacles_[positionOf(bolt)] = "takes a direct stream";
      return true;
    }
    return false;
  }

  [[nodiscard]] Placement edgesIntoRegion() const {
    Placement placement{.places = {}, .unsampled = {}, .isBelow = isBelow_};
    for (const ComponentSpec& bolt : components_) {
      for (const Edge& edge : bolt.inputs) {
        if (!isBelow_[edge.target] || isBelow_[edge.source]) continue;
        const std::string source = internal::quoted(components_[edge.source].id);
        if (edge.grouping == Grouping::Direct) {
          placement.unsampled.push_back({&edge, source + " names the task that gets each tuple"});
        } else {
          placement.places.push_back({&edge, source + " " + obstacles_[edge.source]});
        }
      }
    }
    return placement;
  }

  const Topology& topology_;
  const std::vector<ComponentSpec>& components_;
  Plan& plan_;
  const ComponentSpec& estimator_;
  std::vector<std::string> obstacles_;
  std::vector<bool> isBelow_;
};

}  // namespace

std::optional<detail::Query> queryOf(const ComponentSpec& component) {
  // A user's factory may be costly, so it is called only for a bolt whose output looks like an estimator's.
  const StreamSchema* const rows = component.streams.front().get();
  if (component.isSpout || rows == nullptr || std::ranges::count(rows->fields, "sample_size") == 0) return std::nullopt;
  const std::unique_ptr<Component> instance = component.instantiate();
  const auto* const estimator = dynamic_cast<const Estimator*>(instance.get());
  if (estimator == nullptr) return std::nullopt;
  return estimator->query();
}

Placement placeSamplers(const Topology& topology, Plan& plan, const ComponentSpec& estimator) {
  return Placer{topology, plan, estimator}.place();
}

}  // namespace bora::internal
