// Kafka's spout and sink.
#include <fmt/format.h>

#include <bora/kafka.hpp>

#include "connectors/formats/time_reader.hpp"
#include "topology-api/secret_keys.hpp"
#include "yaml-topology/kinds.hpp"

namespace bora::yaml {
namespace {

std::string readBrokers(const Call& call) {
  Names brokers;
  for (const Setting& item : call["brokers"].items()) brokers.push_back(item.textForWorker());
  return fmt::to_string(fmt::join(brokers, ","));
}

/// Whether `other` is given, in place of `usual`.
bool givesInstead(const Call& call, std::string_view usual, std::string_view other) {
  const std::optional<Setting> given = call.find(other);
  if (given && call.find(usual)) {
    throw YamlError{given->node().keyAt, fmt::format("a {} takes either {} or {}", call.name(), usual, other)};
  }
  return given.has_value();
}

template <class Client>
void setProperties(Client& client, const Setting& value) {
  // This shows nothing of what was written, which may be `sasl.password=...` as in a properties file.
  const auto misshapen = [](Position at) { return YamlError{at, "set takes a map of 'name: value'"}; };
  if (value.node().kind == YamlNode::Kind::Text) throw misshapen(value.node().at);
  for (const Setting& property : value.members()) {
    const std::string& name = property.name();
    if (name.find_first_of("=: ") != std::string::npos) throw misshapen(property.node().keyAt);
    placingErrors(value.reading(), property.node().keyAt,
                  [&] { client.set(name, property.textOfKey(std::string{internal::kKafkaPrefix} + name)); });
  }
}

template <auto kDecoding>
void decodeAs(KafkaSpout& spout, const Setting& value) {
  if (value.isFlag()) value.reject("the columns to read, such as [id, price: Number]");
  (spout.*kDecoding)(readColumns(value));
}

void setStart(KafkaSpout& spout, const Setting& value) {
  const std::string text = value.text();
  if (text.empty() || !internal::isDigit(text.front())) {
    spout.startAt(value.choice<KafkaStart>({"Earliest", "Latest", "Committed", "CommittedOrLatest"}));
    return;
  }
  constexpr std::string_view kWanted = "a time such as 2024-03-01T12:00:00Z";
  const std::optional<internal::WrittenDate> date = internal::parseDate(text);
  if (!date || date->order != internal::WrittenDate::Order::Certain) value.reject(kWanted);
  try {
    spout.startAt(internal::TimeReader{{}, FileFormat::DateOrder::Auto, FileFormat::Epoch::Auto}.fromDate(*date));
  } catch (const internal::BadValue&) {
    value.reject(kWanted);
  }
}

void addFields(KafkaSpout& spout, const Setting& value) {
  for (const Setting& item : value.items()) {
    const Call call = item.arguments().taking({"field", "name"});
    const auto field =
        call["field"].choice<KafkaField>({"Key", "Topic", "Partition", "Offset", "Timestamp", "Headers", "Tombstone"});
    spout.with(field, call.read("name", &Setting::text).value_or(""));
  }
}

void setEventTime(KafkaSpout& spout, const Setting& value) {
  if (!value.isFlag()) {
    spout.eventTime(value.text());
  } else if (value.flag()) {
    spout.eventTime();
  }
}

KafkaSpout kafkaSpout(const Call& given) {
  given.allowOneOf({"bytes", "json", "csv", "messagePack"});
  return construct<KafkaSpout>(given, {"brokers", "topics", "matching"},
                               [](const Call& call) {
                                 const std::string brokers = readBrokers(call);
                                 return givesInstead(call, "topics", "matching")
                                            ? KafkaSpout::matching(brokers, call["matching"].text())
                                            : KafkaSpout{brokers, call["topics"].texts()};
                               },
                               {{"group", with<&KafkaSpout::group, &Setting::text>},
                                {"startAt", setStart},
                                {"finishAtEnd", ifTrue<&KafkaSpout::finishAtEnd>},
                                {"discoverEvery", with<&KafkaSpout::discoverEvery, &Setting::positiveDuration>},
                                {"skipLostRecords", ifTrue<&KafkaSpout::skipLostRecords>},
                                {"bytes", ifTrue<&KafkaSpout::bytes>},
                                {"json", decodeAs<&KafkaSpout::json>},
                                {"csv", decodeAs<&KafkaSpout::csv>},
                                {"messagePack", decodeAs<&KafkaSpout::messagePack>},
                                {"format", with<&KafkaSpout::format, readFormat>},
                                {"with", addFields},
                                {"skipTombstones", ifTrue<&KafkaSpout::skipTombstones>},
                                {"emitErrors", ifTrue<&KafkaSpout::emitErrors>},
                                {"eventTime", setEventTime},
                                {"delay", with<&KafkaSpout::delay, &Setting::duration>},
                                {"set", setProperties}});
}

template <auto kEncoding>
void encodeAs(KafkaSink& sink, const Setting& value) {
  if (!value.isFlag() || value.flag()) (sink.*kEncoding)(value.isFlag() ? Fields{} : value.texts());
}

KafkaSink kafkaSink(const Call& given) {
  given.allowOneOf({"text", "json", "csv", "messagePack"});
  return construct<KafkaSink>(given, {"brokers", "topic", "topicFrom"},
                              [](const Call& call) {
                                const std::string brokers = readBrokers(call);
                                return givesInstead(call, "topic", "topicFrom")
                                           ? KafkaSink::topicFrom(brokers, call["topicFrom"].text())
                                           : KafkaSink{brokers, call["topic"].text()};
                              },
                              {{"key", with<&KafkaSink::key, &Setting::text>},
                               {"header",
                                [](KafkaSink& sink, const Setting& value) {
                                  for (const Setting& header : value.members())
                                    sink.header(header.key(), header.text());
                                }},
                               {"headers", with<&KafkaSink::headers, &Setting::text>},
                               {"keepEventTime", ifTrue<&KafkaSink::keepEventTime>},
                               {"text", with<&KafkaSink::text, &Setting::text>},
                               {"json", encodeAs<&KafkaSink::json>},
                               {"csv", encodeAs<&KafkaSink::csv>},
                               {"messagePack", encodeAs<&KafkaSink::messagePack>},
                               {"acceptDuplicates", ifTrue<&KafkaSink::acceptDuplicates>},
                               {"set", setProperties}});
}

}  // namespace

std::vector<Kind> kafkaKinds() {
  return {kind<kafkaSpout>("KafkaSpout"), kind<kafkaSink>("KafkaSink")};
}

}  // namespace bora::yaml
