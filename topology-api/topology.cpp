#include "topology-api/topology.hpp"

#include <mutex>
#include <numeric>
#include <random>

#include <fmt/core.h>

#include "topology-api/config_keys.hpp"
#include "topology-api/planning.hpp"
#include "topology-api/stream_declarer.hpp"
#include "topology-api/subscription_error.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

using Successors = std::vector<std::vector<std::size_t>>;

/// Depth first from `start`. Appends each newly seen node to `finished` after all that it leads to.
void explore(const Successors& successors, std::size_t start, std::vector<bool>& seen,
             std::vector<std::size_t>& finished) {
  if (seen[start]) return;
  seen[start] = true;
  std::vector<std::pair<std::size_t, std::size_t>> path{{start, 0}};
  while (!path.empty()) {
    auto& [node, tried] = path.back();
    if (tried == successors[node].size()) {
      finished.push_back(node);
      path.pop_back();
    } else if (const std::size_t next = successors[node][tried++]; !seen[next]) {
      seen[next] = true;
      path.emplace_back(next, 0);
    }
  }
}

constexpr std::string_view kWatermarkDelay = "topology.watermark.delay.ms";
constexpr std::string_view kAutoscaleMax = "topology.autoscale.max.executors";

Config without(const Config& config, std::string_view unwanted) {
  Config rest;
  for (const auto& [key, value] : config.entries()) {
    if (key != unwanted) rest.set(key, value);
  }
  return rest;
}

ComponentSpec specify(const detail::ComponentDraft& draft, const Config& config, const Config& overrides,
                      const Deployment& deployment) {
  ComponentSpec spec;
  spec.id = draft.id;
  spec.isSpout = draft.isSpout;
  spec.factory = draft.factory;
  for (const auto& [name, value] : draft.config.entries()) {
    if (const ConfigKey* const key = findConfigKey(name); key != nullptr && !key->byComponent) {
      throw TopologyError{fmt::format("{} cannot have its own {}, which holds for the whole topology", spec.title(),
                                      internal::quoted(name))};
    }
  }
  spec.config = config;
  spec.config.merge(draft.config).merge(overrides);
  // A delay for the whole topology is for its spouts. A bolt that took it would ignore the watermarks from above.
  if (!spec.isSpout && !draft.config.contains(kWatermarkDelay)) spec.config = without(spec.config, kWatermarkDelay);
  // Autoscaling for the whole topology is for its bolts. Not every spout can share its source with further tasks.
  if (spec.isSpout && !draft.config.contains(kAutoscaleMax)) spec.config = without(spec.config, kAutoscaleMax);
  const auto deployed = deployment.executors.find(draft.id);
  const int executors = deployed == deployment.executors.end() ? draft.executors : deployed->second;
  spec.taskCount = std::min(spec.config.get("topology.tasks", executors),
                            spec.config.get("topology.max.task.parallelism", kMaxTasks));
  spec.executorCount = std::min(executors, spec.taskCount);
  return spec;
}

std::vector<std::size_t> keyPositions(const StreamSchema& stream, const Fields& keys) {
  if (keys.empty()) throw TopologyError{"a grouping by key needs at least one field"};
  std::vector<std::size_t> positions;
  positions.reserve(keys.size());
  for (const std::string& key : keys) positions.push_back(stream.positionOf(key));
  return positions;
}

/// Runs `step`, and names the subscriber in any error.
template <class Step>
auto subscribing(const ComponentSpec& bolt, const detail::SubscriptionDraft& input, const Step& step) {
  try {
    return step();
  } catch (const TopologyError& error) {
    throw SubscriptionError{fmt::format("{} cannot subscribe: {}", bolt.title(), error.what()),
                            {input.component, input.stream, bolt.id}};
  }
}

}  // namespace

void checkName(std::string_view kind, std::string_view name) {
  if (name.empty() || name.size() > kMaxNameBytes || printable(name) != name) {
    throw TopologyError{
        fmt::format("the {} {} is not 1 to {} bytes of printable UTF-8", kind, quoted(name), kMaxNameBytes)};
  }
  if (name.starts_with("__")) {
    throw TopologyError{fmt::format("the {} {} starts with '__', which is reserved", kind, quoted(name))};
  }
}

std::unique_ptr<Component> ComponentSpec::instantiate() const {
  // Users' factories need not be thread-safe, and may share what they capture.
  static std::mutex oneAtATime;
  const std::lock_guard lock{oneAtATime};
  std::unique_ptr<Component> instance = factory();
  if (!instance) throw TopologyError{"its factory returned null"};
  return instance;
}

std::vector<TaskId> ComponentSpec::tasks() const {
  std::vector<TaskId> ids(static_cast<std::size_t>(taskCount));
  std::iota(ids.begin(), ids.end(), firstTask);
  return ids;
}

