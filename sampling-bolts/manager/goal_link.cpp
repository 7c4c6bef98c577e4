#include "sampling-bolts/manager/goal_link.hpp"

#include <cmath>

#include "sampling-bolts/manager/monitor.hpp"
#include "sampling-bolts/manager/need_book.hpp"
#include "sampling-bolts/manager/status.hpp"
#include "topology-api/key_groups.hpp"

namespace bora::internal {
namespace {

using namespace std::chrono_literals;

constexpr Seconds kStep = 50ms;
constexpr std::uint64_t kClockReadsPerStep = 16;
/// The rate is that of the last one or two periods that had input.
constexpr Seconds kRatePeriod = 500ms;
constexpr Seconds kWarningPeriod = 30s;
/// Needs are posted as soon as they change, but seldom enough that it takes a small share of the samplers' time.
constexpr Seconds kPausePerNeedsByte = 200ns;
/// Interim rows are due when the input has grown by this factor, and by enough to pay for them.
constexpr double kInterimGrowth = 1.2;
constexpr double kInputsPerInterimRow = 20;
/// A gauge must be finite.
constexpr double kGreatestShownError = 1e6;

Seconds steadyNow() {
  return std::chrono::steady_clock::now().time_since_epoch();
}

struct Intake {
  double kept = 0;
  double represented = 0;
};

/// The shell around the `Monitor`, which an estimator's first task runs for all of them.
class Watch {
 public:
  explicit Watch(TaskContext& context)
      : context_(context),
        routes_(context.componentId()),
        monitor_(context.config().get<double>("sampling.shed.floor")) {}

  Verdict step(Seconds now, const Goal& goal, std::span<const TaskReport> reports) {
    if (route_.stages.empty()) {
      for (Route& route : routes_.read(context_.board())) route_ = std::move(route);
    }
    std::optional<Seconds> lag;
    for (const TaskReport& report : reports) lag = std::max(lag, report.lag);
    return monitor_.step(now, goal, lag, context_.board().loads(), route_);
  }

  void show(Seconds now, const GoalStatus& status) {
    Metrics& metrics = context_.metrics();
    metrics.gauge("goal.rate").set(status.rate);
    metrics.gauge("goal.missed").set(static_cast<double>(status.missed.size()));
    if (status.error) metrics.gauge("goal.error").set(std::min(*status.error, kGreatestShownError));
    if (status.latency) metrics.gauge("goal.latency.ms").set(Seconds{*status.latency} / 1ms);
    if (status.backlog) metrics.gauge("goal.backlog.ms").set(Seconds{*status.backlog} / 1ms);
    if (status.cpu) metrics.gauge("goal.cpu").set(*status.cpu);
    if (status.missed.empty() || now < warningDueAt_) return;
    warningDueAt_ = now + kWarningPeriod;
    context_.log().warn(describeMisses(status));
  }

 private:
  TaskContext& context_;
  Topic<Route> routes_;
  Route route_;
  Monitor monitor_;
  Seconds warningDueAt_{};
};

class BoardLink final : public GoalLink {
 public:
  BoardLink(const Goal& goal, TaskContext& context)
      : board_(context.board()),
        goals_(context.componentId()),
        reports_(context.componentId()),
        needs_(context.componentId()),
        firstConfidence_(goal.confidence),
        goal_(goal) {
    if (context.taskIndex() == 0) watch_.emplace(context);
    report();
  }

  [[nodiscard]] std::optional<double> error() const override { return goal_.error; }
  [[nodiscard]] double confidence() const override { return goal_.confidence.value_or(kDefaultConfidence); }

  void sawInput(const Tuple& input) override {
    total_.kept += 1;
    total_.represented += input.weight();
    if (--untilClockRead_ > 0) return;
    untilClockRead_ = clockStride_;
    if (input.hasEventTime() && !input.lineage().replayed) {
      lagMeter_.observe(input.eventTime(), std::chrono::system_clock::now());
    }
  }

  void sawRow(const RowOutcome& row) override {
    const double error = std::isnan(row.relativeError) ? HUGE_VAL : row.relativeError;
    const bool isMissed = goal_.error && (!row.reliable || error > *goal_.error);
    if (isInterim_) {
      interimRows_ += 1;
    } else {
      report_.rows += 1;
      report_.rowsMissed += isMissed ? 1 : 0;
    }

    const Time end = row.window ? row.window->end : Time{};
    std::optional<LastRows>& last = report_.lastRows;
    if (!last || (row.window ? end > last->windowEnd : !hasNewRows_)) last = LastRows{.windowEnd = end};
    if (end == last->windowEnd) *last = {end, std::max(last->worstError, error), last->anyMissed || isMissed};
    hasNewRows_ = true;

    if (!goal_.error) return;
    book_.add(row, *goal_.error);
    hasNewNeeds_ = true;
  }

