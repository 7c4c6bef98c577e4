// What a task may know and ask of the worker that runs it.
// Any thread may use a `TaskContext` and a `Logger`, except for `state()`, which belongs to the task's thread.
#pragma once

#include <bora/collector.hpp>
#include <bora/config.hpp>
#include <bora/metrics.hpp>

namespace bora {

class Board;
class State;

/// The stream on which a bolt emits the inputs that came too late, with their own fields.
inline constexpr std::string_view kLateStream = "late";

/// Writes lines to the worker's log, under a name. Thread-safe.
class Logger {
 public:
  explicit Logger(std::string name) : name_(std::move(name)) {}

  void debug(std::string_view text) const;
  void info(std::string_view text) const;
  void warn(std::string_view text) const;
  void error(std::string_view text) const;

 private:
  std::string name_;
};

/// How far a spout has got in each split of its input: a byte range or a partition, say. Names (up to
/// 4 KiB) and values (up to 4 KiB) are the spout's own. Saving an empty value forgets the split.
using SplitProgress = std::map<std::string, std::string>;

/// One stream that a bolt subscribes to.
struct Subscription {
  StreamSchema stream;
  /// Tuples that agree in all these fields reach the same task. Unset if the grouping promises
  /// no such thing, and empty if a single task gets everything.
  std::optional<Fields> partitionedBy;
  /// The fields of a `fieldsGrouping`, however many tasks there are. Empty for other groupings.
  Fields groupedBy{};
  /// Every task gets every tuple.
  bool isBroadcast = false;
};

// GCC warns that `Grouping::Fields` shadows `bora::Fields`, although it is scoped.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"
enum class Grouping : std::uint8_t { Shuffle, LocalOrShuffle, None, Fields, PartialKey, All, Global, Direct, Custom };
#pragma GCC diagnostic pop

/// A whole topology as it runs, with the bolts that Bora added and the edges that close cycles.
struct Wiring {
  struct Edge {
    StreamSchema stream;
    std::string subscriber;
    Grouping grouping = Grouping::Shuffle;
    /// Of a fields or partial key grouping.
    Fields keys;
  };

  /// In ascending order.
  std::vector<std::string> components;
  std::vector<Edge> edges;
};

/// Lasts from `open` or `prepare` until `close` or `cleanup` has returned. Thread-safe.
class TaskContext {
 public:
  virtual ~TaskContext() = default;

  [[nodiscard]] virtual const std::string& componentId() const = 0;
  [[nodiscard]] virtual TaskId taskId() const = 0;
  /// From 0 to `taskCount() - 1`.
  [[nodiscard]] virtual int taskIndex() const = 0;
  /// How many tasks this component has.
  [[nodiscard]] virtual int taskCount() const = 0;
  /// In ascending order.
  [[nodiscard]] virtual std::vector<TaskId> tasksOf(std::string_view component) const = 0;
  /// What `OutputDeclarer::inputs` gave.
  [[nodiscard]] virtual const std::vector<Subscription>& inputs() const = 0;
  [[nodiscard]] virtual Wiring wiring() const = 0;
  /// Whether any bolt takes this stream of this component.
  [[nodiscard]] virtual bool hasSubscribers(std::string_view stream) const = 0;
  /// Whether a sampler may have dropped tuples on their way here.
  [[nodiscard]] virtual bool isBelowSampler() const = 0;

  /// The topology's config with the component's own on top, and `${env:NAME}` filled in.
  [[nodiscard]] virtual const Config& config() const = 0;
  [[nodiscard]] virtual const Logger& log() const = 0;
  virtual Metrics& metrics() = 0;
  /// See <bora/board.hpp>.
  virtual Board& board() = 0;

  /// See <bora/state.hpp>. Unlike the rest, it is for the task's own thread.
  virtual State& state() = 0;
  /// What the tasks of this component had saved, in `Spout::saveProgress`, at the point that this one
  /// resumes from. The first call may wait for ZooKeeper or the disk.
  virtual const SplitProgress& savedProgress() = 0;

  /// For a bolt: tuples with an event time before this one are late. It starts at `Time::min()`, or where the restored
  /// checkpoint left it, and never goes back.
  [[nodiscard]] virtual Time watermark() const = 0;
  /// Counts an input that came too late to be used, and now and then tells the operator.
  virtual void reportLate(const Tuple& input) = 0;

  /// The collector for threads that the component starts. A spout's can only emit untracked tuples.
  virtual AsyncCollector& asyncCollector() = 0;

  /// Shows an error to the operator. The task carries on.
  virtual void reportError(std::string_view text) = 0;
  /// Reports an error that no retry is likely to mend. A local run fails with it; on a cluster the
  /// task carries on.
  virtual void escalate(std::string_view text) = 0;
};

}  // namespace bora
