#include <algorithm>

#include <fmt/format.h>

#include <bora/source_gate.hpp>

#include "sampling-bolts/manager/managed_sampler.hpp"
#include "sampling-bolts/manager/placement.hpp"
#include "sampling-bolts/planners.hpp"
#include "topology-api/config_keys.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

using detail::Query;
using Function = Query::Function;

constexpr std::string_view kTickKey = "topology.tick.tuple.freq.secs";
constexpr double kEstimatorTickSeconds = 0.02;
constexpr double kSamplerTickSeconds = 0.1;

void setSpan(Design& design, const std::optional<Windows>& windows) {
  if (!windows || std::holds_alternative<GlobalWindow>(*windows)) return;
  design.span = Design::Span::Periods;
  design.windowsCrossPeriods = !std::holds_alternative<Tumbling>(*windows);
  if (const auto* const tumbling = std::get_if<Tumbling>(&*windows)) {
    design.periods = *tumbling;
  } else if (const auto* const sliding = std::get_if<Sliding>(&*windows)) {
    design.periods = {sliding->size, sliding->offset};
  } else if (std::holds_alternative<CalendarDays>(*windows)) {
    design.periods = {std::chrono::days{1}};
  } else {
    design.span = Design::Span::OtherWindows;
  }
}

/// Plans the samplers of one estimator. Their kind does not depend on the goal, which may change while they run.
class GoalPlanner {
 public:
  GoalPlanner(const Topology& topology, Plan& plan, const ComponentSpec& estimator, Query query)
      : topology_(topology),
        components_(topology.components()),
        plan_(plan),
        estimator_(estimator),
        query_(std::move(query)),
        placement_(placeSamplers(topology, plan, estimator)) {}

  void run() {
    explainGoal();
    Config& config = plan_.component(estimator_.id).config;
    config.set(kTickKey, kEstimatorTickSeconds);
    plan_.isChanged = true;

    const Route route = routeToEstimator();
    for (std::size_t number = 0; number < placement_.places.size(); ++number) {
      const Placement::Place& place = placement_.places[number];
      const SamplerPlan sampler = design(*place.edge, route);
      explainPlace(place, samplerId(number));
      explainSampler(*place.edge, sampler);
      insert(*place.edge, samplerId(number), sampler);
    }
    for (const auto& [edge, reason] : placement_.unsampled) {
      decide("place", fmt::format("no sampler below {}", internal::quoted(sourceOf(*edge).id)), reason);
    }
  }

 private:
  [[nodiscard]] const ComponentSpec& sourceOf(const Edge& edge) const { return components_[edge.source]; }
  [[nodiscard]] const StreamSchema& streamOf(const Edge& edge) const { return *sourceOf(edge).streams[edge.stream]; }
  [[nodiscard]] std::string samplerId(std::size_t number) const {
    return number == 0 ? estimator_.id + ".sampler" : fmt::format("{}.sampler{}", estimator_.id, number + 1);
  }

  /// Whether the stream of `edge` has the field, and so has each from there to the estimator.
  [[nodiscard]] bool isVisible(const Edge& edge, const std::string& field) const {
    const auto has = [&](const Edge& each) { return std::ranges::count(streamOf(each).fields, field) > 0; };
    const ComponentSpec& first = components_[edge.target];
    return has(edge) && std::ranges::all_of(components_, [&](const ComponentSpec& bolt) {
             const bool isOnTheWay =
                 (&bolt == &first || topology_.reaches(first, bolt)) && topology_.reaches(bolt, estimator_);
             return !isOnTheWay || std::ranges::all_of(bolt.outputs, has);
           });
  }

  /// Whether `planPushdown` will give the source a gate.
  [[nodiscard]] bool willBeGated(const Edge& edge) const {
    const ComponentSpec& source = sourceOf(edge);
    if (!source.isSpout || edge.stream != 0 || std::ranges::count(source.outputs, 0U, &Edge::stream) > 1) return false;
    if (source.config.get("sampling.pushdown", "true") == "false") return false;
    return dynamic_cast<const GatedSource*>(source.instantiate().get()) != nullptr;
  }

  [[nodiscard]] bool isSketched(const Edge& edge) const {
    return std::ranges::any_of(sourceOf(edge).outputs, [&](const Edge& other) {
      return other.stream == edge.stream && components_[other.target].id == sourceOf(edge).id + ".sketches";
    });
  }

