// Kafka topics.
#include <fmt/core.h>

#include <bora/kafka.hpp>

#include "connectors/formats/characters.hpp"
#include "sql/tables/connectors.hpp"
#include "sql/tables/rewritten_spout.hpp"
#include "topology-api/config_keys.hpp"
#include "topology-api/secret_keys.hpp"
#include "topology-api/text.hpp"

namespace bora::sql {
namespace {

enum class TopicFormat : std::uint8_t { Json, Csv, Text, MessagePack };

/// In the order of `KafkaField`.
const Schema kMetadata{{"key", Type::Text},         {"topic", Type::Text},          {"partition", Type::Integer},
                       {"offset", Type::Integer},   {"timestamp", Type::Timestamp}, {"headers", Type::Nested},
                       {"tombstone", Type::Boolean}};

/// Keeps the values at some positions, in their order.
class ValuePicker final : public RowRewriter {
 public:
  explicit ValuePicker(std::vector<std::size_t> positions) : positions_(std::move(positions)) {}

  std::optional<internal::Row> rewrite(std::string_view values) override {
    all_.clear();
    for (Decoder in{values}; !in.atEnd();) all_.push_back(in.readEncoded());
    picked_.clear();
    for (const std::size_t position : positions_) picked_ += all_[position];
    return internal::Row{picked_};
  }

 private:
  std::vector<std::size_t> positions_;
  std::vector<std::string_view> all_;
  std::string picked_;
};

struct KafkaParts {
  TopicFormat format = TopicFormat::Json;
  /// The columns that are in a record's value, and those that are about the record.
  std::vector<std::size_t> inValue;
  std::map<std::size_t, KafkaField> metadata;
  /// With all but its columns.
  std::optional<KafkaSpout> spout;
  std::function<void(SpoutDeclarer&)> configure;
  /// Unset unless the table has just one topic.
  std::optional<KafkaSink> sink;
  std::optional<std::string> optionAgainstWriting;
};

class KafkaTable final : public ConnectorTable {
 public:
  KafkaTable(Description description, Traits traits, KafkaParts parts)
      : ConnectorTable(std::move(description), std::move(traits)), parts_(std::move(parts)) {}

  [[nodiscard]] Source source(const std::vector<std::size_t>& columns, Position /*position*/) const override {
    KafkaSpout spout = *parts_.spout;
    std::vector<std::size_t> emitted = parsedFor(columns);
    const std::vector<Column> parsed = columnsAt(description().schema, emitted);
    if (parts_.format == TopicFormat::Json) spout.json(parsed);
    if (parts_.format == TopicFormat::Csv) spout.csv(parsed);
    if (parts_.format == TopicFormat::MessagePack) spout.messagePack(parsed);
    for (const auto& [column, field] : parts_.metadata) {
      if (!std::ranges::binary_search(columns, column)) continue;
      spout.with(field, description().schema[column].name);
      emitted.push_back(column);
    }
    detail::Factory<Spout> factory = detail::toFactory<Spout>(std::move(spout));
    if (emitted == columns) return {std::move(factory), true, parts_.configure};

    std::vector<std::size_t> positions;
    Fields fields;
    for (const std::size_t column : columns) {
      fields.push_back(description().schema[column].name);
      positions.push_back(static_cast<std::size_t>(std::ranges::find(emitted, column) - emitted.begin()));
    }
    const auto picker = [positions](TaskContext& /*context*/) { return std::make_unique<ValuePicker>(positions); };
    return {rewritten(std::move(factory), std::move(fields), picker), true, parts_.configure};
  }

  [[nodiscard]] Sink sink(Position position) const override {
    if (!parts_.sink) refuseWriting(*this, position, "INSERT needs exactly one topic");
    if (const auto& option = parts_.optionAgainstWriting) {
      refuseWriting(*this, position, fmt::format("its option {} is only for reading", *option));
    }
    KafkaSink sink = *parts_.sink;
    if (parts_.format == TopicFormat::Csv) sink.csv();
    if (parts_.format == TopicFormat::Text) sink.text(description().schema.front().name);
    if (parts_.format == TopicFormat::MessagePack) sink.messagePack();
    return {detail::toFactory<Bolt>(std::move(sink))};
  }

 private:
  /// Those of `columns` that are in the value, or else one; but all of them for MessagePack, which may be an array.
  [[nodiscard]] std::vector<std::size_t> parsedFor(const std::vector<std::size_t>& columns) const {
    if (parts_.format == TopicFormat::MessagePack) return parts_.inValue;
    std::vector<std::size_t> parsed;
    std::ranges::set_intersection(columns, parts_.inValue, std::back_inserter(parsed));
    if (parsed.empty()) parsed.push_back(parts_.inValue.front());
    return parsed;
  }

