#include "connectors/reading_task.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cmath>

#include <fmt/core.h>

#include <bora/file_spout.hpp>

#include "connectors/dead_letters.hpp"
#include "connectors/terminal_text.hpp"
#include "metrics/readings.hpp"
#include "topology-api/config_keys.hpp"

namespace bora::internal {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Duration = std::chrono::nanoseconds;

constexpr std::size_t kMaxHeaderBytes = 9;  // what MessagePack adds to a string, or takes for a number
constexpr std::size_t kQuotedColumns = 120;
constexpr std::size_t kErrorFields = 5;
/// One call of `nextTuple` stops once it has reached any of these.
constexpr std::size_t kBatchRecords = 64;
constexpr std::size_t kBatchBytes = std::size_t{16} * 1024;
constexpr std::int64_t kBatchSkips = 65'536;
constexpr std::size_t kBatchSkippedBytes = std::size_t{4} << 20;
constexpr Duration kLongestWork = 5ms;
constexpr Duration kLagPeriod = 100ms;

std::optional<Duration> millisecondsAt(const Config& config, std::string_view key) {
  if (!config.contains(key)) return std::nullopt;
  return std::chrono::milliseconds{config.get<std::int64_t>(key)};
}

// Standard input is read as a stream even if it is a file, but then it ends as one.
bool mayNeverEnd(const std::string& path) {
  struct stat status{};
  const int failed = path == "-" ? ::fstat(STDIN_FILENO, &status) : ::stat(path.c_str(), &status);
  return isStream(path) && (failed != 0 || !S_ISREG(status.st_mode));
}

std::optional<Duration> delayOf(const ReadingSettings& settings, const Config& config) {
  if (!settings.rows || !settings.rows->records.timeColumn) return std::nullopt;
  if (settings.delay) return settings.delay;
  if (const auto stated = millisecondsAt(config, "topology.watermark.delay.ms")) return stated;
  if (settings.follow || std::ranges::any_of(settings.paths, mayNeverEnd)) return Duration::zero();
  return std::nullopt;
}

std::unique_ptr<Feed> feedOf(const ReadingSettings& settings, TaskContext& context, bool timed,
                             const PendingLines& pending) {
  const Config& config = context.config();
  FeedOptions options{.paths = settings.paths,
                      .reading = {.splitBytes = settings.splitBytes,
                                  .maxLineBytes = config.get<std::size_t>("topology.max.tuple.bytes"),
                                  .taskIndex = static_cast<std::uint64_t>(context.taskIndex()),
                                  .taskCount = static_cast<std::uint64_t>(context.taskCount()),
                                  .progress = &context.savedProgress(),
                                  .report = [&context](std::string_view text) { context.reportError(text); },
                                  .rows = settings.rows ? &*settings.rows : nullptr},
                      .component = context.componentId(),
                      .exactlyOnce = guaranteeOf(config) == Guarantee::ExactlyOnce,
                      .timed = timed,
                      .idleAfter = millisecondsAt(config, "topology.watermark.idle.ms")};
  // A pipe is read for as long as it has a writer in any case.
  if (!settings.follow || std::ranges::all_of(settings.paths, isStream))
    return boundedFeed(std::move(options), pending);
  if (std::ranges::any_of(settings.paths, isStream)) {
    throw TopologyError{"one spout cannot follow files and read a pipe too; give the pipe a spout of its own"};
  }
  return followedFeed(std::move(options), pending);
}

/// A record's text gives way if the other fields of a tuple need the room.
std::string_view fitted(std::string_view text, std::size_t maxTupleBytes, std::size_t otherBytes) {
  return text.substr(0, maxTupleBytes - std::min(maxTupleBytes, otherBytes));
}

}  // namespace

void declareReading(const std::vector<std::string>& paths, OutputDeclarer& out) {
  out.declareStream(kDeadLetterStream, {"line", "file", "offset"});
  if (std::ranges::none_of(paths, isStream)) out.declareRewindable();
}

