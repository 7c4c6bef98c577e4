// The records that librdkafka has fetched for one spout task. Nothing here waits for a broker.
#pragma once

#include <fmt/core.h>

#include "connectors/kafka/scout.hpp"

namespace bora::internal::kafka {

/// Uses librdkafka's consumer of single partitions, which needs no group and takes no part in one.
class Fetcher {
 public:
  Fetcher(Client& client, Scout& scout)
      : scout_(scout),
        queue_(rd_kafka_queue_new(client.get())),
        nudgeRecords_(client.number("queued.min.messages") / kNudgesPerQueue),
        nudgeBytes_(client.number("queued.max.messages.kbytes") * 1024 / kNudgesPerQueue) {}
  Fetcher(const Fetcher&) = delete;
  Fetcher& operator=(const Fetcher&) = delete;
  ~Fetcher() {
    while (!running_.empty()) stop(**running_.begin());
    dropFetched();
  }

  void start(const Partition& partition, std::int64_t offset) {
    if (rd_kafka_consume_start_queue(partition.handle, partition.id, offset, queue_.get()) != 0) {
      throw Error{fmt::format("cannot read {}: {}", partition.title(), rd_kafka_err2str(rd_kafka_last_error()))};
    }
    running_.insert(&partition);
  }

  /// A few more of its records may still come from `next`.
  void stop(const Partition& partition) {
    if (running_.erase(&partition) > 0) rd_kafka_consume_stop(partition.handle, partition.id);
  }

  /// For when all partitions have been stopped.
  void dropFetched() {
    while (next()) {
    }
  }

  /// A record, the end of a partition, or an error. Null if there is none just now.
  Message next() {
    if (taken_ == size_ && !refill()) return nullptr;
    if (taken_ + kLookAhead < size_) prefetch(*batch_[taken_ + kLookAhead]);
    Message message{batch_[taken_++]};
    bytes_ += message->len;
    return message;
  }

 private:
  static constexpr std::size_t kNudgesPerQueue = 4;
  static constexpr std::size_t kLookAhead = 4;

  // Another core has written the value, megabytes ago.
  static void prefetch(const rd_kafka_message_t& message) {
    if (message.len == 0) return;
    const auto* const value = static_cast<const char*>(message.payload);
    __builtin_prefetch(value);
    __builtin_prefetch(value + (message.len / 2));
    __builtin_prefetch(value + message.len - 1);
  }

  bool refill() {
    records_ += size_;
    if (records_ > nudgeRecords_ || bytes_ > nudgeBytes_) {
      records_ = bytes_ = 0;
      scout_.nudge();
    }
    const ssize_t count = rd_kafka_consume_batch_queue(queue_.get(), 0, batch_.data(), batch_.size());
    taken_ = 0;
    size_ = static_cast<std::size_t>(std::max<ssize_t>(count, 0));
    return size_ > 0;
  }

  Scout& scout_;
  Queue queue_;
  std::set<const Partition*> running_;
  /// It owns those from `taken_` up to `size_`.
  std::array<rd_kafka_message_t*, 64> batch_{};
  std::size_t taken_ = 0;
  std::size_t size_ = 0;
  /// Taken since the last nudge.
  std::size_t records_ = 0;
  std::size_t bytes_ = 0;
  std::size_t nudgeRecords_;
  std::size_t nudgeBytes_;
};

}  // namespace bora::internal::kafka
