#include "connectors/kafka/client.hpp"

#include <syslog.h>

#include <cstdlib>

#include <fmt/core.h>

#include <bora/error.hpp>

#include "topology-api/config_keys.hpp"
#include "topology-api/secret_keys.hpp"
#include "topology-api/text.hpp"

namespace bora::internal::kafka {
namespace {

using Conf = std::unique_ptr<rd_kafka_conf_t, Destroyer<rd_kafka_conf_destroy>>;
using ErrorText = std::array<char, 512>;

constexpr std::chrono::seconds kQuietTime{10};
/// A shorter one would match all over.
constexpr std::size_t kShortestHiddenSecret = 4;

struct Reserved {
  std::string_view name;
  std::string_view reason;
};

constexpr std::string_view kCommitsItself = "the spout commits what has been processed by itself";
constexpr std::string_view kNeedsEvents = "Bora depends on the events that it controls";
constexpr std::array kReserved{
    Reserved{"auto.offset.reset", "use startAt() and skipLostRecords()"},
    Reserved{"auto.commit.enable", kCommitsItself},
    Reserved{"enable.auto.commit", kCommitsItself},
    Reserved{"enable.auto.offset.store", kCommitsItself},
    Reserved{"delivery.report.only.error", kNeedsEvents},
    Reserved{"enable.partition.eof", kNeedsEvents},
    Reserved{"enabled_events", kNeedsEvents},
    Reserved{"log.queue", kNeedsEvents},
    Reserved{"transactional.id", "the sink makes no transactions"},
};

void refuseReserved(std::string_view name, std::string_view value) {
  constexpr std::string_view kOptionalPrefix = "topic.";
  if (name.starts_with(kOptionalPrefix)) name.remove_prefix(kOptionalPrefix.size());
  if (const auto* found = std::ranges::find(kReserved, name, &Reserved::name); found != kReserved.end()) {
    throw TopologyError{fmt::format("the Kafka property {} cannot be set: {}", quoted(name), found->reason)};
  }
  if ((name == "acks" || name == "request.required.acks") && value == "0") {
    throw TopologyError{fmt::format("the Kafka property {} cannot be 0: no record would be confirmed", quoted(name))};
  }
}

// librdkafka lists its properties only as a Markdown table.
std::vector<std::string> propertyNames() {
  char* buffer = nullptr;
  std::size_t size = 0;
  FILE* const stream = open_memstream(&buffer, &size);
  if (stream == nullptr) return {};
  rd_kafka_conf_properties_show(stream);
  std::fclose(stream);
  const std::unique_ptr<char, Destroyer<std::free>> owner{buffer};
  const std::string_view table{buffer, size};
  std::vector<std::string> names;
  for (std::size_t at = 0; (at = table.find('\n', at)) != std::string_view::npos;) {
    ++at;
    const std::string_view name = table.substr(at, table.find_first_of(" \n", at) - at);
    if (name.find('.') != std::string_view::npos) names.emplace_back(name);
  }
  return names;
}

/// Returns what is wrong with the value, if anything. Throws `TopologyError` for an unknown name.
std::optional<std::string> apply(const Conf& conf, const std::string& name, const std::string& value) {
  ErrorText cause{};
  switch (rd_kafka_conf_set(conf.get(), name.c_str(), value.c_str(), cause.data(), cause.size())) {
    case RD_KAFKA_CONF_OK:
      return std::nullopt;
    case RD_KAFKA_CONF_UNKNOWN:
      throw TopologyError{
          fmt::format("librdkafka has no property {}{}", internal::quoted(name), suggestion(name, propertyNames()))};
    default:
      return fmt::format("the Kafka property {} is refused: {}", internal::quoted(name), printable(cause.data()));
  }
}

Properties chosenBy(const Properties& given, const Config& config) {
  Properties chosen;
  for (const auto& [name, value] : given) {
    const std::string key = std::string{kKafkaPrefix} + name;
    if (config.contains(key)) continue;
    chosen.emplace_back(name, withEnvironment(Config{}.set(key, value)).get<std::string>(key));
  }
  for (const auto& [key, value] : config.entries()) {
    if (key.starts_with(kKafkaPrefix)) chosen.emplace_back(key.substr(kKafkaPrefix.size()), value);
  }
  return chosen;
}

}  // namespace

void addProperty(Properties& properties, std::string name, std::string value) {
  refuseReserved(name, value);
  const std::optional<std::string> problem = apply(Conf{rd_kafka_conf_new()}, name, value);
  if (problem && !usesEnvironment(value)) throw TopologyError{*problem};
  properties.emplace_back(std::move(name), std::move(value));
}

bool isTopicName(std::string_view name) {
  constexpr std::string_view kAllowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
  return !name.empty() && name.size() <= 249 && name != "." && name != ".." &&
         name.find_first_not_of(kAllowed) == std::string_view::npos;
}

std::string badTopicName(std::string_view name) {
  return fmt::format("{} cannot name a Kafka topic, which takes 1 to 249 letters, digits, '.', '_' and '-'",
                     quoted(name));
}

Client::Client(rd_kafka_type_t type, const Properties& defaults, const Properties& given, TaskContext& context)
    : context_(context) {
  Properties all{{"client.id", fmt::format("bora-{}", context.taskId())}, {"socket.keepalive.enable", "true"}};
  all.insert(all.end(), defaults.begin(), defaults.end());
  for (auto& [name, value] : chosenBy(given, context.config())) {
    refuseReserved(name, value);
    if (isSecretKey(std::string{kKafkaPrefix} + name) && value.size() >= kShortestHiddenSecret) {
      secrets_.push_back(value);
    }
    all.emplace_back(std::move(name), std::move(value));
  }
  Conf conf{rd_kafka_conf_new()};
  for (const auto& [name, value] : all) {
    if (const std::optional<std::string> problem = apply(conf, name, value)) {
      throw TopologyError{withoutSecrets(*problem)};
    }
  }
  rd_kafka_conf_set_opaque(conf.get(), this);
  rd_kafka_conf_set_log_cb(conf.get(), log);
  rd_kafka_conf_set_events(conf.get(), RD_KAFKA_EVENT_ERROR | (type == RD_KAFKA_PRODUCER ? RD_KAFKA_EVENT_DR : 0));

  ErrorText cause{};
  handle_.reset(rd_kafka_new(type, conf.get(), cause.data(), cause.size()));
  if (!handle_) throw TopologyError{"the Kafka properties are refused: " + withoutSecrets(cause.data())};
  std::ignore = conf.release();  // the handle has taken it
  events_.reset(rd_kafka_queue_get_main(get()));
  if (property("bootstrap.servers").empty()) {
    throw TopologyError{"it has no Kafka brokers; name them in the code, or in kafka.bootstrap.servers"};
  }
}

rd_kafka_topic_t* Client::topic(std::string_view name) {
  if (const auto known = topics_.find(name); known != topics_.end()) return known->second.get();
  if (!isTopicName(name)) throw ValueError{badTopicName(name)};
  if (topics_.size() == kMaxTopics) {
    throw ValueError{fmt::format("{} is one more than the {} topics that a task can use", quoted(name), kMaxTopics)};
  }
  std::string text{name};
  Topic made{rd_kafka_topic_new(get(), text.c_str(), nullptr)};
  if (!made) {
    throw TopologyError{fmt::format("cannot use topic {}: {}", quoted(name), rd_kafka_err2str(rd_kafka_last_error()))};
  }
  return topics_.emplace(std::move(text), std::move(made)).first->second.get();
}

std::string Client::property(const char* name) const {
  std::size_t size = 0;
  if (rd_kafka_conf_get(rd_kafka_conf(get()), name, nullptr, &size) != RD_KAFKA_CONF_OK || size == 0) return {};
  std::string value(size, '\0');
  rd_kafka_conf_get(rd_kafka_conf(get()), name, value.data(), &size);
  value.pop_back();
  return value;
}

Event Client::poll(Milliseconds limit) {
  for (;; limit = {}) {
    Event event{rd_kafka_queue_poll(events_.get(), static_cast<int>(limit.count()))};
    if (!event || rd_kafka_event_type(event.get()) == RD_KAFKA_EVENT_DR) return event;
    if (rd_kafka_event_type(event.get()) != RD_KAFKA_EVENT_ERROR) continue;
    report(rd_kafka_event_error(event.get()), fmt::format("Kafka: {}", rd_kafka_event_error_string(event.get())));
  }
}

void Client::report(rd_kafka_resp_err_t kind, std::string_view text) {
  const std::string shown = withoutSecrets(text);
  {
    const std::scoped_lock lock{mutex_};
    // These follow from another error, which says more.
    const bool isVague = kind == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN || kind == RD_KAFKA_RESP_ERR__TIMED_OUT;
    if (!isVague || lastError_.empty()) lastError_ = shown;
    const auto [last, isFirst] = reportedAt_.try_emplace(kind);
    if (!isFirst && Clock::now() < last->second + kQuietTime) return;
    last->second = Clock::now();
  }
  context_.reportError(shown);
}

void Client::giveUp(std::string_view what) {
  std::unique_lock lock{mutex_};
  const std::string cause = lastError_.empty() ? "" : fmt::format(" ({})", lastError_);
  lock.unlock();
  context_.escalate(fmt::format("Kafka at {} has not {} within {} ms{}",
                                internal::quoted(property("bootstrap.servers")), what, patience().count(), cause));
}

void Client::log(const rd_kafka_t* handle, int level, const char* facility, const char* text) {
  const auto& client = *static_cast<const Client*>(rd_kafka_opaque(handle));
  const Logger& logger = client.context_.log();
  const std::string line = fmt::format("librdkafka {}: {}", facility, client.withoutSecrets(text));
  // A failure comes as an error too, and a warning about the config means a key that is for the other kind of client.
  if (const std::string_view kind{facility}; kind == "FAIL" || kind == "CONFWARN") return logger.debug(line);
  level <= LOG_WARNING ? logger.warn(line) : logger.info(line);
}

std::string Client::withoutSecrets(std::string_view text) const {
  constexpr std::string_view kMask = "[hidden]";
  std::string result{text};
  for (const std::string& secret : secrets_) {
    for (std::size_t at = 0; (at = result.find(secret, at)) != std::string::npos; at += kMask.size()) {
      result.replace(at, secret.size(), kMask);
    }
  }
  return printable(result);
}

}  // namespace bora::internal::kafka
