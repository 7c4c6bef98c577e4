// One task of a `LineSpout` or a `FileSpout`: emits what its feed reads, and replays what fails.
#pragma once

#include <bora/component.hpp>
#include <bora/replays.hpp>

#include "connectors/feed.hpp"
#include "connectors/pace.hpp"
#include "connectors/record_collector.hpp"
#include "connectors/record_gate.hpp"

namespace bora::internal {

struct ReadingSettings {
  std::vector<std::string> paths;
  std::uint64_t splitBytes = std::uint64_t{1} << 20;
  bool follow = false;
  /// Zero is no limit, for either.
  double rate = 0;
  double speedUp = 0;
  /// Unset for lines.
  std::optional<RowPlan> rows{};
  std::optional<std::chrono::nanoseconds> delay{};
  bool emitErrors = false;
  /// Set if a sampler has been pushed into the spout.
  SourceGateFactory makeGate{};
};

/// Declares the dead letters, and whether it can rewind.
void declareReading(const std::vector<std::string>& paths, OutputDeclarer& out);
/// Returns `value`, or throws `TopologyError` if it is not finite and above zero.
double requirePositive(double value, std::string_view what);

class ReadingTask {
 public:
  ReadingTask(ReadingSettings settings, TaskContext& context);

  void nextTuple(SpoutCollector& out);
  void ack(MessageId id) {
    if (id == kUnkept) return;
    replays_.settled(id);
    pending_.remove(id);
  }
  void fail(MessageId id) { replays_.failed(id); }
  void saveProgress(SplitProgress& changes);

  /// A drain brings no more calls of `nextTuple`, and nobody can read again what was taken from a
  /// pipe. That is at most one block of text, or at the start the sample.
  void emitWhatWasTaken();

 private:
  /// The id of good rows and runs where tuples are not tracked. None can fail then, so there is no need for a copy.
  static constexpr MessageId kUnkept = UINT64_MAX;

  bool lookAhead(bool mayRead = true) {
    if (state_ != ReadResult::Line && state_ != ReadResult::Ended) {
      if (takesRuns_) next_.mostRecords = roomForRun();
      state_ = feed_->next(next_, mayRead);
      if (state_ == ReadResult::Busy || next_.fault != nullptr) [[unlikely]] {
        settleLookAhead(mayRead);
      }
    }
    return state_ == ReadResult::Line;
  }
  /// Until the run is emitted, there can only come to be more room.
  [[nodiscard]] std::size_t roomForRun() const {
    return std::clamp<std::size_t>(maxPending_ - std::min(maxPending_, pending_.size()), 1, Run::kMaxRecords);
  }
  /// Like `lookAhead`, but passes over what the gate turns away. It may stop short, and then asks for another call.
  bool lookAheadToAdmitted(SpoutCollector& out);
  [[nodiscard]] bool isTurnedAway() {
    return next_.turnedAway > 0 || (gate_ && next_.fault == nullptr && gate_->weightOf(next_.position) == 0);
  }
  void skipNext(SpoutCollector& out);
  void settleLookAhead(bool mayRead);
  void encodeFault();
  void countBadRow();
  void emitSome(SpoutCollector& out);
  [[nodiscard]] bool isDue(SpoutCollector& out);
  void emitNext(SpoutCollector& out);
  void emitRun(SpoutCollector& out);
  /// Whether a row of the next run is behind the watermark that the rows before it there would give.
  [[nodiscard]] bool runHasLateRow() const;
  /// By the watermark of `front`.
  [[nodiscard]] bool isLate(Time time, Time front) const {
    return time < front && delay_ && front >= Time::min() + *delay_ && time < front - *delay_;
  }
  void keepAndEmitNext(SpoutCollector& out);
  void emit(MessageId id, const PendingLines::Entry& entry, const SpoutCollector& out);
  void replay(const Replays::Due& due, SpoutCollector& out);
  void giveWatermark(SpoutCollector& out) { giveWatermark(feed_->front(), out); }
  void giveWatermark(Time front, SpoutCollector& out);
  void comeBackAfter(std::chrono::nanoseconds wait, SpoutCollector& out);
  void rest(SpoutCollector& out);
  void showLag();

  ReadingSettings settings_;
  TaskContext& context_;
  std::size_t maxTupleBytes_;
  std::size_t maxPending_;
  bool tracksTuples_;
  /// Unset if it gives no watermarks.
  std::optional<std::chrono::nanoseconds> delay_;
  PendingLines pending_;
  std::unique_ptr<Feed> feed_;
  Replays replays_;
  Pace pace_;
  /// A pace and a gate decide record by record.
  bool takesRuns_ = !pace_.isLimited() && !settings_.makeGate;
  std::optional<RecordCollector> out_;
  std::chrono::steady_clock::time_point showLagAt_;

  std::optional<RecordGate> gate_;
  /// With a gate: by message id, what it gave each pending record.
  std::vector<double> weights_;
  Counter* skippedRecords_ = nullptr;
  /// In this call of `nextTuple`.
  std::int64_t skipped_ = 0;
  std::size_t skippedBytes_ = 0;

  Line next_;
  ReadResult state_ = ReadResult::Waiting;  // `Line` while `next_` is yet to be emitted
  std::string faultValues_;
  Time front_ = Time::min();
  Time watermark_ = Time::min();
  std::int64_t badRows_ = 0;
  std::int64_t badRowsReported_ = 0;
};

}  // namespace bora::internal