std::vector<TaskId> ComponentSpec::tasksOf(ExecutorId executor) const {
  std::vector<TaskId> ids = tasks();
  std::erase_if(ids, [&](TaskId task) { return executorOf(task) != executor; });
  return ids;
}

std::vector<ExecutorId> ComponentSpec::executors() const {
  std::vector<ExecutorId> ids(static_cast<std::size_t>(executorCount));
  std::iota(ids.begin(), ids.end(), firstExecutor);
  return ids;
}

ExecutorId ComponentSpec::executorOf(TaskId task) const {
  return static_cast<ExecutorId>(firstExecutor + std::int64_t{task - firstTask} * executorCount / taskCount);
}

std::size_t ComponentSpec::findStream(std::string_view name) const {
  for (std::size_t position = 0; position < streams.size(); ++position) {
    if (streams[position] && streams[position]->name == name) return position;
  }
  std::vector<std::string> known;
  for (const auto& stream : streams) {
    if (stream) known.push_back(stream->name);
  }
  throw TopologyError{fmt::format("{} declares no stream {}{}", internal::quoted(id), quoted(name),
                                  known.empty() ? ", nor any other" : suggestion(name, known))};
}

std::string ComponentSpec::title() const {
  return fmt::format("{} {}", isSpout ? "spout" : "bolt", internal::quoted(id));
}

Topology::Topology(const TopologyBuilder& builder, const Config& config, const Config& overrides,
                   const Deployment& deployment)
    : config_(config) {
  config_.merge(overrides);
  if (!config_.contains("topology.seed")) {
    std::random_device entropy;
    config_.set("topology.seed",
                deployment.seed.value_or(std::uniform_int_distribution<std::uint64_t>{0, INT64_MAX}(entropy)));
  }

  Plan plan{detail::blueprintOf(builder), false, {}};
  build(plan.blueprint, overrides, deployment);
  for (const Planner planner : planners()) {
    planner(*this, plan);
    if (std::exchange(plan.isChanged, false)) build(plan.blueprint, overrides, deployment);
  }
  decisions_ = std::move(plan.decisions);
  checkGuarantee();
}

void Topology::build(const detail::Blueprint& blueprint, const Config& overrides, const Deployment& deployment) {
  components_.clear();
  executorOfTask_.clear();
  componentOfExecutor_.clear();
  Drafts drafts;
  for (const detail::ComponentDraft& draft : blueprint.components) drafts.push_back(&draft);
  std::ranges::sort(drafts, {}, &detail::ComponentDraft::id);
  for (const detail::ComponentDraft* draft : drafts)
    components_.push_back(specify(*draft, config_, overrides, deployment));

  numberTasksAndExecutors();
  for (const std::size_t position : order(drafts)) declareStreams(position, *drafts[position]);
  for (std::size_t position = 0; position < drafts.size(); ++position) connect(position, *drafts[position]);
  traceSamplers();
}

void Topology::checkGuarantee() const {
  // What `${env:NAME}` stands for is known only to the worker, which checks again.
  const auto guarantee = config_.entries().find("topology.guarantee");
  const bool exactlyOnce = guarantee != config_.entries().end() && guarantee->second == "exactly-once";
  if (exactlyOnce) checkCanRewind();
  if (exactlyOnce || !config_.get("state.dir", "").empty()) checkCanCheckpoint();
}

void Topology::checkCanRewind() const {
  for (const ComponentSpec& spout : components_) {
    if (!spout.isSpout || spout.isRewindable) continue;
    throw TopologyError{fmt::format(
        "{} cannot rewind, so the topology cannot be exactly-once; it would have to read files and not a pipe, say, "
        "and call declareRewindable",
        spout.title())};
  }
}

void Topology::checkCanCheckpoint() const {
  for (const ComponentSpec& bolt : components_) {
    if (!reaches(bolt, bolt)) continue;
    throw TopologyError{
        fmt::format("{} is in a cycle, and a topology with a cycle cannot take checkpoints", bolt.title())};
  }
}

std::size_t Topology::positionOf(std::string_view id) const {
  const auto found = std::ranges::lower_bound(components_, id, {}, &ComponentSpec::id);
  if (found != components_.end() && found->id == id) return static_cast<std::size_t>(found - components_.begin());
  std::vector<std::string> known;
  known.reserve(components_.size());
  for (const ComponentSpec& component : components_) known.push_back(component.id);
  throw TopologyError{fmt::format("there is no component {}{}", quoted(id), suggestion(id, known))};
}

const ComponentSpec& Topology::component(std::string_view id) const {
  return components_[positionOf(id)];
}