double requirePositive(double value, std::string_view what) {
  if (!std::isfinite(value) || value <= 0)
    throw TopologyError{fmt::format("{} must be above zero, not {}", what, value)};
  return value;
}

ReadingTask::ReadingTask(ReadingSettings settings, TaskContext& context)
    : settings_(std::move(settings)),
      context_(context),
      maxTupleBytes_(context.config().get<std::size_t>("topology.max.tuple.bytes")),
      maxPending_(context.config().get<std::size_t>("topology.max.spout.pending")),
      tracksTuples_(tracksTuples(context.config())),
      delay_(delayOf(settings_, context.config())),
      feed_(feedOf(settings_, context, delay_ || settings_.speedUp > 0, pending_)),
      replays_(context.config()),
      pace_(settings_.rate / context.taskCount(), settings_.speedUp) {
  if (!settings_.makeGate) return;
  gate_.emplace(settings_.makeGate(context));
  skippedRecords_ = &context.metrics().counter("skipped_records");
  // Whoever reads the bad rows is to get them all, and finding them takes parsing.
  if (!context.hasSubscribers(kErrorStream)) next_.gate = &*gate_;
  if (!pace_.isLimited()) next_.longestRun = kBatchSkips;
}

void ReadingTask::nextTuple(SpoutCollector& out) {
  if (!out_) {
    out_.emplace(out);
    // From now on the engine derives none of its own, which would know nothing of the files to come.
    if (delay_) out.watermark(watermark_);
  }
  const std::optional<Replays::Due> due = replays_.waiting() ? replays_.takeDue() : std::nullopt;
  due ? replay(*due, out) : emitSome(out);
  if (skipped_ > 0) skippedRecords_->add(std::exchange(skipped_, 0));
  if (state_ != ReadResult::Line) rest(out);
  if (replays_.waiting()) out.wakeAfter(replays_.untilNext());
  showLag();
}

void ReadingTask::showLag() {
  const Clock::time_point now = Clock::now();
  if (now < showLagAt_ && state_ != ReadResult::Ended) return;
  showLagAt_ = now + kLagPeriod;
  if (const auto unread = feed_->unreadBytes())
    context_.metrics().gauge(kLagBytesGauge).set(static_cast<double>(*unread));
}

void ReadingTask::emitSome(SpoutCollector& out) {
  std::size_t bytes = 0;
  skippedBytes_ = 0;
  const auto hasNext = [&] { return gate_ ? lookAheadToAdmitted(out) : lookAhead(); };
  // The engine may hold this task back after an emit, so the end has to be seen in the same call.
  for (std::size_t count = 0; hasNext() && count < kBatchRecords && bytes < kBatchBytes;) {
    if (!pending_.makeRoomFor(next_) || (count > 0 && pending_.size() >= maxPending_)) return;
    if (pace_.isLimited() && !isDue(out)) return;
    bytes += next_.text.size();
    count += std::max<std::size_t>(next_.records.size(), 1);
    emitNext(out);
  }
}

bool ReadingTask::lookAheadToAdmitted(SpoutCollector& out) {
  while (lookAhead()) {
    if (!isTurnedAway()) return true;
    if (skipped_ >= kBatchSkips || skippedBytes_ >= kBatchSkippedBytes) {
      comeBackAfter({}, out);
      return false;
    }
    // The pace is that of the input, whatever share of it is kept.
    if (pace_.isLimited() && !isDue(out)) return false;
    skipNext(out);
  }
  return false;
}

void ReadingTask::skipNext(SpoutCollector& out) {
  skipped_ += std::max(std::exchange(next_.turnedAway, 0), 1U);
  skippedBytes_ += next_.text.size();
  state_ = ReadResult::Waiting;
  giveWatermark(out);
}

void ReadingTask::comeBackAfter(Duration wait, SpoutCollector& out) {
  out.wakeAfter(wait);
  if (delay_) out.watermark(watermark_);  // it has more to come, and so is not idle
}

