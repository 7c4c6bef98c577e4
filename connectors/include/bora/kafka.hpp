// Reads and writes Kafka topics. See docs/kafka.md.
// Set a spout or a sink up on one thread. Each task then has its own copy, called on the task's thread, and its own
// client, whose threads wait for the brokers.
#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include <bora/component.hpp>
#include <bora/file_spout.hpp>

namespace bora {

/// Where a `KafkaSpout` starts if it has no saved progress. A partition that appears later is read from its beginning.
enum class KafkaStart : std::uint8_t {
  Earliest,
  Latest,
  /// Where its group has committed, or else at the earliest record. This is the default.
  Committed,
  CommittedOrLatest,
};

/// What a `KafkaSpout` can emit besides a record's value.
enum class KafkaField : std::uint8_t { Key, Topic, Partition, Offset, Timestamp, Headers, Tombstone };

/// Emits a tuple for each record, and replays those that fail. By default it has one field, "value", which is a string.
/// The tasks share the partitions out among themselves, and keep their progress by partition. It is rewindable.
/// The dead-letter stream has the fields "topic", "partition", "offset", "key" and "value".
class KafkaSpout : public Spout {
 public:
  /// `brokers` is "host:port", or several with commas between them.
  KafkaSpout(std::string brokers, std::vector<std::string> topics);
  KafkaSpout(std::string brokers, std::initializer_list<std::string> topics)
      : KafkaSpout(std::move(brokers), std::vector<std::string>{topics}) {}
  KafkaSpout(std::string brokers, std::string topic) : KafkaSpout(std::move(brokers), {std::move(topic)}) {}
  /// Reads all topics whose whole name matches this ECMAScript regular expression.
  static KafkaSpout matching(std::string brokers, std::string pattern);

  /// Commits offsets to this consumer group, which it does not join.
  KafkaSpout& group(std::string name);
  KafkaSpout& startAt(KafkaStart start);
  /// Starts each partition at its first record with this timestamp or a later one.
  KafkaSpout& startAt(Time time);
  /// Finishes at the offsets where the partitions ended when it was opened.
  KafkaSpout& finishAtEnd();
  /// How often it looks for new topics and partitions. The default is 30 s.
  KafkaSpout& discoverEvery(std::chrono::nanoseconds period);
  /// Goes on from a partition's earliest record if the next one has been deleted. Otherwise that stops the topology.
  KafkaSpout& skipLostRecords();

  /// Emits the value and the key as bytes.
  KafkaSpout& bytes();
  /// Each value is one JSON object.
  KafkaSpout& json(std::vector<Column> columns);
  /// Each value is one row, with these columns in this order unless `FileFormat::header` names them all.
  KafkaSpout& csv(std::vector<Column> columns);
  /// Each value is a map, or an array of these columns in this order.
  KafkaSpout& messagePack(std::vector<Column> columns);
  /// How columns are spelt: the delimiter, nulls, the decimal mark, and times.
  KafkaSpout& format(FileFormat format);
  /// Adds a field after those of the value. Its name is that of `field` in lower case, unless one is given.
  KafkaSpout& with(KafkaField field, std::string name = {});
  /// Leaves out the records that have no value. Otherwise each of their columns is null.
  KafkaSpout& skipTombstones();
  /// Emits bad records on `kErrorStream`, with the fields of a dead letter and then "cause". Otherwise the first one
  /// stops the topology.
  KafkaSpout& emitErrors();

  /// Takes each tuple's event time from the record's timestamp.
  KafkaSpout& eventTime();
  /// Takes it from this column, which need not be emitted.
  KafkaSpout& eventTime(std::string column);
  /// States that no record's time is more than this behind that of an earlier record of its partition.
  KafkaSpout& delay(std::chrono::nanoseconds most);

  /// Sets a property of librdkafka. The value may use `${env:NAME}`. The config key "kafka." + `name` beats it.
  KafkaSpout& set(std::string name, std::string value);

  void declareOutputFields(OutputDeclarer& out) override;
  void open(TaskContext& context) override;
  void nextTuple(SpoutCollector& out) override;
  void ack(MessageId id) override;
  void fail(MessageId id) override;
  void saveProgress(SplitProgress& changes) override;
  [[nodiscard]] bool acksAwaitCheckpoint() const override { return false; }
  void snapshot(const Checkpoint& checkpoint) override;
  void commit(CheckpointId id) override;
  void activate() override;
  void deactivate() override;
  void close() override;

 private:
  struct Settings;
  class Task;

  explicit KafkaSpout(std::string brokers);
  Settings& change();

  std::shared_ptr<const Settings> settings_;
  std::shared_ptr<Task> task_;  // null in a prototype
};

/// Writes a record for each tuple, by default with a JSON object as its value, and acks the tuple once the broker has
/// confirmed the record. It is at-least-once.
class KafkaSink : public Bolt {
 public:
  KafkaSink(std::string brokers, std::string topic);
  /// Writes each tuple to the topic that this field names.
  static KafkaSink topicFrom(std::string brokers, std::string field);

  /// Keys and headers are written as `text` writes a value.
  KafkaSink& key(std::string field);
  KafkaSink& header(std::string name, std::string field);
  /// Adds a header for each entry of this field, which is a map or null.
  KafkaSink& headers(std::string field);
  /// Gives each record its tuple's event time as its timestamp, in place of the time of writing.
  KafkaSink& keepEventTime();

  /// The value is this one field: a string or bytes as they are, null as a tombstone, and anything else as JSON.
  KafkaSink& text(std::string field);
  /// These write the given fields, or else all: as an object, as a row without a line end, and as a map.
  KafkaSink& json(Fields fields = {});
  KafkaSink& csv(Fields fields = {});
  KafkaSink& messagePack(Fields fields = {});

  /// Lets it into an exactly-once topology, where it loses nothing but writes records again after a rollback.
  KafkaSink& acceptDuplicates();
  /// As `KafkaSpout::set`.
  KafkaSink& set(std::string name, std::string value);

  void declareOutputFields(OutputDeclarer& out) override;
  void prepare(TaskContext& context) override;
  void execute(const Tuple& in, Collector& out) override;
  void flush(Collector& out) override;
  void finish(Collector& out) override;
  void cleanup() override;

 private:
  struct Settings;
  class Task;

  explicit KafkaSink(std::string brokers);
  Settings& change();

  std::shared_ptr<const Settings> settings_;
  std::shared_ptr<Task> task_;  // null in a prototype
};

}  // namespace bora
