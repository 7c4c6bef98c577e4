// Does for one spout task all that has to wait for a broker, on a thread of its own: it finds the task's partitions and
// their starts, measures lag and idleness, and commits to the group.
#pragma once

#include <condition_variable>
#include <set>
#include <thread>

#include "connectors/kafka/offsets.hpp"

namespace bora::internal::kafka {

/// Which task reads a partition. It depends on nothing that a broker says, so tasks agree without talking, and a new
/// partition moves no other.
int ownerOf(std::string_view topic, std::int32_t partition, const SpoutSettings& settings, int taskCount);

/// Throws `TopologyError` unless `pattern` is a regular expression.
std::function<bool(const std::string&)> matcherOf(const std::string& pattern);

/// The split whose presence says that a task has saved where all its partitions of that time start.
std::string startMarker(int taskIndex, int taskCount);
/// Throws `StateError` if the marker is damaged.
int taskCountOfMarker(std::string_view marker);

class Scout {
 public:
  struct News {
    /// They last as long as the scout.
    std::vector<Partition*> partitions{};
    /// All the partitions that there were at the start have now been given.
    bool started = false;
    /// Some of these start where the settings led just now, and not by saved progress.
    bool isFreshStart = false;
  };

  Scout(Client& client, const SpoutSettings& settings, TaskContext& context);
  Scout(const Scout&) = delete;
  Scout& operator=(const Scout&) = delete;
  /// Makes the last commit.
  ~Scout();

  [[nodiscard]] bool hasNews() const { return hasNews_.load(std::memory_order_relaxed); }
  /// Throws what has stopped the scout, if anything has.
  News takeNews();
  void awaitStart(Milliseconds limit);
  /// Says that the queue of fetched records has room again.
  void nudge();

 private:
  struct Watched {
    std::unique_ptr<Partition> partition;
    std::int64_t end = -1;
    Clock::time_point endedThereSince{};
    std::int64_t committed = -1;
    std::int64_t committing = -1;
    /// Its topic has been deleted. It is left out of requests, since it would make them fail for the others too.
    bool isGone = false;
  };
  using Found = std::vector<std::unique_ptr<Partition>>;

  void run(const std::stop_token& stop);
  void work(const std::stop_token& stop);
  void tryToDiscover();
  void discover();
  Found findNewPartitions();
  void reportMissingTopics();
  void noteDeletions(const std::set<std::string>& topics);
  [[nodiscard]] bool wasThereAtStart(const Partition& partition) const;
  void handOver(Found found, bool completesStart, bool isFreshStart);
  void measure();
  void showLag();
  void wakeFetchers();
  void commit();
  void finishCommit(Milliseconds limit);

  Client& client_;
  const SpoutSettings& settings_;
  TaskContext& context_;
  const SplitProgress& saved_;
  std::function<bool(const std::string&)> matches_;
  std::optional<Milliseconds> idleTimeout_;
  Queue commitResults_;  // null if there is no group

  std::vector<Watched> watched_;
  std::vector<Partition*> partitions_;  // the same ones in the same order, but for those that are gone
  std::set<std::string> splits_;
  std::set<std::string> missingTopics_;
  std::set<std::string> reportedTopics_;
  bool started_ = false;
  bool isCommitting_ = false;
  Milliseconds requestTime_;
  Clock::time_point discoverAt_{};
  Clock::time_point giveUpAt_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  News news_;
  std::exception_ptr failure_;
  bool nudged_ = false;
  std::atomic<bool> hasNews_{false};

  std::jthread thread_;
};

}  // namespace bora::internal::kafka