  [[nodiscard]] Route routeToEstimator() const {
    std::vector<std::size_t> positions;
    for (std::size_t position = 0; position < components_.size(); ++position) {
      const ComponentSpec& component = components_[position];
      if (&component == &estimator_ || topology_.reaches(component, estimator_)) positions.push_back(position);
    }
    std::ranges::sort(positions, {}, [this](std::size_t position) { return components_[position].rank; });

    // Components have even depths, which leaves room for the samplers.
    Route route;
    std::vector<std::uint32_t> depths(components_.size());
    std::vector<bool> isGated(components_.size());
    for (const Placement::Place& place : placement_.places) {
      if (willBeGated(*place.edge)) isGated[place.edge->source] = true;
    }
    for (const std::size_t position : positions) {
      const ComponentSpec& component = components_[position];
      for (const Edge& edge : component.inputs) {
        if (isBackEdge(sourceOf(edge), component)) continue;
        depths[position] = std::max(depths[position], depths[edge.source] + 2);
      }
      Route::Relief relief = placement_.isBelow[position] ? Route::Relief::Full : Route::Relief::None;
      if (isGated[position]) relief = Route::Relief::SkipsRows;
      route.stages.push_back({component.id, depths[position], relief});
    }
    for (std::size_t number = 0; number < placement_.places.size(); ++number) {
      const std::size_t source = placement_.places[number].edge->source;
      route.stages.push_back(
          {samplerId(number), depths[source] + 1, isGated[source] ? Route::Relief::Full : Route::Relief::None});
    }
    return route;
  }

  [[nodiscard]] SamplerPlan design(const Edge& edge, const Route& route) const {
    SamplerPlan sampler{.estimator = estimator_.id, .stream = streamOf(edge), .route = route};
    Design& design = sampler.design;
    setSpan(design, query_.windows);
    design.margin = estimator_.config.get("sampling.margin", 1.0);
    design.isBelowSampler = sourceOf(edge).isSampler || sourceOf(edge).belowSampler;
    const auto visible = [&](const std::string& field) { return isVisible(edge, field); };
    // The spread over all groups says nothing of that within one.
    if (!std::ranges::all_of(query_.groupBy, visible)) return sampler;
    design.seesGroups = !query_.groupBy.empty();
    sampler.groupBy = query_.groupBy;

    for (const Query::Aggregate& aggregate : query_.aggregates) {
      const bool isSum = aggregate.function == Function::Sum;
      if ((!isSum && aggregate.function != Function::Mean) || !visible(aggregate.field)) continue;
      if (design.value == Design::Value::Sum || (design.value == Design::Value::Mean && !isSum)) continue;
      design.value = isSum ? Design::Value::Sum : Design::Value::Mean;
      sampler.valueField = aggregate.field;
    }
    // With no bolt to spare, the only saving is the source's, and a gate cannot see values.
    const bool sparesBolts = &components_[edge.target] != &estimator_;
    design.mayGoByValue = design.value == Design::Value::Sum && query_.aggregates.size() == 1 && sparesBolts;

    // The coins of a gate or of another sampler have already left the size of the sample to chance.
    const auto isTotal = [](const Query::Aggregate& aggregate) {
      return aggregate.function == Function::Count || aggregate.function == Function::Sum;
    };
    const bool getsAllInput = !willBeGated(edge) && !design.isBelowSampler;
    design.mayDrawInBlocks =
        getsAllInput && design.span != Design::Span::OtherWindows && std::ranges::any_of(query_.aggregates, isTotal);

    const auto isForeseen = [&](const Query::Aggregate& aggregate) {
      if (aggregate.function == Function::Count) return design.value != Design::Value::Mean;
      return aggregate.field == sampler.valueField &&
             (aggregate.function == Function::Sum || aggregate.function == Function::Mean);
    };
    if (isSketched(edge) && std::ranges::all_of(query_.aggregates, isForeseen)) sampler.sketched = sourceOf(edge).id;
    return sampler;
  }