  KafkaParts parts_;
};

/// Each item is a `KafkaField`, which fills the column of its name, or `column = field`.
void readMetadata(const Option& option, const Schema& schema, KafkaParts& parts) {
  for (const std::string_view item : option.list()) {
    const std::size_t equals = item.find('=');
    const TableDefinition::Option left{{}, std::string{internal::trimmed(item.substr(0, equals))}, option.position()};
    const TableDefinition::Option right{{}, std::string{internal::trimmed(item.substr(equals + 1))}, option.position()};
    const auto field = Option{right, option.name()}.choice<KafkaField>(namesOf(kMetadata));
    const std::size_t column = Option{left, option.name()}.columnOf(schema);
    if (const Field& wanted = kMetadata[static_cast<std::size_t>(field)]; schema[column].type != wanted.type) {
      throw Error{fmt::format("a record's {} is of type {}, and {} is {}", wanted.name, nameOf(wanted.type),
                              internal::quoted(schema[column].name), nameOf(schema[column].type))};
    }
    parts.metadata[column] = field;
  }
  if (parts.metadata.size() == schema.size()) throw Error{"the table needs a column for the records' values too"};
}

void readLayout(const TableDefinition& definition, const Schema& schema, KafkaParts& parts) {
  const Options options{definition};
  options.apply("metadata", [&](const Option& option) { readMetadata(option, schema, parts); });
  Schema value;
  for (std::size_t column = 0; column < schema.size(); ++column) {
    if (parts.metadata.contains(column)) continue;
    parts.inValue.push_back(column);
    value.push_back(schema[column]);
  }
  if (definition.schema.empty()) parts.format = TopicFormat::Text;
  options.apply("format", [&](const Option& option) {
    parts.format = option.choice<TopicFormat>({"json", "csv", "text", "message_pack"});
    if (parts.format == TopicFormat::Text) return checkIsOneText(value, option.position());
    if (definition.schema.empty()) throw Error{"the columns of a topic cannot be inferred; declare them"};
  });
  FileFormat format = spellingOf(options);
  format.header = namesOf(value);
  parts.spout->format(std::move(format));
  parts.optionAgainstWriting = parts.metadata.empty() ? optionAgainstWriting(options) : "metadata";
}

void readTopics(const Options& options, KafkaParts& parts) {
  const std::string brokers = options["brokers"].textForWorker();
  options.refuseBoth("topic", "topics");
  options.refuseBoth("topic", "matching");
  options.refuseBoth("topics", "matching");
  options.apply("matching", [&](const Option& option) { parts.spout = KafkaSpout::matching(brokers, option.text()); });
  options.apply("topics", [&](const Option& option) { parts.spout.emplace(brokers, option.list()); });
  if (parts.spout) return;
  const Option topic = options["topic"];
  placingErrors(topic.position(), [&] {
    parts.spout.emplace(brokers, topic.text());
    parts.sink.emplace(brokers, topic.text());
  });
}

void readConsuming(const Options& options, KafkaSpout& spout) {
  options.apply("group", [&](const Option& option) { spout.group(option.textForWorker()); });
  options.apply("start_at", [&](const Option& option) {
    if (!option.text().empty() && internal::isDigit(option.text().front())) {
      spout.startAt(option.time());
    } else {
      spout.startAt(option.choice<KafkaStart>({"earliest", "latest", "committed", "committed_or_latest"}));
    }
  });
  options.apply("discover_every", [&](const Option& option) { spout.discoverEvery(option.positiveDuration()); });
  options.apply("delay", [&](const Option& option) { spout.delay(option.duration()); });
  if (options.isTrue("finish_at_end")) spout.finishAtEnd();
  if (options.isTrue("skip_lost_records")) spout.skipLostRecords();
  if (options.isTrue("skip_tombstones")) spout.skipTombstones();
  if (options.isTrue("skip_bad_rows")) spout.emitErrors();
}

/// Returns the place of a credential that is given as it is.
std::optional<Position> readProperties(const Options& options, KafkaParts& parts) {
  std::optional<Position> secret;
  for (const Option& option : options.startingWith(internal::kKafkaPrefix)) {
    const std::string name = option.name().substr(internal::kKafkaPrefix.size());
    const std::string& value = option.textForWorker();
    placingErrors(option.position(), [&] {
      parts.spout->set(name, value);
      if (parts.sink) parts.sink->set(name, value);
    });
    if (internal::isSecretKey(option.name()) && !internal::usesEnvironment(value)) secret = option.position();
  }
  return secret;
}

}  // namespace

std::shared_ptr<const ConnectorTable> makeKafkaTable(const TableDefinition& definition) {
  const Options options{definition};
  options.allowOnly("Kafka",
                    withCommonOptions({"brokers", "topic", "topics", "matching", "group", "start_at", "finish_at_end",
                                       "discover_every", "skip_lost_records", "skip_tombstones", "metadata", "key",
                                       "accept_duplicates"}),
                    internal::kKafkaPrefix);
  const Schema schema = definition.schema.empty() ? Schema{{"value", Type::Text}} : definition.schema;
  Table::Description description = describeTable(definition, schema, options.isTrue("finish_at_end"));
  KafkaParts parts;
  readTopics(options, parts);
  readLayout(definition, schema, parts);
  readConsuming(options, *parts.spout);
  if (const std::optional<std::size_t> time = description.eventTime) {
    parts.metadata.contains(*time) ? parts.spout->eventTime() : parts.spout->eventTime(schema[*time].name);
  }
  parts.configure = watermarkSettings(options);

  const bool acceptsDuplicates = options.isTrue("accept_duplicates");
  if (parts.sink && acceptsDuplicates) parts.sink->acceptDuplicates();
  options.refuseWithout("key", "topic");
  options.apply("key", [&](const Option& option) { parts.sink->key(schema[option.columnOf(schema)].name); });
  const ConnectorTable::Traits traits{.cannotCommit = acceptsDuplicates ? "" : kWritesAgain,
                                      .takesUpdates = parts.format != TopicFormat::Text,
                                      .secret = readProperties(options, parts)};
  return std::make_shared<KafkaTable>(std::move(description), traits, std::move(parts));
}

}  // namespace bora::sql
