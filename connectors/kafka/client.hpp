// One task's instance of librdkafka: its settings, its log and its errors.
#pragma once

#include <librdkafka/rdkafka.h>

#include <mutex>

#include <bora/task_context.hpp>

namespace bora::internal::kafka {

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::milliseconds;

template <auto Destroy>
struct Destroyer {
  void operator()(auto* object) const { Destroy(object); }
};
using Event = std::unique_ptr<rd_kafka_event_t, Destroyer<rd_kafka_event_destroy>>;
using Message = std::unique_ptr<rd_kafka_message_t, Destroyer<rd_kafka_message_destroy>>;
using Queue = std::unique_ptr<rd_kafka_queue_t, Destroyer<rd_kafka_queue_destroy>>;

/// In order, since librdkafka has several names for some, and the last one counts.
using Properties = std::vector<std::pair<std::string, std::string>>;

/// Throws `TopologyError` if librdkafka does not take the property, or if it would break Bora's guarantees.
void addProperty(Properties& properties, std::string name, std::string value);

bool isTopicName(std::string_view name);
/// What to say of a name that is none.
std::string badTopicName(std::string_view name);

/// Thread-safe, but for `topic`. Queues and messages must go before it does.
class Client {
 public:
  static constexpr std::size_t kMaxTopics = 10'000;

  /// `given` beats `defaults`, and the config's "kafka." keys beat both. Throws `TopologyError`.
  Client(rd_kafka_type_t type, const Properties& defaults, const Properties& given, TaskContext& context);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  [[nodiscard]] rd_kafka_t* get() const { return handle_.get(); }
  /// It lasts as long as the client. For one thread only.
  rd_kafka_topic_t* topic(std::string_view name);

  /// Empty if it is not set.
  [[nodiscard]] std::string property(const char* name) const;
  [[nodiscard]] std::size_t number(const char* name) const { return std::stoull(property(name)); }
  /// How long a cluster that has never answered is waited for.
  [[nodiscard]] Milliseconds patience() const { return Milliseconds{number("socket.connection.setup.timeout.ms")}; }

  /// The next delivery report, if one comes in time. Errors are reported on the way.
  Event poll(Milliseconds limit);
  /// Makes `poll` return.
  void interrupt() { rd_kafka_queue_yield(events_.get()); }

  /// Errors of one kind come in floods, so each kind is shown only now and then.
  void report(rd_kafka_resp_err_t kind, std::string_view text);
  /// Says that the cluster has not done `what` within `patience`, with the last cause that is known.
  void giveUp(std::string_view what);

 private:
  struct Closer {
    // Closing would wait for a group that the consumer never joined.
    void operator()(rd_kafka_t* handle) const { rd_kafka_destroy_flags(handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE); }
  };
  using Topic = std::unique_ptr<rd_kafka_topic_t, Destroyer<rd_kafka_topic_destroy>>;

  static void log(const rd_kafka_t* handle, int level, const char* facility, const char* text);
  [[nodiscard]] std::string withoutSecrets(std::string_view text) const;

  TaskContext& context_;
  std::vector<std::string> secrets_;

  std::mutex mutex_;
  std::map<rd_kafka_resp_err_t, Clock::time_point> reportedAt_;
  std::string lastError_;

  std::unique_ptr<rd_kafka_t, Closer> handle_;
  Queue events_;
  std::map<std::string, Topic, std::less<>> topics_;
};

}  // namespace bora::internal::kafka