bool ReadingTask::isDue(SpoutCollector& out) {
  const Duration wait = pace_.admit(next_.row.time, feed_->origin(), Clock::now());
  if (wait == Duration::zero()) return true;
  comeBackAfter(wait, out);
  return false;
}

void ReadingTask::rest(SpoutCollector& out) {
  if (state_ == ReadResult::Ended) {
    if (badRows_ > badRowsReported_) context_.reportError(fmt::format("{} bad rows in all", badRows_));
    badRowsReported_ = badRows_;
    out.finish();
  } else if (state_ == ReadResult::Busy) {
    comeBackAfter({}, out);
  } else if (const std::optional<Duration> pause = feed_->pause()) {
    giveWatermark(out);
    if (feed_->isIdle()) out.markIdle();
    out.wakeAfter(*pause);
  }
}

void ReadingTask::settleLookAhead(bool mayRead) {
  if (state_ == ReadResult::Busy) {
    const Clock::time_point deadline = Clock::now() + kLongestWork;
    while (state_ == ReadResult::Busy && Clock::now() < deadline) state_ = feed_->next(next_, mayRead);
  }
  if (state_ == ReadResult::Line && next_.fault != nullptr) encodeFault();
}

void ReadingTask::encodeFault() {
  const Fault& fault = *next_.fault;
  const Source& source = *next_.position.source;
  if (!settings_.emitErrors) throw InputError{fault.describe(source)};
  std::size_t used = source.path.size() + (kErrorFields * kMaxHeaderBytes);
  const std::string_view cause = fitted(fault.cause, maxTupleBytes_, used);
  used += cause.size();
  Encoder out;
  out.writeString(source.path);
  out.writeUnsigned(fault.line);
  out.writeUnsigned(fault.column);
  out.writeString(cause);
  out.writeString(fitted(trimmed(next_.text, "\r\n"), maxTupleBytes_, used));
  faultValues_ = out.bytes();
  next_.row.values = faultValues_;
}

// The first is reported, then the tenth, the hundredth and so on.
void ReadingTask::countBadRow() {
  context_.metrics().counter("bad_rows").add();
  if (++badRows_ < 10 * badRowsReported_) return;
  badRowsReported_ = badRows_;
  context_.reportError(fmt::format("bad row {} goes to the stream '{}': {}", badRows_, kErrorStream,
                                   next_.fault->describe(*next_.position.source)));
}

void ReadingTask::emitNext(SpoutCollector& out) {
  if (!next_.records.empty()) {
    emitRun(out);
  } else if (tracksTuples_ || !settings_.rows || next_.fault != nullptr) {
    keepAndEmitNext(out);
  } else {
    out_->emitEncoded(kUnkept, next_.row.time ? &*next_.row.time : nullptr, identityOf(next_.position),
                      gate_ ? gate_->weightOf(next_.position) : 1, next_.row.values,
                      settings_.rows->records.columns.size());
    state_ = ReadResult::Waiting;
  }
  giveWatermark(out);
}

bool ReadingTask::runHasLateRow() const {
  if (!delay_) return false;
  const Time front = feed_->front();
  Time latest = Time::min();
  for (const Run::Record& record : next_.records) {
    if (isLate(record.time, latest) && isLate(record.time, front)) return true;
    latest = std::max(latest, record.time);
  }
  return false;
}

// One watermark follows the run. Only a late row needs that of the rows before it.
void ReadingTask::emitRun(SpoutCollector& out) {
  const Run run{next_.records, next_.row.values, next_.numbers};
  const std::size_t fields = settings_.rows ? settings_.rows->records.columns.size() : 1;
  const bool isTimed = next_.row.time.has_value();
  state_ = ReadResult::Waiting;
  if (!tracksTuples_ && !runHasLateRow() && out_->emitRun(run, fields, isTimed)) return;

  MessageId id = tracksTuples_ ? pending_.add(next_) : kUnkept;
  const MessageId idStep = tracksTuples_ ? 1 : 0;
  const Time front = feed_->front();
  Time reached = Time::min();
  LinePosition position = next_.position;
  for (std::size_t index = 0; index < run.records.size(); ++index, id += idStep) {
    const Run::Record& record = run.records[index];
    if (isLate(record.time, reached)) [[unlikely]] {
      giveWatermark(reached, out);
    }
    reached = std::max(reached, std::min(record.time, front));
    out_->emitEncoded(id, isTimed ? &record.time : nullptr, identityOf(position), 1, run.valuesOf(index), fields);
    position.offset = next_.position.offset + record.textEnd;
  }
}

