#include "connectors/kafka/record_encoder.hpp"

#include <fmt/core.h>

namespace bora::internal::kafka {
namespace {

std::optional<Time> timeOf(const Record& record) {
  constexpr std::int64_t kLatest = std::chrono::floor<Milliseconds>(Time::duration::max()).count();
  if (record.timestamp < 0 || record.timestamp > kLatest) return std::nullopt;
  return Time{Milliseconds{record.timestamp}};
}

std::string_view bytesAt(const void* data, std::size_t size) {
  return {static_cast<const char*>(data), size};
}

std::optional<std::string_view> unlessNull(std::string_view bytes) {
  return bytes.data() == nullptr ? std::nullopt : std::optional{bytes};
}

}  // namespace

RecordEncoder::RecordEncoder(const SpoutSettings& settings, std::size_t maxTupleBytes)
    : settings_(settings), maxTupleBytes_(maxTupleBytes) {
  if (settings.hasColumns()) parser_ = makeValueParser(settings.format, settings.records);
  for (const auto& [field, name] : settings.extras) emitsHeaders_ = emitsHeaders_ || field == KafkaField::Headers;
}

Record RecordEncoder::view(const rd_kafka_message_t& message) {
  return {.offset = message.offset,
          .timestamp = rd_kafka_message_timestamp(&message, nullptr),
          .key = bytesAt(message.key, message.key_len),
          .value = bytesAt(message.payload, message.len),
          .headers = emitsHeaders_ ? encodeHeaders(message) : std::string_view{}};
}

std::string_view RecordEncoder::encodeHeaders(const rd_kafka_message_t& message) {
  std::map<std::string_view, std::optional<std::string_view>> byName;
  if (rd_kafka_headers_t* headers = nullptr;
      rd_kafka_message_headers(&message, &headers) == RD_KAFKA_RESP_ERR_NO_ERROR) {
    const char* name = nullptr;
    const void* value = nullptr;
    std::size_t size = 0;
    for (std::size_t i = 0; rd_kafka_header_get_all(headers, i, &name, &value, &size) == RD_KAFKA_RESP_ERR_NO_ERROR;
         ++i) {
      byName[name] = unlessNull(bytesAt(value, size));
    }
  }
  Codec<decltype(byName)>::encode(headers_.emplace(), byName);
  return headers_->bytes();
}

const Row& RecordEncoder::encode(const Partition& partition, const Record& record) {
  Encoder& out = values_.emplace();
  row_.time.reset();
  if (!parser_) {
    writeRaw(record.value, out);
  } else if (record.isTombstone()) {
    for (std::size_t i = 0; i < settings_.records.columns.size(); ++i) out.writeNull();
  } else {
    row_ = parser_->parse(record.value);
    out.writeEncoded(row_.values);
  }
  for (const auto& [field, name] : settings_.extras) writeExtra(field, partition, record, out);
  row_.values = out.bytes();
  if (row_.values.size() > maxTupleBytes_) [[unlikely]] {
    throw ValueError{fmt::format("its tuple has {} bytes, over the size limit of {} (topology.max.tuple.bytes)",
                                 row_.values.size(), maxTupleBytes_)};
  }
  if (settings_.isTimed && !row_.time) {
    row_.time = timeOf(record);
    if (!row_.time) throw ValueError{fmt::format("its timestamp {} is no event time", record.timestamp)};
  }
  return row_;
}

void RecordEncoder::writeRaw(std::string_view bytes, Encoder& out) const {
  if (bytes.data() == nullptr) return out.writeNull();
  settings_.format == ValueFormat::Binary ? out.writeBytes(std::as_bytes(std::span{bytes})) : out.writeString(bytes);
}

void RecordEncoder::writeExtra(KafkaField field, const Partition& partition, const Record& record, Encoder& out) const {
  switch (field) {
    case KafkaField::Key:
      return writeRaw(record.key, out);
    case KafkaField::Topic:
      return out.writeString(partition.topic);
    case KafkaField::Partition:
      return out.writeInt(partition.id);
    case KafkaField::Offset:
      return out.writeInt(record.offset);
    case KafkaField::Timestamp:
      return Codec<std::optional<Time>>::encode(out, timeOf(record));
    case KafkaField::Headers:
      return out.writeEncoded(record.headers);
    case KafkaField::Tombstone:
      return out.writeBool(record.isTombstone());
  }
}

std::pair<Value, Value> RecordEncoder::excerpts(const Record& record, std::size_t otherBytes) const {
  constexpr std::size_t kMostFramingBytes = 40;  // two numbers, and the headers of four strings
  const std::size_t room = maxTupleBytes_ - std::min(maxTupleBytes_, otherBytes + kMostFramingBytes);
  const std::string_view key = record.key.substr(0, room);
  return {unlessNull(key), unlessNull(record.value.substr(0, room - key.size()))};
}

}  // namespace bora::internal::kafka
