// Sends one sink task's records, and settles each tuple when the broker has answered.
#pragma once

#include <condition_variable>
#include <list>
#include <thread>

#include "connectors/kafka/client.hpp"

namespace bora::internal::kafka {

using Headers = std::unique_ptr<rd_kafka_headers_t, Destroyer<rd_kafka_headers_destroy>>;

/// A view. A key or a value that is null has no `data()`.
struct OutgoingRecord {
  std::string_view topic{};
  std::string_view key{};
  std::string_view value{};
  Headers headers{};
  /// In milliseconds. Zero is now.
  std::int64_t timestamp = 0;
};

/// For the task's thread. Delivery reports are read on one of its own.
class Producer {
 public:
  Producer(const Properties& properties, TaskContext& context);
  Producer(const Producer&) = delete;
  Producer& operator=(const Producer&) = delete;
  /// Fails the tuples that it still holds.
  ~Producer();

  /// Throws `Error` if the record is refused, and then has not taken the tuple.
  void send(OutgoingRecord record, const Tuple& tuple);
  /// Sends what lingers, and waits a little for the answers.
  void flush();
  /// An idempotent producer gives up for good once it cannot tell what a broker has.
  [[nodiscard]] bool isBroken() const {
    return rd_kafka_fatal_error(client_.get(), nullptr, 0) != RD_KAFKA_RESP_ERR_NO_ERROR;
  }

 private:
  struct Held {
    Tuple tuple;
    std::size_t bytes;
    std::uint64_t round;
    std::list<Held>::iterator place{};
  };

  Held& hold(const Tuple& tuple, std::size_t bytes);
  /// Needs the lock.
  void release(const Held& held);
  void run(const std::stop_token& stop);
  void settle(const Event& report);
  void keepAlive();

  TaskContext& context_;
  AsyncCollector out_;
  Client client_;
  /// Half of what librdkafka will hold. Above either, each further record waits for room, which all but stops the
  /// topology and yet returns to the engine.
  std::size_t usualRecords_;
  std::size_t usualBytes_;
  Milliseconds keepAlivePeriod_;

  /// Set from the first record that is waited for until one is delivered.
  std::optional<Clock::time_point> giveUpAt_;
  bool hasDelivered_ = false;

  std::mutex mutex_;
  std::condition_variable hasRoom_;
  std::list<Held> held_;  // the oldest first
  std::size_t heldBytes_ = 0;
  std::uint64_t round_ = 0;  // of `keepAlive`

  std::jthread thread_;
};

}  // namespace bora::internal::kafka