void Topology::numberTasksAndExecutors() {
  for (std::size_t position = 0; position < components_.size(); ++position) {
    ComponentSpec& component = components_[position];
    component.firstTask = static_cast<TaskId>(executorOfTask_.size() + 1);
    component.firstExecutor = static_cast<ExecutorId>(componentOfExecutor_.size());
    for (const TaskId task : component.tasks()) executorOfTask_.push_back(component.executorOf(task));
    componentOfExecutor_.insert(componentOfExecutor_.end(), static_cast<std::size_t>(component.executorCount),
                                position);
    if (executorOfTask_.size() > kMaxTasks) {
      throw TopologyError{fmt::format("the topology has more than {} tasks", kMaxTasks)};
    }
  }
}

std::vector<std::size_t> Topology::order(const Drafts& drafts) {
  const std::size_t count = components_.size();
  Successors successors(count);
  for (std::size_t target = 0; target < count; ++target) {
    for (const detail::SubscriptionDraft& input : drafts[target]->inputs) {
      const std::size_t source = subscribing(components_[target], input, [&] { return positionOf(input.component); });
      successors[source].push_back(target);
    }
  }

  std::vector<bool> fed(count);
  std::vector<std::size_t> byRank;
  for (std::size_t position = 0; position < count; ++position) {
    if (components_[position].isSpout) explore(successors, position, fed, byRank);
  }
  if (byRank.empty()) throw TopologyError{"the topology has no spout"};
  if (const auto unfed = std::find(fed.begin(), fed.end(), false); unfed != fed.end()) {
    throw TopologyError{fmt::format("{} has no input that comes from a spout; give it a grouping",
                                    components_[static_cast<std::size_t>(unfed - fed.begin())].title())};
  }
  std::ranges::reverse(byRank);

  for (std::size_t rank = 0; rank < count; ++rank) {
    ComponentSpec& component = components_[byRank[rank]];
    component.rank = rank;
    component.reaches.resize(count);
    std::vector<std::size_t> unused;
    for (const std::size_t next : successors[byRank[rank]]) explore(successors, next, component.reaches, unused);
  }
  return byRank;
}

void Topology::declareStreams(std::size_t position, const detail::ComponentDraft& draft) {
  ComponentSpec& target = components_[position];
  std::vector<Subscription> inputs;
  for (const detail::SubscriptionDraft& input : draft.inputs) {
    const ComponentSpec& source = component(input.component);
    if (isBackEdge(source, target)) continue;
    std::optional<Fields> partitionedBy;
    if (target.taskCount == 1 || input.grouping == Grouping::Global) {
      partitionedBy.emplace();
    } else if (input.grouping == Grouping::Fields) {
      partitionedBy = input.fields;
    }
    const std::size_t stream = subscribing(target, input, [&] { return source.findStream(input.stream); });
    inputs.push_back({*source.streams[stream], std::move(partitionedBy),
                      input.grouping == Grouping::Fields ? input.fields : Fields{}, input.grouping == Grouping::All});
    target.belowSampler = target.belowSampler || source.isSampler || source.belowSampler;
  }
  target.subscriptions = inputs;
  internal::declareStreams(target, std::move(inputs));
}

void Topology::connect(std::size_t position, const detail::ComponentDraft& draft) {
  ComponentSpec& target = components_[position];
  for (const detail::SubscriptionDraft& input : draft.inputs) {
    subscribing(target, input, [&] {
      Edge edge{positionOf(input.component), 0, position, input.grouping, {}, input.custom};
      ComponentSpec& source = components_[edge.source];
      edge.stream = source.findStream(input.stream);
      const StreamSchema& stream = *source.streams[edge.stream];
      if (stream.direct != (edge.grouping == Grouping::Direct)) {
        throw TopologyError{fmt::format("stream {} of {} is {}", internal::quoted(stream.name),
                                        internal::quoted(source.id),
                                        stream.direct ? "direct, so it takes only directGrouping"
                                                      : "not direct; declare it with declareDirectStream")};
      }
      if (edge.grouping == Grouping::Fields || edge.grouping == Grouping::PartialKey) {
        edge.keyFields = keyPositions(stream, input.fields);
        if (std::cmp_greater(target.taskCount, kKeyGroups)) {
          throw TopologyError{fmt::format("keys can be spread over at most {} tasks", kKeyGroups)};
        }
      }
      source.outputs.push_back(edge);
      target.inputs.push_back(std::move(edge));
    });
  }
}

void Topology::traceSamplers() {
  for (const ComponentSpec& sampler : components_) {
    if (!sampler.isSampler) continue;
    for (ComponentSpec& other : components_) {
      other.feedsSampler = other.feedsSampler || reaches(other, sampler);
      other.belowSampler = other.belowSampler || reaches(sampler, other);
    }
  }
}

}  // namespace bora::internal
