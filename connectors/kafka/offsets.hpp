// Questions to the brokers about offsets. They wait for the answer.
#pragma once

#include <bora/error.hpp>

#include "connectors/kafka/partition.hpp"
#include "connectors/kafka/spout_settings.hpp"

namespace bora::internal::kafka {

using Partitions = std::span<Partition* const>;
using PartitionList =
    std::unique_ptr<rd_kafka_topic_partition_list_t, Destroyer<rd_kafka_topic_partition_list_destroy>>;

/// A request that is worth another try.
class RequestError : public Error {
 public:
  RequestError(std::string_view action, rd_kafka_resp_err_t kind);

  rd_kafka_resp_err_t code;
};

/// Throws `RequestError` for `error`, or else for the first of `list`.
void check(std::string_view action, rd_kafka_resp_err_t error, const rd_kafka_topic_partition_list_t* list = nullptr);

PartitionList listOf(Partitions partitions, std::int64_t offset);

/// `when` is a timestamp, `RD_KAFKA_OFFSET_BEGINNING` or `RD_KAFKA_OFFSET_END`. Throws `RequestError`.
std::vector<std::int64_t> offsetsAt(Client& client, Partitions partitions, std::int64_t when, Milliseconds limit);

/// Where each ends, or a negative number if it has no leader. Throws `RequestError`.
std::vector<std::int64_t> knownEnds(Client& client, Partitions partitions, Milliseconds limit);

// These set `start`, and throw `RequestError`.

void startAtBeginning(Client& client, Partitions partitions, Milliseconds limit);
void startAsTold(Client& client, Partitions partitions, const SpoutSettings& settings, Milliseconds limit);

}  // namespace bora::internal::kafka
