#include <bora/kafka.hpp>

#include "connectors/kafka/producer.hpp"
#include "connectors/row_formats.hpp"
#include "topology-api/config_keys.hpp"

namespace bora {
namespace {

using internal::kafka::Headers;

enum class Layout : std::uint8_t { Text, Json, Csv, MessagePack };

/// Has no `data()` for null. It may be a view of `scratch`.
std::string_view bytesOf(Encoded value, std::string& scratch) {
  Decoder in{value.bytes};
  switch (in.nextType()) {
    case ValueType::Null:
      return {};
    case ValueType::String:
      return in.readString();
    case ValueType::Bytes: {
      const std::span<const std::byte> bytes = in.readBytes();
      return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
    }
    default:
      scratch.clear();
      value.appendJson(scratch);
      return scratch;
  }
}

}  // namespace

struct KafkaSink::Settings {
  void setLayout(Layout kind, Fields chosen) {
    layout = kind;
    fields = std::move(chosen);
  }

  internal::kafka::Properties properties;
  /// A field's name if `topicIsField`.
  std::string topic;
  bool topicIsField = false;
  std::optional<std::string> keyField;
  std::vector<std::pair<std::string, std::string>> headerFields;  // a header's name, and its field
  Fields headerMaps;
  bool keepsEventTime = false;
  Layout layout = Layout::Json;
  /// Of the value. Empty for all.
  Fields fields;
  bool acceptsDuplicates = false;
};

class KafkaSink::Task {
 public:
  Task(Settings settings, TaskContext& context) : settings_(std::move(settings)), context_(context) {
    schema_.fields = settings_.fields;
    envelope_.schema = &schema_;
    producer_.emplace(settings_.properties, context_);
  }

  void write(const Tuple& in) {
    internal::kafka::OutgoingRecord record;
    record.topic = settings_.topicIsField ? in.get<std::string_view>(settings_.topic) : settings_.topic;
    if (settings_.keyField) record.key = bytesOf(in.get<Encoded>(*settings_.keyField), key_);
    record.value = valueOf(in);
    if (!settings_.headerFields.empty() || !settings_.headerMaps.empty()) record.headers = headersOf(in);
    if (settings_.keepsEventTime) record.timestamp = timestampOf(in);
    if (!producer_ || producer_->isBroken()) producer_.emplace(settings_.properties, context_);
    producer_->send(std::move(record), in);
  }

  void flush() {
    if (producer_) producer_->flush();
  }

 private:
  static std::int64_t timestampOf(const Tuple& in) {
    const auto millis = std::chrono::floor<std::chrono::milliseconds>(in.eventTime().time_since_epoch());
    if (millis.count() <= 0) throw ValueError{"keepEventTime() needs tuples with an event time after 1970 began"};
    return millis.count();
  }

  std::string_view valueOf(const Tuple& in) {
    if (settings_.layout == Layout::Text) return bytesOf(in.get<Encoded>(settings_.fields.front()), value_);
    const Tuple& row = settings_.fields.empty() ? in : chosenOf(in);
    if (settings_.layout == Layout::MessagePack) {
      Encoder& out = packed_.emplace();
      out.beginMap(row.size());
      for (std::size_t position = 0; position < row.size(); ++position) {
        out.writeString(row.fields()[position]);
        out.writeEncoded(row.get<Encoded>(position).bytes);
      }
      return out.bytes();
    }
    value_.clear();
    settings_.layout == Layout::Json ? json_.append(value_, row) : csv_.append(value_, row);
    value_.pop_back();  // the line end
    return value_;
  }

  const Tuple& chosenOf(const Tuple& in) {
    chosenValues_.clear();
    for (const std::string& field : settings_.fields) chosenValues_ += in.get<Encoded>(field).bytes;
    detail::TupleAccess::view(chosen_, envelope_, chosenValues_, 0);
    return chosen_;
  }

  Headers headersOf(const Tuple& in) {
    Headers headers{rd_kafka_headers_new(settings_.headerFields.size())};
    const auto add = [&](std::string_view name, Encoded value) {
      const std::string_view bytes = bytesOf(value, header_);
      // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the sizes are given
      rd_kafka_header_add(headers.get(), name.data(), std::ssize(name), bytes.data(), std::ssize(bytes));
    };
    for (const std::string& field : settings_.headerMaps) {
      Decoder map{in.get<Encoded>(field).bytes, &field};
      for (std::size_t left = map.readNull() ? 0 : map.readMapSize(); left > 0; --left) {
        const std::string_view name = map.readString();
        add(name, {map.readEncoded()});
      }
    }
    for (const auto& [name, field] : settings_.headerFields) add(name, in.get<Encoded>(field));
    return headers;
  }