void ReadingTask::keepAndEmitNext(SpoutCollector& out) {
  const MessageId id = pending_.add(next_);
  if (gate_ && next_.fault == nullptr) {
    if (id >= weights_.size()) weights_.resize(id + 1);
    weights_[id] = gate_->weightOf(next_.position);
  }
  try {
    emit(id, pending_.at(id), out);
  } catch (const ValueError&) {
    pending_.remove(id);
    // A custom grouping may throw this too, and the size of a row has been checked.
    if (settings_.rows || next_.text.size() + kMaxHeaderBytes <= maxTupleBytes_) throw;
    throw ValueError{tooLongText(next_.position, maxTupleBytes_)};
  }
  state_ = ReadResult::Waiting;
  if (next_.fault != nullptr) [[unlikely]] {
    countBadRow();
  }
}

void ReadingTask::emit(MessageId id, const PendingLines::Entry& entry, const SpoutCollector& out) {
  const std::uint64_t unit = identityOf(entry.position);
  if (entry.isBadRow) [[unlikely]] {
    const std::array<Encoded, kErrorFields> values{Encoded{entry.values()}};
    return out.unit(unit).stream(kErrorStream).emitReliableValues(id, values);
  }
  const Time* const time = entry.isTimed ? &entry.time : nullptr;
  const double weight = gate_ ? weights_[id] : 1;
  if (settings_.rows) {
    return out_->emitEncoded(id, time, unit, weight, entry.values(), settings_.rows->records.columns.size());
  }
  Encoder line;
  line.writeString(withoutLineEnd(entry.text()));
  out_->emitEncoded(id, time, unit, weight, line.bytes(), 1);
}

void ReadingTask::giveWatermark(Time front, SpoutCollector& out) {
  if (!delay_ || front <= front_) return;
  front_ = front;
  if (front_ < Time::min() + *delay_) return;
  watermark_ = front_ - *delay_;
  out.watermark(watermark_);
}

void ReadingTask::replay(const Replays::Due& due, SpoutCollector& out) {
  PendingLines::Entry& entry = pending_.at(due.id);
  const std::string_view text = settings_.rows ? trimmed(entry.text(), "\r\n") : withoutLineEnd(entry.text());
  const bool dead = due.exhausted && giveUpOn(due, entry.deadLettered, context_, entry.position.describe(),
                                              fmt::format("'{}'", forTerminal(text, kQuotedColumns).text));
  if (!dead) return emit(due.id, entry, out);
  // Tracked like any record, or a crash could lose it.
  const std::string& path = entry.position.source->path;
  const SpoutCollector letters = out.unit(identityOf(entry.position)).stream(kDeadLetterStream);
  (entry.isTimed ? letters.at(entry.time) : letters)
      .emitReliable(due.id, fitted(text, maxTupleBytes_, path.size() + (3 * kMaxHeaderBytes)), path,
                    entry.position.offset);
}

void ReadingTask::saveProgress(SplitProgress& changes) {
  feed_->saveProgress(changes, state_ == ReadResult::Line ? &next_ : nullptr);
}

void ReadingTask::emitWhatWasTaken() {
  if (!out_ || !feed_->isConsuming()) return;
  while (lookAhead(false) || state_ == ReadResult::Busy) {
    if (state_ == ReadResult::Line) isTurnedAway() ? skipNext(*out_) : emitNext(*out_);
  }
}

}  // namespace bora::internal
