// A checked topology with its tasks and executors numbered. Immutable, so any thread may read it.
#pragma once

#include <bora/topology_builder.hpp>

namespace bora::internal {

/// Unique in a topology, from 0. Those of one component are contiguous.
using ExecutorId = std::uint16_t;

inline constexpr int kMaxTasks = 65'535;
inline constexpr std::size_t kMaxStreams = 1'024;  // for each component
inline constexpr std::size_t kMaxNameBytes = 200;
/// Part of the stored formats: changing it would move keys between tasks.
inline constexpr std::uint32_t kKeyGroups = 4'096;

/// Throws `TopologyError` unless `name` may name a component or a stream. `kind` says which.
void checkName(std::string_view kind, std::string_view name);

/// One subscription. Components and streams are given by their positions.
struct Edge {
  std::size_t source = 0;
  std::size_t stream = 0;
  std::size_t target = 0;
  Grouping grouping = Grouping::Shuffle;
  std::vector<std::size_t> keyFields;
  detail::Factory<CustomGrouping> custom;
};

struct ComponentSpec {
  std::string id;
  bool isSpout = false;
  detail::Factory<Component> factory;
  /// With `${env:NAME}` not yet filled in.
  Config config;
  /// The first is the default stream, and null if that is not declared.
  std::vector<std::shared_ptr<const StreamSchema>> streams;
  std::vector<Subscription> subscriptions;
  std::vector<Edge> inputs;
  std::vector<Edge> outputs;

  TaskId firstTask = 0;
  int taskCount = 0;
  ExecutorId firstExecutor = 0;
  int executorCount = 0;

  /// The place in an order in which every edge leads forward, but for those that close a cycle.
  std::size_t rank = 0;
  /// The components that this one can reach by one edge or more; itself too if it is in a cycle.
  std::vector<bool> reaches;
  bool isRewindable = false;
  bool isSampler = false;
  bool feedsSampler = false;
  bool belowSampler = false;

  [[nodiscard]] std::unique_ptr<Component> instantiate() const;
  [[nodiscard]] std::vector<TaskId> tasks() const;
  [[nodiscard]] std::vector<TaskId> tasksOf(ExecutorId executor) const;
  [[nodiscard]] std::vector<ExecutorId> executors() const;
  [[nodiscard]] ExecutorId executorOf(TaskId task) const;
  [[nodiscard]] bool hasTask(TaskId task) const { return task >= firstTask && task - firstTask < taskCount; }
  /// Throws `TopologyError` if there is no such stream.
  [[nodiscard]] std::size_t findStream(std::string_view name) const;
  /// "spout 'id'" or "bolt 'id'".
  [[nodiscard]] std::string title() const;
};

/// What a cluster has settled, so that all its workers build the same.
struct Deployment {
  /// By component, in place of what the code asks for.
  std::map<std::string, int> executors;
  /// Used if the config has no `topology.seed`.
  std::optional<std::uint64_t> seed;
};

/// What a planner chose for a component, and why.
struct Decision {
  std::string component;
  /// A word or two: "goal", "sampler", "place", "size", "pushdown", "sketches".
  std::string subject;
  std::string choice;
  std::string reason;
};

class Topology {
 public:
  /// `overrides` beat `config` and each component's own. Throws `TopologyError`.
  Topology(const TopologyBuilder& builder, const Config& config, const Config& overrides = {},
           const Deployment& deployment = {});

  /// Always holds a `topology.seed`.
  [[nodiscard]] const Config& config() const { return config_; }
  /// Sorted by id.
  [[nodiscard]] const std::vector<ComponentSpec>& components() const { return components_; }
  /// Throws `TopologyError` if there is no such component.
  [[nodiscard]] const ComponentSpec& component(std::string_view id) const;
  [[nodiscard]] const StreamSchema& streamOf(const Edge& edge) const {
    return *components_[edge.source].streams[edge.stream];
  }
  [[nodiscard]] const std::vector<Decision>& decisions() const { return decisions_; }

  [[nodiscard]] std::size_t executorCount() const { return componentOfExecutor_.size(); }
  [[nodiscard]] bool hasTask(TaskId task) const {
    return task >= 1 && std::cmp_less_equal(task, executorOfTask_.size());
  }
  [[nodiscard]] ExecutorId executorOf(TaskId task) const { return executorOfTask_[static_cast<std::size_t>(task) - 1]; }
  [[nodiscard]] const ComponentSpec& componentOfTask(TaskId task) const {
    return componentOfExecutor(executorOf(task));
  }
  [[nodiscard]] const ComponentSpec& componentOfExecutor(ExecutorId executor) const {
    return components_[componentOfExecutor_[executor]];
  }

  [[nodiscard]] bool reaches(const ComponentSpec& from, const ComponentSpec& to) const {
    return from.reaches[static_cast<std::size_t>(&to - components_.data())];
  }
  [[nodiscard]] bool shareCycle(const ComponentSpec& a, const ComponentSpec& b) const {
    return reaches(a, b) && reaches(b, a);
  }

  /// These throw `TopologyError`, which names a spout that cannot rewind, or a bolt in a cycle.
  void checkCanRewind() const;
  void checkCanCheckpoint() const;

 private:
  using Drafts = std::vector<const detail::ComponentDraft*>;  // in the order of `components_`

  void build(const detail::Blueprint& blueprint, const Config& overrides, const Deployment& deployment);
  [[nodiscard]] std::size_t positionOf(std::string_view id) const;
  void numberTasksAndExecutors();
  /// Sets `rank` and `reaches`, and returns the components' positions by rank.
  std::vector<std::size_t> order(const Drafts& drafts);
  void declareStreams(std::size_t position, const detail::ComponentDraft& draft);
  void connect(std::size_t position, const detail::ComponentDraft& draft);
  void traceSamplers();
  void checkGuarantee() const;

  Config config_;
  std::vector<ComponentSpec> components_;
  std::vector<Decision> decisions_;
  std::vector<ExecutorId> executorOfTask_;
  std::vector<std::size_t> componentOfExecutor_;
};

/// Whether the edges from one component to another close a cycle.
inline bool isBackEdge(const ComponentSpec& from, const ComponentSpec& to) {
  return to.rank <= from.rank;
}

}  // namespace bora::internal