  const Settings settings_;
  TaskContext& context_;
  internal::JsonLines json_;
  internal::CsvLines csv_;
  std::optional<Encoder> packed_;
  std::string key_;
  std::string value_;
  std::string header_;

  /// A view of the fields that make the value.
  Tuple chosen_;
  std::string chosenValues_;
  StreamSchema schema_;
  detail::Envelope envelope_;

  std::optional<internal::kafka::Producer> producer_;
};

KafkaSink::KafkaSink(std::string brokers) : settings_(std::make_shared<Settings>()) {
  set("bootstrap.servers", std::move(brokers));
}

KafkaSink::KafkaSink(std::string brokers, std::string topic) : KafkaSink(std::move(brokers)) {
  if (!internal::kafka::isTopicName(topic)) throw TopologyError{internal::kafka::badTopicName(topic)};
  change().topic = std::move(topic);
}

KafkaSink KafkaSink::topicFrom(std::string brokers, std::string field) {
  KafkaSink sink{std::move(brokers)};
  Settings& settings = sink.change();
  settings.topic = std::move(field);
  settings.topicIsField = true;
  return sink;
}

// Copies of a sink share their settings until one of them is changed.
KafkaSink::Settings& KafkaSink::change() {
  const auto changed = std::make_shared<Settings>(*settings_);
  settings_ = changed;
  return *changed;
}

KafkaSink& KafkaSink::key(std::string field) {
  change().keyField = std::move(field);
  return *this;
}

KafkaSink& KafkaSink::header(std::string name, std::string field) {
  change().headerFields.emplace_back(std::move(name), std::move(field));
  return *this;
}

KafkaSink& KafkaSink::headers(std::string field) {
  change().headerMaps.push_back(std::move(field));
  return *this;
}

KafkaSink& KafkaSink::keepEventTime() {
  change().keepsEventTime = true;
  return *this;
}

KafkaSink& KafkaSink::text(std::string field) {
  change().setLayout(Layout::Text, {std::move(field)});
  return *this;
}

KafkaSink& KafkaSink::json(Fields fields) {
  change().setLayout(Layout::Json, std::move(fields));
  return *this;
}

KafkaSink& KafkaSink::csv(Fields fields) {
  change().setLayout(Layout::Csv, std::move(fields));
  return *this;
}

KafkaSink& KafkaSink::messagePack(Fields fields) {
  change().setLayout(Layout::MessagePack, std::move(fields));
  return *this;
}

KafkaSink& KafkaSink::acceptDuplicates() {
  change().acceptsDuplicates = true;
  return *this;
}

KafkaSink& KafkaSink::set(std::string name, std::string value) {
  internal::kafka::addProperty(change().properties, std::move(name), std::move(value));
  return *this;
}

void KafkaSink::declareOutputFields(OutputDeclarer& out) {
  const Settings& settings = *settings_;
  // Rows have no header that could tell them apart.
  if (settings.layout == Layout::Csv && settings.fields.empty()) std::ignore = out.inputFields();
  Fields used = settings.fields;
  used.insert(used.end(), settings.headerMaps.begin(), settings.headerMaps.end());
  for (const auto& [name, field] : settings.headerFields) used.push_back(field);
  if (settings.topicIsField) used.push_back(settings.topic);
  if (settings.keyField) used.push_back(*settings.keyField);
  for (const Subscription& input : out.inputs()) {
    for (const std::string& field : used) std::ignore = input.stream.positionOf(field);
  }
}

void KafkaSink::prepare(TaskContext& context) {
  if (internal::guaranteeOf(context.config()) == internal::Guarantee::ExactlyOnce && !settings_->acceptsDuplicates) {
    throw TopologyError{
        "a KafkaSink cannot give exactly-once, since it writes records again after a rollback; "
        "acceptDuplicates() lets it in all the same"};
  }
  task_ = std::make_shared<Task>(*settings_, context);
}

void KafkaSink::execute(const Tuple& in, Collector& /*out*/) {
  task_->write(in);
}

// The engine waits for the tuples that are still held after either.
void KafkaSink::flush(Collector& /*out*/) {
  task_->flush();
}

void KafkaSink::finish(Collector& /*out*/) {
  task_->flush();
}

void KafkaSink::cleanup() {
  task_.reset();
}

}  // namespace bora
