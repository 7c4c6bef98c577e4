// One task of a `KafkaSpout`: emits what is fetched, replays what fails, and keeps each partition's progress.
#pragma once

#include <bora/replays.hpp>

#include "connectors/kafka/fetcher.hpp"
#include "connectors/kafka/pending_records.hpp"
#include "connectors/record_collector.hpp"

namespace bora::internal::kafka {

class ReadingTask {
 public:
  ReadingTask(SpoutSettings settings, TaskContext& context);
  ReadingTask(const ReadingTask&) = delete;
  ReadingTask& operator=(const ReadingTask&) = delete;
  ~ReadingTask() { noticeLackOfCheckpoints(); }

  void nextTuple(SpoutCollector& out);
  void ack(MessageId id);
  void fail(MessageId id) { replays_.failed(id); }
  void setActive(bool active);

  void saveProgress(SplitProgress& changes);
  void snapshot();
  void commit();

 private:
  struct Cursor {
    enum class State : std::uint8_t {
      Reading,
      /// Its next record has been deleted. It starts again once none is pending, since offsets may then go back.
      Lost,
      /// It is fetched from its beginning, wherever that is now.
      Rewinding,
      Ended,
    };

    Partition* partition;
    std::uint32_t chain;
    std::uint64_t unitSeed;
    /// Of what has been read, acked or not.
    Position position;
    bool isAtBeginning;
    State state = State::Reading;
    std::optional<Position> saved{};
    std::int64_t inSnapshot = -1;
  };

  /// A start such as "latest" would be elsewhere after a rollback, so nothing is emitted until it has been stored.
  enum class Pin : std::uint8_t { Stored, Unsaved, Saved };

  void takeNews();
  void fetch(Cursor& cursor);
  void restartLostPartitions();
  Cursor* cursorOf(const rd_kafka_message_t& message);

  void emitSome(SpoutCollector& out);
  /// Returns whether it emitted.
  bool take(const rd_kafka_message_t& message);
  bool takeRecord(Cursor& cursor, const Record& record);
  void takeError(Cursor* cursor, const rd_kafka_message_t& message);
  void noteRewound(Cursor& cursor, std::int64_t offset);
  void advance(Cursor& cursor, std::int64_t offset);

  /// Null for a bad record, whose fault is then in `cause_`.
  const Row* encode(const Cursor& cursor, const Record& record);
  void emit(MessageId id, const Cursor& cursor, const Record& record, const Row* row);
  void emitBad(MessageId id, const Cursor& cursor, const Record& record);
  void countBadRecord(const Cursor& cursor, const Record& record);
  void replay(const Replays::Due& due, SpoutCollector& out);
  void giveWatermark(SpoutCollector& out);

  [[nodiscard]] std::int64_t firstUndone(const Cursor& cursor) const {
    return pending_.lowestOffset(cursor.chain).value_or(cursor.position.offset);
  }
  void allowCommit(const Cursor& cursor) const;
  void noticeLackOfCheckpoints();

  const SpoutSettings settings_;
  TaskContext& context_;
  bool tracksTuples_;
  std::size_t maxPending_;
  std::chrono::nanoseconds delay_;
  Client client_;
  RecordEncoder encoder_;
  Scout scout_;
  Fetcher fetcher_;
  PendingRecords pending_;
  Replays replays_;

  std::vector<Cursor> cursors_;  // by chain
  std::map<std::pair<const rd_kafka_topic_t*, std::int32_t>, std::size_t> cursorIndex_;
  std::size_t lastCursor_ = 0;
  std::size_t unended_ = 0;
  bool hasLostPartitions_ = false;
  bool active_ = false;
  bool started_ = false;
  Pin pin_ = Pin::Stored;

  /// Whether offsets go to the group as soon as they are acked, since no checkpoint could take their effects back.
  bool commitsFollowAcks_;
  bool hasSavedWithoutSnapshot_ = false;

  std::optional<RecordCollector> out_;
  std::size_t width_ = settings_.fields().size();
  std::string cause_;
  std::int64_t badRecords_ = 0;
  std::int64_t badRecordsReported_ = 0;
};

}  // namespace bora::internal::kafka
