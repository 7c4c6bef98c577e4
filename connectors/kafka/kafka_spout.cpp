#include "connectors/kafka/reading_task.hpp"

namespace bora {

using internal::kafka::ValueFormat;

struct KafkaSpout::Settings : internal::kafka::SpoutSettings {
  void setColumns(ValueFormat kind, std::vector<Column> columns) {
    if (columns.empty()) throw TopologyError{"a KafkaSpout needs at least one column"};
    format = kind;
    records.columns = std::move(columns);
  }
};

class KafkaSpout::Task : public internal::kafka::ReadingTask {
 public:
  using ReadingTask::ReadingTask;
};

KafkaSpout::KafkaSpout(std::string brokers) : settings_(std::make_shared<Settings>()) {
  set("bootstrap.servers", std::move(brokers));
}

KafkaSpout::KafkaSpout(std::string brokers, std::vector<std::string> topics) : KafkaSpout(std::move(brokers)) {
  if (topics.empty()) throw TopologyError{"a KafkaSpout needs at least one topic"};
  for (const std::string& topic : topics) {
    if (!internal::kafka::isTopicName(topic)) throw TopologyError{internal::kafka::badTopicName(topic)};
  }
  const std::set<std::string> sorted{topics.begin(), topics.end()};
  change().topics.assign(sorted.begin(), sorted.end());
}

KafkaSpout KafkaSpout::matching(std::string brokers, std::string pattern) {
  internal::kafka::matcherOf(pattern);
  KafkaSpout spout{std::move(brokers)};
  spout.change().pattern = std::move(pattern);
  return spout;
}

// Copies of a spout share their settings until one of them is changed.
KafkaSpout::Settings& KafkaSpout::change() {
  const auto changed = std::make_shared<Settings>(*settings_);
  settings_ = changed;
  return *changed;
}

KafkaSpout& KafkaSpout::group(std::string name) {
  if (name.empty()) throw TopologyError{"a KafkaSpout's group needs a name"};
  return set("group.id", std::move(name));
}

KafkaSpout& KafkaSpout::startAt(KafkaStart start) {
  Settings& settings = change();
  settings.start = start;
  settings.startTime.reset();
  return *this;
}

KafkaSpout& KafkaSpout::startAt(Time time) {
  change().startTime = time;
  return *this;
}

KafkaSpout& KafkaSpout::finishAtEnd() {
  change().finishesAtEnd = true;
  return *this;
}

KafkaSpout& KafkaSpout::discoverEvery(std::chrono::nanoseconds period) {
  if (period < std::chrono::milliseconds{10} || period > std::chrono::hours{24}) {
    throw TopologyError{"a KafkaSpout's discoverEvery must be from 10 ms to a day"};
  }
  change().discoveryPeriod = period;
  return *this;
}

KafkaSpout& KafkaSpout::skipLostRecords() {
  change().skipsLostRecords = true;
  return *this;
}

KafkaSpout& KafkaSpout::bytes() {
  change().format = ValueFormat::Binary;
  return *this;
}

KafkaSpout& KafkaSpout::json(std::vector<Column> columns) {
  change().setColumns(ValueFormat::Json, std::move(columns));
  return *this;
}

KafkaSpout& KafkaSpout::csv(std::vector<Column> columns) {
  change().setColumns(ValueFormat::Csv, std::move(columns));
  return *this;
}

KafkaSpout& KafkaSpout::messagePack(std::vector<Column> columns) {
  change().setColumns(ValueFormat::MessagePack, std::move(columns));
  return *this;
}

KafkaSpout& KafkaSpout::format(FileFormat format) {
  change().records.format = std::move(format);
  return *this;
}

KafkaSpout& KafkaSpout::with(KafkaField field, std::string name) {
  constexpr std::array kNames{"key", "topic", "partition", "offset", "timestamp", "headers", "tombstone"};
  if (name.empty()) name = kNames.at(static_cast<std::size_t>(field));
  change().extras.emplace_back(field, std::move(name));
  return *this;
}

KafkaSpout& KafkaSpout::skipTombstones() {
  change().skipsTombstones = true;
  return *this;
}

KafkaSpout& KafkaSpout::emitErrors() {
  change().emitsErrors = true;
  return *this;
}

KafkaSpout& KafkaSpout::eventTime() {
  Settings& settings = change();
  settings.isTimed = true;
  settings.records.timeColumn.reset();
  return *this;
}

KafkaSpout& KafkaSpout::eventTime(std::string column) {
  eventTime().change().records.timeColumn = std::move(column);
  return *this;
}

KafkaSpout& KafkaSpout::delay(std::chrono::nanoseconds most) {
  if (most.count() < 0) throw TopologyError{"a KafkaSpout's delay cannot be negative"};
  change().delay = most;
  return *this;
}

KafkaSpout& KafkaSpout::set(std::string name, std::string value) {
  internal::kafka::addProperty(change().properties, std::move(name), std::move(value));
  return *this;
}

void KafkaSpout::declareOutputFields(OutputDeclarer& out) {
  const Settings& settings = *settings_;
  if (settings.delay && !settings.isTimed) throw TopologyError{"delay() needs eventTime()"};
  if (settings.hasColumns()) {
    internal::kafka::makeValueParser(settings.format, settings.records);  // which refuses a bad format now
  } else if (settings.records.timeColumn) {
    throw TopologyError{"eventTime(column) needs json(), csv() or messagePack()"};
  }
  out.declare(settings.fields());
  out.declareStream(kDeadLetterStream, {"topic", "partition", "offset", "key", "value"});
  if (settings.emitsErrors) out.declareStream(kErrorStream, {"topic", "partition", "offset", "key", "value", "cause"});
  out.declareRewindable();
}

void KafkaSpout::open(TaskContext& context) {
  task_ = std::make_shared<Task>(*settings_, context);
}

void KafkaSpout::nextTuple(SpoutCollector& out) {
  task_->nextTuple(out);
}

void KafkaSpout::ack(MessageId id) {
  task_->ack(id);
}

void KafkaSpout::fail(MessageId id) {
  task_->fail(id);
}

void KafkaSpout::saveProgress(SplitProgress& changes) {
  task_->saveProgress(changes);
}

void KafkaSpout::snapshot(const Checkpoint& /*checkpoint*/) {
  task_->snapshot();
}

void KafkaSpout::commit(CheckpointId /*id*/) {
  task_->commit();
}

void KafkaSpout::activate() {
  task_->setActive(true);
}

void KafkaSpout::deactivate() {
  task_->setActive(false);
}

void KafkaSpout::close() {
  task_.reset();
}

}  // namespace bora
