#define XXH_INLINE_ALL
#include "connectors/kafka/scout.hpp"

#include <charconv>
#include <regex>

#include <fmt/core.h>
#include <xxhash.h>

#include "metrics/readings.hpp"
#include "topology-api/text.hpp"

namespace bora::internal::kafka {
namespace {

using namespace std::chrono_literals;
using Metadata = std::unique_ptr<const rd_kafka_metadata_t, Destroyer<rd_kafka_metadata_destroy>>;

/// A request cannot be interrupted, so it gets little time at first, and more once it has run out.
constexpr Milliseconds kShortestRequestTime = 2s;
constexpr Milliseconds kLongestRequestTime = 8s;
constexpr Milliseconds kRetryPause = 250ms;
constexpr Milliseconds kMeasuringPeriod = 1s;
constexpr Milliseconds kLastCommitTime = 3s;
constexpr std::string_view kMarkerStart = "#started ";

}  // namespace

int ownerOf(std::string_view topic, std::int32_t partition, const SpoutSettings& settings, int taskCount) {
  const auto tasks = static_cast<std::uint64_t>(taskCount);
  const std::vector<std::string>& named = settings.topics;
  const auto position = static_cast<std::uint64_t>(std::ranges::lower_bound(named, topic) - named.begin());
  const std::uint64_t first =
      named.empty() ? XXH3_64bits(topic.data(), topic.size()) % tasks : position * tasks / named.size();
  return static_cast<int>((first + static_cast<std::uint64_t>(partition)) % tasks);
}

std::function<bool(const std::string&)> matcherOf(const std::string& pattern) {
  try {
    // Kafka's own topics are read only by name.
    return [expression = std::regex{pattern}](const std::string& topic) {
      return !topic.starts_with("__") && std::regex_match(topic, expression);
    };
  } catch (const std::regex_error& error) {
    throw TopologyError{fmt::format("{} is not a regular expression: {}", internal::quoted(pattern), error.what())};
  }
}

std::string startMarker(int taskIndex, int taskCount) {
  return fmt::format("{}{} of {}", kMarkerStart, taskIndex, taskCount);
}

int taskCountOfMarker(std::string_view marker) {
  const std::string_view digits = marker.substr(marker.rfind(' ') + 1);
  int count = 0;
  if (std::from_chars(digits.begin(), digits.end(), count).ptr == digits.end() && count > 0) return count;
  throw StateError{fmt::format("the saved progress has a damaged entry: {}", internal::quoted(marker))};
}

Scout::Scout(Client& client, const SpoutSettings& settings, TaskContext& context)
    : client_(client),
      settings_(settings),
      context_(context),
      saved_(context.savedProgress()),
      missingTopics_(settings.topics.begin(), settings.topics.end()),
      requestTime_(kShortestRequestTime),
      giveUpAt_(Clock::now() + client.patience()) {
  if (settings.topics.empty()) matches_ = matcherOf(settings.pattern);
  if (constexpr std::string_view kKey = "topology.watermark.idle.ms"; context.config().contains(kKey)) {
    idleTimeout_ = Milliseconds{context.config().get<std::int64_t>(kKey)};
  }
  if (!client.property("group.id").empty()) commitResults_.reset(rd_kafka_queue_new(client.get()));
  thread_ = std::jthread{[this](const std::stop_token& stop) { run(stop); }};
}

Scout::~Scout() {
  thread_.request_stop();
  thread_.join();
  showLag();
  finishCommit(kLastCommitTime);
  commit();
  finishCommit(kLastCommitTime);
}

Scout::News Scout::takeNews() {
  const std::scoped_lock lock{mutex_};
  if (failure_) std::rethrow_exception(failure_);
  hasNews_ = false;
  return std::exchange(news_, {});
}

void Scout::awaitStart(Milliseconds limit) {
  std::unique_lock lock{mutex_};
  changed_.wait_for(lock, limit, [this] { return news_.started || failure_; });
}

void Scout::nudge() {
  const std::scoped_lock lock{mutex_};
  nudged_ = true;
  changed_.notify_all();
}

void Scout::run(const std::stop_token& stop) {
  try {
    work(stop);
  } catch (...) {
    const std::scoped_lock lock{mutex_};
    failure_ = std::current_exception();
    hasNews_ = true;
    changed_.notify_all();
  }
}

void Scout::work(const std::stop_token& stop) {
  const Milliseconds period = std::clamp(idleTimeout_.value_or(Milliseconds::max()) / 2, 10ms, kMeasuringPeriod);
  Clock::time_point measureAt = Clock::now();
  while (!stop.stop_requested()) {
    if (Clock::now() >= discoverAt_) {
      tryToDiscover();
    } else if (Clock::now() >= measureAt) {
      finishCommit(0ms);
      commit();
      measure();
      measureAt = Clock::now() + period;
    }
    client_.poll(0ms);
    std::unique_lock lock{mutex_};
    changed_.wait_until(lock, stop, std::min(discoverAt_, measureAt), [this] { return nudged_; });
    if (!std::exchange(nudged_, false)) continue;
    lock.unlock();
    wakeFetchers();
  }
}

void Scout::tryToDiscover() {
  try {
    discover();
    // A broker forgets an offset of a group without members once it has not been committed for a week.
    for (Watched& one : watched_) one.committed = -1;
    discoverAt_ = Clock::now() + settings_.discoveryPeriod;
  } catch (const RequestError& error) {
    if (error.code == RD_KAFKA_RESP_ERR__TIMED_OUT) requestTime_ = std::min(2 * requestTime_, kLongestRequestTime);
    // The client's own error names the broker, where this one only says that none answered.
    client_.poll(0ms);
    client_.report(error.code == RD_KAFKA_RESP_ERR__TRANSPORT ? RD_KAFKA_RESP_ERR__TIMED_OUT : error.code,
                   error.what());
    discoverAt_ = Clock::now() + kRetryPause;
    if (started_ || Clock::now() < giveUpAt_) return;
    giveUpAt_ = Clock::time_point::max();
    client_.giveUp("told where to start");
  }
}

void Scout::discover() {
  Found found = findNewPartitions();
  if (started_ && settings_.finishesAtEnd) return;  // it looked only for topics that are gone

  Found resumed;
  Found others;
  std::vector<Partition*> old;
  std::vector<Partition*> young;
  for (std::unique_ptr<Partition>& partition : found) {
    const auto saved = saved_.find(partition->split());
    if (saved != saved_.end()) {
      partition->start = Position::parse(saved->first, saved->second);
    } else {
      (wasThereAtStart(*partition) ? old : young).push_back(partition.get());
    }
    (saved != saved_.end() && !settings_.finishesAtEnd ? resumed : others).push_back(std::move(partition));
  }
  // These need not wait for a leader that is away.
  handOver(std::move(resumed), false, false);

  startAsTold(client_, old, settings_, requestTime_);
  startAtBeginning(client_, young, requestTime_);
  if (settings_.finishesAtEnd) {
    std::vector<Partition*> all(others.size());
    std::ranges::transform(others, all.begin(), &std::unique_ptr<Partition>::get);
    const std::vector<std::int64_t> ends = offsetsAt(client_, all, RD_KAFKA_OFFSET_END, requestTime_);
    for (std::size_t i = 0; i < all.size(); ++i) all[i]->stopAt = ends[i];
  }
  handOver(std::move(others), !std::exchange(started_, true), !old.empty());
}

Scout::Found Scout::findNewPartitions() {
  // Asking for a topic by name may create it, so that waits until it has been seen among all.
  const bool asksForAll = matches_ || !missingTopics_.empty();
  const rd_kafka_metadata_t* answer = nullptr;
  check("list the topics",
        rd_kafka_metadata(client_.get(), asksForAll ? 1 : 0, nullptr, &answer, static_cast<int>(requestTime_.count())));
  const Metadata metadata{answer};

  Found found;
  std::set<std::string> topics;
  for (const rd_kafka_metadata_topic& topic : std::span{answer->topics, static_cast<std::size_t>(answer->topic_cnt)}) {
    const std::string name = topic.topic;
    const bool isWanted = matches_ ? matches_(name) : std::ranges::binary_search(settings_.topics, name);
    if (!isWanted || topic.err == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) continue;
    check("read topic " + internal::quoted(name), topic.err);
    topics.insert(name);
    missingTopics_.erase(name);
    rd_kafka_topic_t* const handle = client_.topic(name);
    for (std::int32_t id = 0; id < topic.partition_cnt; ++id) {
      if (ownerOf(name, id, settings_, context_.taskCount()) != context_.taskIndex()) continue;
      std::unique_ptr<Partition> partition{new Partition{.topic = name, .id = id, .handle = handle}};
      if (!splits_.contains(partition->split())) found.push_back(std::move(partition));
    }
  }
  if (matches_ && topics.empty() && !started_ && context_.taskIndex() == 0) {
    context_.log().warn(fmt::format("no Kafka topic matches {} yet", internal::quoted(settings_.pattern)));
  }
  reportMissingTopics();
  noteDeletions(topics);
  return found;
}

void Scout::noteDeletions(const std::set<std::string>& topics) {
  std::set<std::string> deleted;
  partitions_.clear();
  for (Watched& one : watched_) {
    const bool wasGone = std::exchange(one.isGone, !topics.contains(one.partition->topic));
    if (one.isGone && settings_.finishesAtEnd && one.partition->next < one.partition->stopAt) {
      throw InputError{fmt::format("{} was deleted before it was read to its end", one.partition->title())};
    }
    if (one.isGone && !wasGone) deleted.insert(one.partition->topic);
    if (!one.isGone) partitions_.push_back(one.partition.get());
  }
  for (const std::string& topic : deleted) {
    context_.reportError(fmt::format("Kafka no longer has the topic {}", internal::quoted(topic)));
  }
}

void Scout::reportMissingTopics() {
  for (const std::string& topic : missingTopics_) {
    const std::string text =
        fmt::format("Kafka at {} has no topic {} that this client may read",
                    internal::quoted(client_.property("bootstrap.servers")), internal::quoted(topic));
    if (settings_.finishesAtEnd) throw InputError{text};
    if (reportedTopics_.insert(topic).second && context_.taskIndex() == 0) context_.escalate(text);
  }
}

// Tasks save by themselves, so it is the marker of the task that had this partition, in any earlier run, that counts.
bool Scout::wasThereAtStart(const Partition& partition) const {
  if (started_) return false;
  for (auto split = saved_.lower_bound(std::string{kMarkerStart});
       split != saved_.end() && split->first.starts_with(kMarkerStart); ++split) {
    const int tasks = taskCountOfMarker(split->first);
    if (split->first == startMarker(ownerOf(partition.topic, partition.id, settings_, tasks), tasks)) return false;
  }
  return true;
}

void Scout::handOver(Found found, bool completesStart, bool isFreshStart) {
  if (found.empty() && !completesStart) return;
  const std::scoped_lock lock{mutex_};
  for (std::unique_ptr<Partition>& partition : found) {
    partition->next = partition->start.offset;
    splits_.insert(partition->split());
    partitions_.push_back(partition.get());
    news_.partitions.push_back(partition.get());
    watched_.push_back({std::move(partition)});
  }
  news_.started = news_.started || completesStart;
  news_.isFreshStart = news_.isFreshStart || isFreshStart;
  hasNews_ = true;
  changed_.notify_all();
}

// Only the brokers' word makes a partition quiet, so neither back pressure nor an outage can.
void Scout::measure() {
  try {
    const Clock::time_point askedAt = Clock::now();
    const std::vector<std::int64_t> ends = knownEnds(client_, partitions_, kShortestRequestTime);
    auto answer = ends.begin();
    for (Watched& one : watched_) {
      const std::int64_t end = one.isGone ? one.end : *answer++;
      if (end < 0) continue;
      if (std::exchange(one.end, end) != end) one.endedThereSince = Clock::now();
      one.partition->quietAt = idleTimeout_ && askedAt >= one.endedThereSince + *idleTimeout_ ? one.end : kNoEnd;
    }
  } catch (const RequestError& error) {
    context_.log().debug(error.what());  // the client reports the broker that is at fault
  }
  showLag();
}

void Scout::showLag() {
  std::int64_t lag = 0;
  for (const Watched& one : watched_) lag += std::max<std::int64_t>(one.end - one.partition->next, 0);
  context_.metrics().gauge(kLagGauge).set(static_cast<double>(lag));
}

// Once its queue has been full, librdkafka 2.0 fetches again only a second later, or when a broker's thread has
// something else to do. So each leader is asked a question, whose answer does not matter.
void Scout::wakeFetchers() {
  constexpr int kLimitMillis = 5;
  if (partitions_.empty()) return;
  rd_kafka_offsets_for_times(client_.get(), listOf(partitions_, RD_KAFKA_OFFSET_END).get(), kLimitMillis);
}

void Scout::commit() {
  if (!commitResults_ || isCommitting_) return;
  const PartitionList list = listOf({}, 0);
  for (Watched& one : watched_) {
    one.committing = one.partition->committable;
    if (one.committing == one.committed || one.isGone) continue;
    rd_kafka_topic_partition_list_add(list.get(), one.partition->topic.c_str(), one.partition->id)->offset =
        one.committing;
  }
  isCommitting_ = list->cnt > 0 && rd_kafka_commit_queue(client_.get(), list.get(), commitResults_.get(), nullptr,
                                                         nullptr) == RD_KAFKA_RESP_ERR_NO_ERROR;
}

void Scout::finishCommit(Milliseconds limit) {
  if (!isCommitting_) return;
  const Event result{rd_kafka_queue_poll(commitResults_.get(), static_cast<int>(limit.count()))};
  if (!result) {
    if (limit > 0ms) context_.log().warn("Kafka has not confirmed the last offsets of the group");
    return;
  }
  isCommitting_ = false;
  try {
    check("commit the group's offsets", rd_kafka_event_error(result.get()),
          rd_kafka_event_topic_partition_list(result.get()));
    for (Watched& one : watched_) one.committed = one.committing;
  } catch (const RequestError& error) {
    client_.report(error.code, error.what());
  }
}

}  // namespace bora::internal::kafka