  /// The receiver keeps its grouping. The sampler's own keeps whatever order the receiver could count on.
  void insert(const Edge& edge, const std::string& id, const SamplerPlan& sampler) {
    const ComponentSpec& target = components_[edge.target];
    detail::SubscriptionDraft& split = *std::ranges::find_if(plan_.component(target.id).inputs, [&](const auto& input) {
      return input.component == sampler.stream.component && input.stream == sampler.stream.name;
    });
    detail::SubscriptionDraft input{split.component, split.stream, Grouping::LocalOrShuffle, {}, {}};
    int executors = plan_.component(split.component).executors;
    if (&target != &estimator_ && edge.grouping == Grouping::Fields) {
      input = split;
    } else if (&target != &estimator_ && (edge.grouping == Grouping::All || edge.grouping == Grouping::Global ||
                                          edge.grouping == Grouping::Custom)) {
      input.grouping = Grouping::Global;
      executors = 1;
    }
    split.component = id;

    const auto shared = std::make_shared<const SamplerPlan>(sampler);
    detail::ComponentDraft& draft = plan_.addBolt(id, [shared] { return makeManagedSampler(shared); }, executors);
    draft.inputs.push_back(std::move(input));
    draft.config.set(kTickKey, kSamplerTickSeconds);
  }

  void decide(std::string subject, std::string choice, std::string reason) {
    plan_.decisions.push_back({estimator_.id, std::move(subject), std::move(choice), std::move(reason)});
  }

  void explainGoal() {
    const Config& config = estimator_.config;
    const bool awaitsEnvironment = std::ranges::any_of(config.entries(), [](const auto& entry) {
      return entry.first.starts_with("sampling.goal.") && usesEnvironment(entry.second);
    });
    if (awaitsEnvironment) return decide("goal", "known where the estimator runs", "the config takes it from there");
    try {
      const Goal goal = configuredGoal(query_.goal, config);
      const char* const origin = asksForAnything(query_.goal) ? "the config beats the code" : "the config says so";
      decide("goal", describe(goal), goal == query_.goal ? "the code says so" : origin);
    } catch (const TopologyError& error) {
      throw TopologyError{fmt::format("{}: {}", estimator_.title(), error.what())};
    }
  }

  void explainPlace(const Placement::Place& place, const std::string& id) {
    decide("place",
           fmt::format("{} between {} and {}", internal::quoted(id), internal::quoted(sourceOf(*place.edge).id),
                       internal::quoted(components_[place.edge->target].id)),
           "the earliest that is sound, since " + place.reason);
  }

  void explainSampler(const Edge& edge, const SamplerPlan& sampler) {
    const Design& design = sampler.design;
    const std::string_view draws = design.mayDrawInBlocks ? "draws from blocks" : "coins";
    std::string choice = fmt::format("{} at one rate", draws);
    std::string reason =
        query_.groupBy.empty() ? "there is one group" : "the fields of the groups are not visible here";
    if (design.seesGroups) {
      choice =
          fmt::format("{} at a rate for each {}", draws, printable(fmt::to_string(fmt::join(query_.groupBy, ", "))));
      reason = "the groups are visible here, so rare ones can be kept whole";
    }
    if (design.mayDrawInBlocks) reason += "; a count or a sum gains from a sample of fixed size";
    if (design.mayGoByValue) {
      choice +=
          fmt::format(", by coins in proportion to {} where that halves the sample", printable(sampler.valueField));
      reason += "; the only aggregate is a sum of a visible field";
    }
    decide("sampler", std::move(choice), std::move(reason));

    const std::string start =
        sampler.sketched.empty() ? "all input at first"
                                 : fmt::format("from the sketches of {} at first", internal::quoted(sourceOf(edge).id));
    const char* const later = design.span == Design::Span::WholeInput
                                  ? "a rate that falls as the input grows"
                                  : "the largest need of the last five windows, padded";
    decide("size", fmt::format("{}; then, for an error goal, {}", start, later),
           "only the estimator's rows show what an error needs; a latency or cpu goal sheds under overload alone");
  }

  const Topology& topology_;
  const std::vector<ComponentSpec>& components_;
  Plan& plan_;
  const ComponentSpec& estimator_;
  Query query_;
  Placement placement_;
};

}  // namespace

void planGoals(const Topology& topology, Plan& plan) {
  for (const ComponentSpec& component : topology.components()) {
    std::optional<Query> query = queryOf(component);
    if (query && (asksForAnything(query->goal) || configuresGoal(component.config))) {
      GoalPlanner{topology, plan, component, std::move(*query)}.run();
    } else if (!query && configuresGoal(plan.component(component.id).config)) {
      throw TopologyError{fmt::format("{} has a sampling.goal, but only an Estimator can have one", component.title())};
    }
  }
}

}  // namespace bora::internal
