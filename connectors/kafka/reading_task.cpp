#define XXH_INLINE_ALL
#include "connectors/kafka/reading_task.hpp"

#include <xxhash.h>

#include <bora/state.hpp>

#include "connectors/dead_letters.hpp"
#include "topology-api/config_keys.hpp"
#include "topology-api/text.hpp"

namespace bora::internal::kafka {
namespace {

using namespace std::chrono_literals;

/// One call of `nextTuple` stops at any of these.
constexpr int kBatchRecords = 64;
constexpr std::size_t kBatchBytes = std::size_t{16} * 1024;
constexpr int kBatchMessages = 4096;
/// For `open` to find a start that moves, so that what is written once the topology runs comes after it.
constexpr Milliseconds kStartTime = 3s;

const Properties& consumerDefaults() {
  static const Properties defaults{
      {"auto.offset.reset", "error"},
      {"enable.auto.commit", "false"},
      {"enable.auto.offset.store", "false"},
      {"enable.partition.eof", "true"},
      {"queued.max.messages.kbytes", "8192"},
      // The scout's questions wait behind a fetch.
      {"fetch.wait.max.ms", "100"},
      // Outside a group, this only limits how long a commit waits for the coordinator, and closing with it.
      {"session.timeout.ms", "3000"},
  };
  return defaults;
}

std::uint64_t unitOf(std::uint64_t seed, const Record& record) {
  return XXH3_64bits_withSeed(&record.offset, sizeof record.offset, seed);
}

std::string placeOf(const Partition& partition, std::int64_t offset) {
  return fmt::format("{}, offset {}", partition.title(), offset);
}

}  // namespace

ReadingTask::ReadingTask(SpoutSettings settings, TaskContext& context)
    : settings_(std::move(settings)),
      context_(context),
      tracksTuples_(tracksTuples(context.config())),
      maxPending_(context.config().get<std::size_t>("topology.max.spout.pending")),
      delay_(
          settings_.delay.value_or(Milliseconds{context.config().get<std::int64_t>("topology.watermark.delay.ms", 0)})),
      client_(RD_KAFKA_CONSUMER, consumerDefaults(), settings_.properties, context),
      encoder_(settings_, context.config().get<std::size_t>("topology.max.tuple.bytes")),
      scout_(client_, settings_, context),
      fetcher_(client_, scout_),
      replays_(context.config()),
      commitsFollowAcks_(!context.state().isDurable()) {
  if (settings_.startMoves()) scout_.awaitStart(kStartTime);
}

void ReadingTask::nextTuple(SpoutCollector& out) {
  if (!out_) out_.emplace(out);
  if (scout_.hasNews()) takeNews();
  noticeLackOfCheckpoints();
  if (hasLostPartitions_) restartLostPartitions();
  if (const std::optional<Replays::Due> due = replays_.waiting() ? replays_.takeDue() : std::nullopt) {
    replay(*due, out);
  } else if (pin_ == Pin::Stored) {
    emitSome(out);
  }
  if (settings_.isTimed) giveWatermark(out);
  if (settings_.finishesAtEnd && started_ && unended_ == 0) out.finish();
  if (replays_.waiting()) out.wakeAfter(replays_.untilNext());
}

void ReadingTask::ack(MessageId id) {
  if (!tracksTuples_) return;
  replays_.settled(id);
  const PendingRecords::Entry& entry = pending_.at(id);
  const Cursor& cursor = cursors_[entry.chain];
  const bool wasLowest = entry.older == PendingRecords::kNone;
  pending_.remove(id);
  if (wasLowest) allowCommit(cursor);
}

void ReadingTask::setActive(bool active) {
  active_ = active;
  for (Cursor& cursor : cursors_) active ? fetch(cursor) : fetcher_.stop(*cursor.partition);
  if (!active) fetcher_.dropFetched();
}

void ReadingTask::takeNews() {
  const Scout::News news = scout_.takeNews();
  for (Partition* const partition : news.partitions) {
    const std::string split = partition->split();
    cursorIndex_[{partition->handle, partition->id}] = cursors_.size();
    Cursor& cursor = cursors_.emplace_back(Cursor{.partition = partition,
                                                  .chain = static_cast<std::uint32_t>(cursors_.size()),
                                                  .unitSeed = XXH3_64bits(split.data(), split.size()),
                                                  .position = partition->start,
                                                  .isAtBeginning = partition->startsAtBeginning});
    pending_.addChain();
    // Nothing that comes before the start has effects that a rollback could undo.
    if (!cursor.isAtBeginning) partition->committable = partition->start.offset;
    // One that starts beyond its end is fetched, to be found out of range.
    partition->start.offset == partition->stopAt ? void(cursor.state = Cursor::State::Ended) : void(++unended_);
    fetch(cursor);
  }
  started_ = started_ || news.started;
  if (news.isFreshStart && settings_.startMoves() && context_.state().isDurable()) pin_ = Pin::Unsaved;
  context_.metrics().gauge("partitions").set(static_cast<double>(cursors_.size()));
}

void ReadingTask::fetch(Cursor& cursor) {
  if (!active_) return;
  if (cursor.state == Cursor::State::Reading) fetcher_.start(*cursor.partition, cursor.position.offset);
  if (cursor.state == Cursor::State::Rewinding) fetcher_.start(*cursor.partition, RD_KAFKA_OFFSET_BEGINNING);
}

void ReadingTask::restartLostPartitions() {
  hasLostPartitions_ = false;
  for (Cursor& cursor : cursors_) {
    if (cursor.state != Cursor::State::Lost) continue;
    if (pending_.holdsAny(cursor.chain)) {
      hasLostPartitions_ = true;
    } else {
      cursor.state = Cursor::State::Rewinding;
      fetch(cursor);
    }
  }
}

ReadingTask::Cursor* ReadingTask::cursorOf(const rd_kafka_message_t& message) {
  if (cursors_.empty()) return nullptr;
  if (const Partition& last = *cursors_[lastCursor_].partition;
      last.handle != message.rkt || last.id != message.partition) {
    const auto found = cursorIndex_.find({message.rkt, message.partition});
    if (found == cursorIndex_.end()) return nullptr;
    lastCursor_ = found->second;
  }
  return &cursors_[lastCursor_];
}

void ReadingTask::emitSome(SpoutCollector& out) {
  int emitted = 0;
  std::size_t bytes = 0;
  for (int taken = 0; taken < kBatchMessages; ++taken) {
    if (pending_.isFull() || emitted == kBatchRecords || bytes >= kBatchBytes) return;
    if (emitted > 0 && pending_.size() >= maxPending_) return;
    const Message message = fetcher_.next();
    if (!message) return;
    if (!take(*message)) continue;
    ++emitted;
    bytes += message->len;
  }
  out.wakeAfter({});
}

bool ReadingTask::take(const rd_kafka_message_t& message) {
  Cursor* const cursor = cursorOf(message);
  const bool isRecord = message.err == RD_KAFKA_RESP_ERR_NO_ERROR;
  if (cursor != nullptr && (cursor->state == Cursor::State::Ended || cursor->state == Cursor::State::Lost))
    return false;
  if (cursor == nullptr || (!isRecord && message.err != RD_KAFKA_RESP_ERR__PARTITION_EOF)) [[unlikely]] {
    takeError(cursor, message);
    return false;
  }
  if (cursor->state == Cursor::State::Rewinding) noteRewound(*cursor, message.offset);
  if (message.offset < cursor->position.offset) return false;
  // The end of a partition also leads past a last gap, such as a transaction's marker.
  if (!isRecord || message.offset >= cursor->partition->stopAt) {
    advance(*cursor, std::min(message.offset, cursor->partition->stopAt));
    return false;
  }
  const bool emitted = takeRecord(*cursor, encoder_.view(message));
  advance(*cursor, message.offset + 1);
  return emitted;
}

bool ReadingTask::takeRecord(Cursor& cursor, const Record& record) {
  Position& position = cursor.position;
  if (position.notBefore != 0 && record.timestamp < position.notBefore) return false;
  position.notBefore = 0;
  if (record.isTombstone() && settings_.skipsTombstones) return false;

  const Row* const row = encode(cursor, record);
  if (row == nullptr) countBadRecord(cursor, record);
  emit(tracksTuples_ ? pending_.add(cursor.chain, record) : 0, cursor, record, row);
  // A tombstone has no columns, and its timestamp need not be on their clock.
  if (row != nullptr && row->time && !(record.isTombstone() && settings_.records.timeColumn)) {
    position.front = std::max(position.front, *row->time);
  }
  return true;
}

void ReadingTask::takeError(Cursor* cursor, const rd_kafka_message_t& message) {
  const char* const text = rd_kafka_message_errstr(&message);
  const std::string cause = printable(text != nullptr ? text : "");
  if (cursor == nullptr) return client_.report(message.err, "Kafka: " + cause);
  const std::string place = placeOf(*cursor->partition, cursor->position.offset);
  switch (message.err) {
    case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
    case RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE:
      if (!cursor->isAtBeginning && !settings_.skipsLostRecords) {
        throw InputError{fmt::format(
            "{} is out of range, so records were deleted before they were read, or the topic was made anew; "
            "skipLostRecords() goes on from the earliest one",
            place)};
      }
      fetcher_.stop(*cursor->partition);
      cursor->state = Cursor::State::Lost;
      hasLostPartitions_ = true;
      return;
    // After these librdkafka passes over a whole batch of records.
    case RD_KAFKA_RESP_ERR__BAD_MSG:
    case RD_KAFKA_RESP_ERR__BAD_COMPRESSION:
    case RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED:
      throw InputError{fmt::format("{} cannot be read: {}", place, cause)};
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
      return context_.escalate(fmt::format("{} cannot be read: {}", place, cause));
    default:
      return client_.report(message.err, fmt::format("{} cannot be read just now: {}", place, cause));
  }
}

void ReadingTask::noteRewound(Cursor& cursor, std::int64_t offset) {
  cursor.state = Cursor::State::Reading;
  const std::int64_t wanted = std::exchange(cursor.position.offset, offset);
  if (cursor.isAtBeginning) return;
  context_.metrics().counter("lost_offsets").add(std::max<std::int64_t>(offset - wanted, 0));
  context_.reportError(fmt::format("{} is out of range, and reading goes on from offset {}",
                                   placeOf(*cursor.partition, wanted), offset));
}

void ReadingTask::advance(Cursor& cursor, std::int64_t offset) {
  cursor.position.offset = offset;
  cursor.isAtBeginning = false;
  cursor.partition->next.store(offset, std::memory_order_relaxed);
  if (!pending_.holdsAny(cursor.chain)) allowCommit(cursor);
  if (offset < cursor.partition->stopAt) return;
  cursor.state = Cursor::State::Ended;
  --unended_;
  fetcher_.stop(*cursor.partition);
}

const Row* ReadingTask::encode(const Cursor& cursor, const Record& record) {
  try {
    return &encoder_.encode(*cursor.partition, record);
  } catch (const ValueError& error) {
    cause_ = error.what();
    return nullptr;
  }
}

void ReadingTask::emit(MessageId id, const Cursor& cursor, const Record& record, const Row* row) {
  if (row == nullptr) return emitBad(id, cursor, record);
  out_->emitEncoded(id, row->time ? &*row->time : nullptr, unitOf(cursor.unitSeed, record), 1, row->values, width_);
}

void ReadingTask::emitBad(MessageId id, const Cursor& cursor, const Record& record) {
  const Partition& from = *cursor.partition;
  const auto [key, value] = encoder_.excerpts(record, from.topic.size() + cause_.size());
  const SpoutCollector errors = out_->unit(unitOf(cursor.unitSeed, record)).stream(kErrorStream);
  errors.emitReliable(id, from.topic, from.id, record.offset, key, value, cause_);
}

// The first is reported, then the tenth, the hundredth and so on.
void ReadingTask::countBadRecord(const Cursor& cursor, const Record& record) {
  const auto describe = [&] { return fmt::format("{}: {}", placeOf(*cursor.partition, record.offset), cause_); };
  if (!settings_.emitsErrors) throw InputError{describe()};
  context_.metrics().counter("bad_records").add();
  if (++badRecords_ < 10 * badRecordsReported_) return;
  badRecordsReported_ = badRecords_;
  context_.reportError(fmt::format("bad record {} goes to the stream '{}': {}", badRecords_, kErrorStream, describe()));
}

void ReadingTask::replay(const Replays::Due& due, SpoutCollector& out) {
  PendingRecords::Entry& entry = pending_.at(due.id);
  const Cursor& cursor = cursors_[entry.chain];
  const Partition& from = *cursor.partition;
  const Record record = entry.record();
  const Row* const row = encode(cursor, record);
  const bool dead =
      due.exhausted && giveUpOn(due, entry.deadLettered, context_, placeOf(from, record.offset), quoted(record.value));
  if (!dead) return emit(due.id, cursor, record, row);
  // Tracked like any record, or a crash could lose it.
  const SpoutCollector letters = out.unit(unitOf(cursor.unitSeed, record)).stream(kDeadLetterStream);
  const auto [key, value] = encoder_.excerpts(record, from.topic.size());
  (row != nullptr && row->time ? letters.at(*row->time) : letters)
      .emitReliable(due.id, from.topic, from.id, record.offset, key, value);
}

void ReadingTask::giveWatermark(SpoutCollector& out) {
  if (!started_) return out.watermark(Time::min());
  std::optional<Time> lowestBusy;
  Time highest = Time::min();
  for (const Cursor& cursor : cursors_) {
    const Position& position = cursor.position;
    highest = std::max(highest, position.front);
    if (cursor.state == Cursor::State::Ended) continue;
    if (position.offset >= cursor.partition->quietAt.load(std::memory_order_relaxed)) continue;
    lowestBusy = std::min(lowestBusy.value_or(Time::max()), position.front);
  }
  out.watermark(std::max(lowestBusy.value_or(highest), Time::min() + delay_) - delay_);
  if (!lowestBusy && !settings_.finishesAtEnd) out.markIdle();
}

void ReadingTask::saveProgress(SplitProgress& changes) {
  if (scout_.hasNews()) takeNews();
  noticeLackOfCheckpoints();
  for (Cursor& cursor : cursors_) {
    if (cursor.isAtBeginning) continue;
    Position position = cursor.position;
    if (const std::optional<std::int64_t> unacked = pending_.lowestOffset(cursor.chain)) {
      position = {*unacked, cursor.saved.value_or(cursor.partition->start).front};
    }
    if (std::exchange(cursor.saved, position) != position) changes[cursor.partition->split()] = position.text();
  }
  if (started_ && settings_.startMoves()) changes.emplace(startMarker(context_.taskIndex(), context_.taskCount()), "1");
  if (pin_ == Pin::Unsaved) pin_ = Pin::Saved;
  hasSavedWithoutSnapshot_ = true;
}

void ReadingTask::snapshot() {
  hasSavedWithoutSnapshot_ = commitsFollowAcks_ = false;
  for (Cursor& cursor : cursors_) {
    if (!cursor.isAtBeginning) cursor.inSnapshot = firstUndone(cursor);
  }
}

void ReadingTask::commit() {
  if (pin_ == Pin::Saved) pin_ = Pin::Stored;
  for (const Cursor& cursor : cursors_) {
    if (cursor.inSnapshot >= 0) cursor.partition->committable = cursor.inSnapshot;
  }
}

void ReadingTask::allowCommit(const Cursor& cursor) const {
  if (commitsFollowAcks_) cursor.partition->committable.store(firstUndone(cursor), std::memory_order_relaxed);
}

// A cluster may have a `state.dir` and take no checkpoints. That shows in progress being saved with no snapshot.
void ReadingTask::noticeLackOfCheckpoints() {
  if (!std::exchange(hasSavedWithoutSnapshot_, false)) return;
  if (pin_ == Pin::Saved) pin_ = Pin::Stored;
  commitsFollowAcks_ = true;
  for (const Cursor& cursor : cursors_) {
    if (!cursor.isAtBeginning) allowCommit(cursor);
  }
}

}  // namespace bora::internal::kafka
