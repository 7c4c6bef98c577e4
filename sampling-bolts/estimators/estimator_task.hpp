// One task of an `Estimator`: a `WindowTask` whose only aggregate is the whole row. Without windows it has a global
// one.
#pragma once

#include "operators/aggregate/window_task.hpp"
#include "sampling-bolts/estimators/estimates_poster.hpp"
#include "sampling-bolts/estimators/row_writer.hpp"
#include "sampling-bolts/estimators/sampling_trace.hpp"
#include "sampling-bolts/manager/goal_link.hpp"

namespace bora::internal {

/// What each task keeps besides its groups. A new task starts with another's.
struct EstimatorHeader {
  /// Spouts that are restored from this checkpoint may repeat tuples that it has counted, and cannot mark them.
  bool mayRepeat = false;
  /// How many such restores there have been.
  std::uint32_t repeats = 0;
  SamplingTrace::Weights weights;
};

class EstimatorTask {
 public:
  /// Checks the query against its inputs, and declares its streams. Throws `TopologyError`.
  static void declare(const detail::Query& query, OutputDeclarer& out);

  EstimatorTask(detail::Query query, TaskContext& context);
  EstimatorTask(const EstimatorTask&) = delete;
  EstimatorTask& operator=(const EstimatorTask&) = delete;
  ~EstimatorTask() = default;

  void execute(const Tuple& in, Collector& out);
  void tick();
  void onTimer(const Timer& timer, Collector& out);
  void onWatermark(Time watermark);
  void snapshot(const Checkpoint& checkpoint);
  void finish(Collector& out);

 private:
  struct Row;

  static detail::WindowQuery windowQuery(const detail::Query& query, EstimatorTask* task);
  WindowHost host();
  void read(const Tuple& in);
  [[nodiscard]] bool isGlobal() const;
  void postEstimates();

  detail::Query query_;
  TaskContext& context_;
  std::string guarantee_;
  std::unique_ptr<GoalLink> link_;  // null without a goal
  TaskState<EstimatorHeader> header_;
  Columns columns_;
  SamplingTrace trace_;
  EstimatesPoster poster_;
  std::chrono::steady_clock::time_point previewDueAt_;
  int longPreviews_ = 0;
  RowWriter rows_;
  PaneName pane_;  // whose results are being computed
  bool hasNewRows_ = false;
  bool hasEscalated_ = false;
  WindowTask windows_;
};

}  // namespace bora::internal

template <>
struct bora::Codec<bora::internal::EstimatorHeader> {
  static constexpr std::string_view kStateType = "bora.Estimator.Header/2";
  static void encode(Encoder& out, const internal::EstimatorHeader& header);
  static internal::EstimatorHeader decode(Decoder& in);
};
