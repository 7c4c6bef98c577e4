// Rows on their way from one operator of a query to the next.
#pragma once

#include <bora/windows.hpp>

#include "sql/lowering/steps.hpp"

namespace bora::sql {

class Fork;
class Lowering;
struct Steering;

/// The field that ends each row of a flow of updates.
inline constexpr std::string_view kRetract = "retract";

/// How a column is tied to its rows' event time, and so to the watermarks.
struct Timing {
  /// The event time is the column's value plus this: 0 for a table's event time, -1 ns for `window_end`, and the size
  /// less 1 ns for `window_start`. The start of a session has no timing.
  std::chrono::nanoseconds lead{0};
  /// Every value is a multiple of this from the epoch.
  std::chrono::nanoseconds grain{1};
  /// It is a bound of a window, so no row is late, and a watermark beyond an event time says that its rows are
  /// complete.
  bool isWindowBound = false;
  /// After a join by window, the event time only lies in the same tumbling window of this size as the value. That
  /// serves nothing but windows that are made of such.
  std::chrono::nanoseconds span{1};

  friend bool operator==(const Timing&, const Timing&) = default;
};

/// What holds for the values of both columns, if anything does.
[[nodiscard]] std::optional<Timing> sharedTiming(const std::optional<Timing>& left, const std::optional<Timing>& right);

/// By column.
using Timings = std::vector<std::optional<Timing>>;

/// A component that is not yet in the topology, or one for each input of a union, and the steps that will be fused into
/// it. A flow has one consumer, which ends it with one of the `add` functions.
class Flow {
 public:
  struct Traits {
    bool isBounded = true;
    /// Watermarks may come before the end, so a row can be late.
    bool hasWatermarks = false;
    /// Tuples have `kRetract` after the schema's columns. Steps pass it on.
    bool isUpdating = false;
    /// A single task emits the rows, in an order that counts.
    bool isOrdered = false;
  };

  /// Makes the stage that runs a component's steps and then does something with their rows. Called for each task.
  using Ending = std::function<std::unique_ptr<detail::Stage>(const Steps&)>;
  /// The same, for a stage that gives its rows to `rest`.
  using Link = std::function<std::unique_ptr<detail::Stage>(const Steps&, std::unique_ptr<detail::Stage> rest)>;

  /// `schema` describes the first fields of the default stream. `id` comes from `Lowering::newId`.
  static Flow ofSpout(std::string id, Table::Source source, int executors, Schema schema, Traits traits,
                      std::shared_ptr<Steering> steering = {});
  /// `subscribe` gives the bolt its inputs and settings.
  static Flow ofBolt(std::string id, detail::Factory<Bolt> bolt, int executors,
                     std::function<void(BoltDeclarer&)> subscribe, Schema schema, Traits traits);
  /// The rows of components that are in the topology already. Their steps get the bolt `id` to run in.
  static Flow below(std::string id, std::vector<std::string> components, int executors, Schema schema, Traits traits);
  /// All the rows of `flows`, which have the types of `schema`.
  static Flow merge(std::vector<Flow> flows, Schema schema);

  [[nodiscard]] const Schema& schema() const { return schema_; }
  [[nodiscard]] const Traits& traits() const { return traits_; }
  /// What `add` emits.
  [[nodiscard]] Fields fields() const;

  /// Unset unless `value` is a bare column that has one, with no `span`.
  [[nodiscard]] std::optional<Timing> timingOf(const Expression& value) const;
  [[nodiscard]] std::optional<Timing> timingOf(std::size_t column) const;
  /// A new flow has none. Projections pass them on.
  void setTiming(std::size_t column, std::optional<Timing> timing) { timings_.at(column) = timing; }
  [[nodiscard]] const Timings& timings() const { return timings_; }
  void setTimings(Timings timings) { timings_ = std::move(timings); }

  void filter(const Expression& condition);
  /// `schema` has a field for each of `columns`. `keys` are those of them that a bolt will compare by their bytes, for
  /// which a double must have just one zero and one NaN.
  void project(std::vector<Expression> columns, Schema schema, std::span<const Expression> keys = {});
  /// Ties the rows' event time to `time`, closely enough for `windows`, and returns how. On bounded input any timestamp
  /// will do, and no row is late for a time that the watermarks did not follow. On unbounded input it must have a
  /// timing already, or this throws a `QueryError` that names `user`: "a window", say. Rows whose time is null stay, at
  /// any event time.
  Timing timeBy(Lowering& lowering, const Expression& time, const Windows& windows, std::string_view user);
  /// If the rows are updates, throws a `QueryError` that says why `user` cannot take them.
  void refuseUpdates(Position position, std::string_view user) const;

  /// Whether its components are all spouts that can be kept from starting.
  [[nodiscard]] bool canWait() const;
  /// For such a flow: nothing is read before `topic` has a note on the board. Then `link` runs the steps so far, and
  /// makes rows of `schema`, which have no timings yet.
  void linkAfter(Lowering& lowering, const std::string& topic, const Link& link, Schema schema);

  /// For the flow of a single bolt, which is added now. From then on, each of several consumers may take a copy.
  void share(Lowering& lowering);

  /// Adds the components, which emit `fields()` on their default streams, and returns their ids.
  [[nodiscard]] std::vector<std::string> add(Lowering& lowering) &&;
  /// Like `add`, with a further bolt where there would be several components. An `ending` must emit `fields()`.
  [[nodiscard]] std::string addAsOne(Lowering& lowering, const Ending& ending = {}) &&;
  /// For a spout that has no steps yet. Fuses nothing into it, so that a sampler can be pushed into it.
  [[nodiscard]] std::string addBare(Lowering& lowering) &&;
  /// If the flow is `below` some components and has no steps, their ids. A consumer may read those in place of adding
  /// it.
  [[nodiscard]] std::vector<std::string> untouchedSources() const;
  /// Like `add`, but `ending` decides what they emit.
  [[nodiscard]] std::vector<std::string> add(Lowering& lowering, const Ending& ending) &&;

 private:
  struct Branch {
    /// Puts the component into the topology, with the stage fused into it. A spout may be given none.
    /// The stage begins with the steps, if any.
    std::function<void(TopologyBuilder&, detail::Factory<detail::Stage>, const Steps&)> add;
    std::string id;
    Steps steps;
    std::vector<std::string> above{};      // only of `below`
    std::shared_ptr<Fork> fork{};          // once it is shared
    std::shared_ptr<Steering> steering{};  // only of a table's spout
  };

  Flow(Schema schema, Traits traits);
  Flow(Branch branch, Schema schema, Traits traits);

  /// With that of `kRetract`.
  [[nodiscard]] std::vector<Type> types() const;
  [[nodiscard]] std::optional<Timing> roughTimingOf(const Expression& value) const;
  void stamp(const Expression& time);
  void shedWatermarks(Lowering& lowering);
  void markAsUpdates();
  /// Ends a shared branch with `stage`, and returns the component that has its rows on the default stream.
  std::string addToFork(Lowering& lowering, const Branch& branch, detail::Factory<detail::Stage> stage) const;

  std::vector<Branch> branches_;
  Schema schema_;
  Traits traits_;
  Timings timings_;
};

}  // namespace bora::sql
