// Kafka's spout and sink.
#include <fmt/core.h>

#include <bora/kafka.hpp>

#include "connectors/formats/time_reader.hpp"
#include "yaml-topology/kinds.hpp"

namespace bora::yaml {
namespace {

/// For a method whose argument may be left out, which `true` does.
bool isSwitch(const Setting& value) {
  return value.node().text == "true" || value.node().text == "false";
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
  for (const Setting& property : value.members()) {
    placingErrors(value.reading(), property.node().keyAt,
                  [&] { client.set(property.name(), property.textForWorker()); });
  }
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
  if (!isSwitch(value)) {
    spout.eventTime(value.text());
  } else if (value.flag()) {
    spout.eventTime();
  }
}

KafkaSpout kafkaSpout(const Call& given) {
  return construct<KafkaSpout>(given, {"brokers", "topics", "matching"},
                               [](const Call& call) {
                                 const std::string brokers = call["brokers"].textForWorker();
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
                                {"json", with<&KafkaSpout::json, readColumns>},
                                {"csv", with<&KafkaSpout::csv, readColumns>},
                                {"messagePack", with<&KafkaSpout::messagePack, readColumns>},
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
  if (!isSwitch(value) || value.flag()) (sink.*kEncoding)(isSwitch(value) ? Fields{} : value.texts());
}

KafkaSink kafkaSink(const Call& given) {
  return construct<KafkaSink>(given, {"brokers", "topic", "topicFrom"},
                              [](const Call& call) {
                                const std::string brokers = call["brokers"].textForWorker();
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