  void report() override {
    const Seconds now = steadyNow();
    isInterim_ = false;
    book_.endInterimRound();
    const bool isStepDue = now >= stepDueAt_;
    if (isStepDue) step(now);
    const bool areNeedsDue = hasNewNeeds_ && now >= needsDueAt_;
    if (areNeedsDue) postNeeds(now);
    if (!std::exchange(hasNewRows_, false) && !isStepDue && !areNeedsDue) return;

    measureRate(now);
    reports_.post(board_, report_);
    if (!watch_) return;
    const std::vector<TaskReport> reports = reports_.read(board_);
    if (isStepDue) {
      report_.verdict = watch_->step(now, goal_, reports);
      reports_.post(board_, report_);
    }
    if (const std::optional<GoalStatus> status = statusOf(reports)) watch_->show(now, *status);
  }

  bool wantsInterimRows() override {
    if (total_.represented <= kInterimGrowth * atInterim_.represented ||
        total_.kept - atInterim_.kept < kInputsPerInterimRow * interimRows_) {
      return false;
    }
    atInterim_ = total_;
    interimRows_ = 0;
    return isInterim_ = true;
  }

 private:
  void step(Seconds now) {
    stepDueAt_ = now + kStep;
    for (Goal& goal : goals_.read(board_)) follow(std::move(goal));
    report_.lag = lagMeter_.take();
    const double inputs = total_.kept - std::exchange(keptAtStep_, total_.kept);
    clockStride_ = static_cast<std::uint64_t>(inputs) / kClockReadsPerStep + 1;
    untilClockRead_ = 1;
  }

  void follow(Goal goal) {
    if (!goal.confidence) goal.confidence = firstConfidence_;
    if (goal == goal_) return;
    if (goal.error && goal_.error) {
      book_.rescale(precisionOf(goal) / precisionOf(goal_));
    } else {
      book_ = {};
    }
    hasNewNeeds_ = true;
    atInterim_ = {};
    goal_ = std::move(goal);
  }

  void postNeeds(Seconds now) {
    std::string note = Topic<Needs>::encode(book_.needs());
    report_.needsHash = hashOfKey(note);
    needsDueAt_ = now + kPausePerNeedsByte * static_cast<double>(note.size());
    hasNewNeeds_ = false;
    board_.post(needs_.name(), std::move(note));
  }

  void measureRate(Seconds now) {
    if (now >= periodEndsAt_ && total_.kept > atPeriod_.kept) {
      periodEndsAt_ = now + kRatePeriod;
      atLastPeriod_ = std::exchange(atPeriod_, total_);
    }
    report_.kept = total_.kept - atLastPeriod_.kept;
    // Rounding in the long sums must not hide that every weight was 1.
    const double excess = total_.represented - atLastPeriod_.represented - report_.kept;
    report_.represented = report_.kept + (excess > 1e-3 ? excess : 0);
  }

  Board& board_;
  Topic<Goal> goals_;
  Topic<TaskReport> reports_;
  Topic<Needs> needs_;
  std::optional<double> firstConfidence_;
  Goal goal_;
  std::optional<Watch> watch_;
  TaskReport report_;
  Seconds stepDueAt_{};

  Intake total_;
  Intake atPeriod_;
  Intake atLastPeriod_;
  Seconds periodEndsAt_{};

  LagMeter lagMeter_;
  double keptAtStep_ = 0;
  std::uint64_t clockStride_ = 1;
  std::uint64_t untilClockRead_ = 1;

  NeedBook book_;
  bool hasNewRows_ = false;
  bool hasNewNeeds_ = true;  // the first note replaces what a run before a rollback has left
  Seconds needsDueAt_{};

  bool isInterim_ = false;
  Intake atInterim_;
  double interimRows_ = 0;
};

}  // namespace

std::unique_ptr<GoalLink> GoalLink::make(const Goal& stated, TaskContext& context) {
  if (!asksForAnything(stated) && !configuresGoal(context.config())) return nullptr;
  return std::make_unique<BoardLink>(configuredGoal(stated, context.config()), context);
}

}  // namespace bora::internal
