#include "sql/lowering/flow.hpp"

#include <numeric>

#include <fmt/format.h>

#include "sql/expression/sieve.hpp"
#include "sql/lowering/fork.hpp"
#include "sql/lowering/lowering.hpp"
#include "sql/lowering/window_placement.hpp"
#include "streams/stages/fused_spout.hpp"
#include "topology-api/text.hpp"

namespace bora::sql {
namespace {

using StageFactory = detail::Factory<detail::Stage>;

[[noreturn]] void refuseTime(const Flow& flow, Position position, std::string_view user) {
  std::vector<std::string> timed;
  for (std::size_t index = 0; index < flow.schema().size(); ++index) {
    if (flow.timingOf(index)) timed.push_back(internal::quoted(flow.schema()[index].name));
  }
  std::string advice = fmt::format("use {}", fmt::join(timed, " or "));
  if (timed.empty()) {
    advice = flow.traits().hasWatermarks
                 ? "the event time has to reach this place as it is, and only some joins keep it"
                 : "give the table an event time, and name that column as it is";
  }
  throw QueryError{position, fmt::format("on an unbounded table {} needs the event time or a bound of a window, since "
                                         "nothing tells when other times have passed; {}",
                                         user, advice)};
}

std::vector<Expression> leadingConditions(const Steps& steps) {
  std::vector<Expression> conditions;
  for (const auto& step : steps.list) {
    const auto* const keep = std::get_if<Steps::Keep>(&step);
    if (keep == nullptr) break;
    conditions.push_back(keep->condition);
  }
  return conditions;
}

}  // namespace

std::optional<Timing> sharedTiming(const std::optional<Timing>& left, const std::optional<Timing>& right) {
  if (!left || !right || left->lead != right->lead) return std::nullopt;
  const auto [shorter, longer] = std::minmax(left->span, right->span);
  if ((longer % shorter).count() != 0) return std::nullopt;
  return Timing{left->lead, std::chrono::nanoseconds{std::gcd(left->grain.count(), right->grain.count())},
                left->isWindowBound && right->isWindowBound, longer};
}

Flow::Flow(Schema schema, Traits traits) : schema_(std::move(schema)), traits_(traits), timings_(schema_.size()) {}

Flow::Flow(Branch branch, Schema schema, Traits traits) : Flow(std::move(schema), traits) {
  branch.steps.input = types();
  branches_.push_back(std::move(branch));
}

Flow Flow::ofSpout(std::string id, Table::Source source, int executors, Schema schema, Traits traits,
                   std::shared_ptr<Steering> steering) {
  auto add = [id, source = std::move(source), executors](TopologyBuilder& builder, StageFactory stage,
                                                         const Steps& steps) {
    const detail::Factory<Spout> fused =
        stage ? internal::fuseIntoSpout(source.spout, std::move(stage), sieveOf(leadingConditions(steps)))
              : source.spout;
    SpoutDeclarer spout = builder.setSpout(id, fused, source.isParallel ? executors : 1);
    if (source.configure) source.configure(spout);
  };
  return {Branch{.add = std::move(add), .id = std::move(id), .steps = {}, .steering = std::move(steering)},
          std::move(schema), traits};
}

Flow Flow::ofBolt(std::string id, detail::Factory<Bolt> bolt, int executors,
                  std::function<void(BoltDeclarer&)> subscribe, Schema schema, Traits traits) {
  auto add = [id, bolt = std::move(bolt), executors, subscribe = std::move(subscribe)](
                 TopologyBuilder& builder, StageFactory stage, const Steps& /*steps*/) {
    BoltDeclarer declarer = builder.setBolt(id, detail::fuseIntoBolt(bolt, std::move(stage)), executors);
    subscribe(declarer);
  };
  return {Branch{std::move(add), std::move(id), {}}, std::move(schema), traits};
}

Flow Flow::below(std::string id, std::vector<std::string> components, int executors, Schema schema, Traits traits) {
  const bool keepsOrder = traits.isOrdered || traits.isUpdating;
  auto add = [id, components, executors, keepsOrder](TopologyBuilder& builder, StageFactory stage,
                                                     const Steps& /*steps*/) {
    BoltDeclarer bolt = builder.setBolt(id, detail::hostInBolt(std::move(stage)), keepsOrder ? 1 : executors);
    for (const std::string& input : components) {
      keepsOrder ? bolt.globalGrouping(input) : bolt.localOrShuffleGrouping(input);
    }
  };
  return {Branch{std::move(add), std::move(id), {}, std::move(components)}, std::move(schema), traits};
}

Flow Flow::merge(std::vector<Flow> flows, Schema schema) {
  Flow merged{std::move(schema), {}};
  merged.timings_ = flows.at(0).timings_;
  for (const Flow& flow : flows) {
    merged.traits_.isBounded &= flow.traits_.isBounded;
    merged.traits_.hasWatermarks |= flow.traits_.hasWatermarks;
    merged.traits_.isUpdating |= flow.traits_.isUpdating;
    std::ranges::transform(merged.timings_, flow.timings_, merged.timings_.begin(), sharedTiming);
  }
  for (Flow& flow : flows) {
    if (merged.traits_.isUpdating && !flow.traits_.isUpdating) flow.markAsUpdates();
    std::ranges::move(flow.branches_, std::back_inserter(merged.branches_));
  }
  return merged;
}

Fields Flow::fields() const {
  return fieldsOf(schema_, traits_.isUpdating ? Fields{std::string{kRetract}} : Fields{});
}

std::vector<Type> Flow::types() const {
  std::vector<Type> all = typesOf(schema_);
  if (traits_.isUpdating) all.push_back(Type::Boolean);
  return all;
}

std::optional<Timing> Flow::timingOf(const Expression& value) const {
  return value.kind == Expression::Kind::Column ? timingOf(value.column) : std::nullopt;
}

std::optional<Timing> Flow::timingOf(std::size_t column) const {
  const std::optional<Timing>& timing = timings_.at(column);
  return timing && timing->span == Timing{}.span ? timing : std::nullopt;
}

std::optional<Timing> Flow::roughTimingOf(const Expression& value) const {
  return value.kind == Expression::Kind::Column ? timings_.at(value.column) : std::nullopt;
}

void Flow::filter(const Expression& condition) {
  for (Branch& branch : branches_) branch.steps.list.emplace_back(Steps::Keep{condition});
}

void Flow::project(std::vector<Expression> columns, Schema schema, std::span<const Expression> keys) {
  const bool hasDoubleKey = std::ranges::count(keys, Type::Double, &Expression::type) > 0;
  Timings timings;
  bool changesRows = columns.size() != schema_.size();
  for (std::size_t index = 0; index < columns.size(); ++index) {
    timings.push_back(roughTimingOf(columns[index]));
    changesRows |= columns[index].kind != Expression::Kind::Column || columns[index].column != index;
  }
  // A source's rows go on as they came until a step computes something.
  if (changesRows || hasDoubleKey) {
    if (traits_.isUpdating) columns.push_back(column(schema_.size(), Type::Boolean, 0));
    for (Branch& branch : branches_) branch.steps.list.emplace_back(Steps::Compute{columns});
  }
  schema_ = std::move(schema);
  timings_ = std::move(timings);
}

void Flow::markAsUpdates() {
  Steps::Compute marking{columnsOf(schema_, 0)};
  marking.columns.push_back(literal(false, Type::Boolean, 0));
  for (Branch& branch : branches_) branch.steps.list.emplace_back(marking);
  traits_.isUpdating = true;
}

void Flow::stamp(const Expression& time) {
  for (Branch& branch : branches_) branch.steps.list.emplace_back(Steps::Stamp{time});
  timings_.assign(timings_.size(), std::nullopt);
  if (time.kind == Expression::Kind::Column) setTiming(time.column, Timing{});
}

Timing Flow::timeBy(Lowering& lowering, const Expression& time, const Windows& windows, std::string_view user) {
  if (const std::optional<Timing> timing = timingOf(time)) return *timing;
  const std::optional<Timing> rough = roughTimingOf(time);
  if (rough && (grainOf(windows) % rough->span).count() == 0) return {};
  if (rough && !traits_.isBounded) {
    throw QueryError{time.position,
                     fmt::format("after a join by window, {} must be made of whole windows of that join: "
                                 "a tumble or a hop whose lengths are multiples of theirs",
                                 user)};
  }
  if (!traits_.isBounded) refuseTime(*this, time.position, user);
  if (traits_.hasWatermarks) shedWatermarks(lowering);
  stamp(time);
  return {};
}

// A bolt with a delay gives watermarks of its own, by the times that it emits. At the dawn of time they never advance.
void Flow::shedWatermarks(Lowering& lowering) {
  const Schema schema = schema_;
  const Traits traits{.isUpdating = traits_.isUpdating};
  const int executors = traits.isUpdating ? 1 : lowering.parallelism();
  const Steps untiming{types(), {Steps::Stamp{literal(Time::min(), Type::Timestamp, 0)}}};
  const StageFactory stage = [untiming, names = fields()] { return emittingStage(untiming, untiming.input, names); };

  const std::string id = lowering.newId("untime");
  const std::vector<std::string> inputs = std::move(*this).add(lowering);
  BoltDeclarer bolt = lowering.builder().setBolt(id, detail::hostInBolt(stage), executors);
  bolt.setWatermarkDelay(std::chrono::milliseconds{0});
  for (const std::string& input : inputs) bolt.localOrShuffleGrouping(input);
  *this = below(lowering.newId("retime"), {id}, executors, schema, traits);
}

void Flow::refuseUpdates(Position position, std::string_view user) const {
  if (!traits_.isUpdating) return;
  throw QueryError{position, fmt::format("{} cannot take the updates that an aggregate with no window gives on an "
                                         "unbounded table; group that by tumble, hop or session",
                                         user)};
}

bool Flow::canWait() const {
  return std::ranges::all_of(branches_, [](const Branch& branch) { return branch.steering != nullptr; });
}

void Flow::linkAfter(Lowering& lowering, const std::string& topic, const Link& link, Schema schema) {
  schema_ = std::move(schema);
  timings_.assign(schema_.size(), std::nullopt);
  for (Branch& branch : branches_) {
    branch.steering->needs.push_back(topic);
    branch.steps.script = lowering.script();
    branch.add = [add = std::move(branch.add), link, steps = std::exchange(branch.steps, Steps{types()})](
                     TopologyBuilder& builder, StageFactory rest, const Steps& /*later*/) {
      add(builder, [link, steps, rest = std::move(rest)] { return link(steps, rest()); }, steps);
    };
  }
}

void Flow::share(Lowering& lowering) {
  Branch& bolt = branches_.at(0);
  bolt.fork = std::make_shared<Fork>();
  bolt.add(lowering.builder(), [fork = bolt.fork] { return fork->makeStage(); }, {});
}

std::string Flow::addToFork(Lowering& lowering, const Branch& branch, StageFactory stage) const {
  const std::string stream = branch.fork->add(std::move(stage));
  if (stream == kDefaultStream) return branch.id;
  const bool keepsOrder = traits_.isOrdered || traits_.isUpdating;
  std::string id = lowering.newId("relay");
  BoltDeclarer bolt =
      lowering.builder().setBolt(id, detail::hostInBolt(relayingStage), keepsOrder ? 1 : lowering.parallelism());
  keepsOrder ? bolt.globalGrouping(branch.id, stream) : bolt.localOrShuffleGrouping(branch.id, stream);
  return id;
}

std::vector<std::string> Flow::add(Lowering& lowering, const Ending& ending) && {
  std::vector<std::string> ids;
  for (Branch& branch : branches_) {
    branch.steps.script = lowering.script();
    StageFactory stage = [ending, steps = branch.steps] { return ending(steps); };
    if (branch.fork) {
      ids.push_back(addToFork(lowering, branch, std::move(stage)));
    } else {
      branch.add(lowering.builder(), std::move(stage), branch.steps);
      ids.push_back(std::move(branch.id));
    }
  }
  branches_.clear();
  return ids;
}

std::vector<std::string> Flow::add(Lowering& lowering) && {
  const Ending emitting = [output = types(), names = fields()](const Steps& steps) {
    return emittingStage(steps, output, names);
  };
  return std::move(*this).add(lowering, emitting);
}

std::vector<std::string> Flow::untouchedSources() const {
  return branches_.size() == 1 && branches_[0].steps.list.empty() ? branches_[0].above : std::vector<std::string>{};
}

std::string Flow::addBare(Lowering& lowering) && {
  Branch spout = std::move(std::exchange(branches_, {}).at(0));
  spout.add(lowering.builder(), {}, {});
  return std::move(spout.id);
}

std::string Flow::addAsOne(Lowering& lowering, const Ending& ending) && {
  const Schema schema = schema_;
  const Traits traits = traits_;
  std::vector<std::string> ids = ending ? std::move(*this).add(lowering, ending) : std::move(*this).add(lowering);
  if (ids.size() > 1) {
    ids = below(lowering.newId("union"), std::move(ids), lowering.parallelism(), schema, traits).add(lowering);
  }
  return ids.front();
}

}  // namespace bora::sql
