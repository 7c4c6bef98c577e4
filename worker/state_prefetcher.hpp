// Reads ahead in a batch, and has the managed state of its keys fetched before the bolts ask for it.
#pragma once

#include "worker/bolt_task.hpp"

namespace bora::internal {

/// Only a hint: it changes nothing that a bolt can see. Used on its executor's thread.
class StatePrefetcher {
 public:
  StatePrefetcher(const Executor& executor, const std::vector<std::unique_ptr<BoltTask>>& tasks);

  /// The batch must last while `reach` is called for it.
  void begin(const Message& batch);
  /// Call it before a tuple, with the number of those before it. Returns how many may follow it without a call.
  std::uint32_t reach(std::uint32_t position) {
    if (position == dueAt_) [[unlikely]]
      prefetchRun();
    return dueAt_ - position - 1;
  }

 private:
  /// An input that is grouped by neighbouring fields in their order, so that its key is one piece of a tuple.
  struct KeyedInput {
    const StreamSchema* schema;
    std::size_t firstField;
    std::size_t fieldCount;
  };
  static constexpr std::uint32_t kNotDue = UINT32_MAX;

  void prefetchRun();
  void collectKeys(BatchReader& scout);

  const Executor& executor_;
  const std::vector<std::unique_ptr<BoltTask>>& tasks_;
  std::vector<KeyedInput> inputs_;
  std::optional<BatchReader> scout_;
  /// By task.
  std::vector<std::vector<std::string_view>> keys_;
  std::uint32_t dueAt_ = kNotDue;
  std::uint32_t batchesToSkip_ = 0;
};

}  // namespace bora::internal
