#include "sql/lowering/partner_filter.hpp"

#include <bora/streams/event_clock.hpp>

#include "operators/joins/untimed_joins.hpp"
#include "sql/lowering/row_key.hpp"
#include "streams/stages/plumbing.hpp"

namespace bora::sql {
namespace {

/// The board is read, and later the filter is judged, after this many rows.
constexpr int kRowsOfRound = 4'096;
/// If it dropped fewer of them than this...
constexpr int kFewestDropped = kRowsOfRound / 8;
/// ...this many pass untried.
constexpr int kRowsUnfiltered = 32 * kRowsOfRound;

class PartnerFilterStage final : public detail::ClockedStage, private detail::Output {
 public:
  PartnerFilterStage(std::unique_ptr<Stage> stage, bool hasSteps, PartnerFilter plan)
      : stage_(std::move(stage)), hasSteps_(hasSteps), plan_(std::move(plan)), key_(plan_.keys) {}

  void declare(const Fields& input, OutputDeclarer& out) override { stage_->declare(input, out); }

  void prepare(TaskContext& context) override {
    context_ = &context;
    stage_->prepare(context);
  }

  void follow(detail::EventClock& clock) override { clock_ = &clock; }

  void push(const Tuple& in, BasicCollector& out) override {
    if (--rowsLeft_ <= 0) beginRound();
    if (!isFiltering_ || (plan_.keepsLateRows && mayBeLate(in.eventTime()))) return stage_->push(in, out);
    if (hasSteps_) {
      target_ = &internal::outputOf(out);
      stage_->push(in, filtered_);
    } else if (passes(detail::TupleAccess::payload(in))) {
      stage_->push(in, out);
    }
  }

 private:
  void beginRound() {
    if (!filter_) readBoard();
    const bool rests = isFiltering_ && std::exchange(dropped_, 0) < kFewestDropped;
    isFiltering_ = filter_ && !rests;
    rowsLeft_ = rests ? kRowsUnfiltered : kRowsOfRound;
  }

  void readBoard() {
    const std::vector<Note> notes = context_->board().read(internal::tableKeysTopic(plan_.feeder));
    if (notes.size() == context_->tasksOf(plan_.join).size()) filter_ = internal::KeyFilter::of(notes);
  }

  /// The join's watermark is not ahead of this task's.
  [[nodiscard]] bool mayBeLate(Time time) const {
    return time < (clock_ != nullptr ? clock_->reached() : context_->watermark());
  }

  [[nodiscard]] std::size_t findStream(std::string_view name) const override { return target_->findStream(name); }

  void emit(const detail::EmitOptions& options, std::string_view payload, std::size_t count) override {
    if (passes(payload)) target_->emit(options, payload, count);
  }

  bool passes(std::string_view row) {
    if (filter_->mayHave({key_.of(row)})) return true;
    ++dropped_;
    return false;
  }

  std::unique_ptr<Stage> stage_;
  bool hasSteps_;  // or else a row can be tried as it comes
  PartnerFilter plan_;
  RowKey key_;
  TaskContext* context_ = nullptr;
  const detail::EventClock* clock_ = nullptr;  // only in a spout

  std::optional<internal::KeyFilter> filter_;
  bool isFiltering_ = false;
  int rowsLeft_ = 0;  // of this round
  int dropped_ = 0;   // in it

  BasicCollector filtered_{this};
  detail::Output* target_ = nullptr;
};

}  // namespace

std::unique_ptr<detail::Stage> partnerFilterStage(const Steps& steps, const std::vector<Type>& output, Fields fields,
                                                  PartnerFilter filter) {
  return std::make_unique<PartnerFilterStage>(emittingStage(steps, output, std::move(fields)), !steps.list.empty(),
                                              std::move(filter));
}

}  // namespace bora::sql
