#include "worker/state_prefetcher.hpp"

namespace bora::internal {
namespace {

/// In a smaller batch there are too few misses to overlap.
constexpr std::uint32_t kFewestTuples = 4;
constexpr std::uint32_t kBatchesSkippedIfUseless = 16;

}  // namespace

StatePrefetcher::StatePrefetcher(const Executor& executor, const std::vector<std::unique_ptr<BoltTask>>& tasks)
    : executor_(executor), tasks_(tasks), keys_(executor.component().tasksOf(executor.id()).size()) {
  for (const Edge& edge : executor.component().inputs) {
    if (edge.grouping != Grouping::Fields || !areNeighbours(edge.keyFields)) continue;
    inputs_.push_back({&executor.topology().streamOf(edge), edge.keyFields.front(), edge.keyFields.size()});
  }
}

void StatePrefetcher::begin(const Message& batch) {
  dueAt_ = kNotDue;
  if (inputs_.empty() || batch.tuples < kFewestTuples || !tasks_.front()->managedState().isUsed()) return;
  if (batchesToSkip_ > 0) {
    --batchesToSkip_;
    return;
  }
  scout_.emplace(batch, executor_.topology());
  dueAt_ = 0;
}

void StatePrefetcher::prefetchRun() {
  BatchReader& scout = scout_.value();
  dueAt_ = kNotDue;
  try {
    collectKeys(scout);
  } catch (const Error&) {
    return;  // what is malformed is reported when its turn comes
  }
  bool helped = false;
  for (std::size_t task = 0; task < keys_.size(); ++task) {
    if (!keys_[task].empty()) helped = tasks_[task]->managedState().prefetch(keys_[task]) || helped;
  }
  if (helped) {
    dueAt_ = scout.tuplesRead();
  } else if (!scout.atEnd()) {  // the rest of a batch may be too short to judge by
    batchesToSkip_ = kBatchesSkippedIfUseless;
  }
}

void StatePrefetcher::collectKeys(BatchReader& scout) {
  for (std::vector<std::string_view>& keys : keys_) keys.clear();
  const TaskId firstTask = tasks_.front()->taskId();
  for (std::size_t i = 0; i < ManagedState::kMaxPrefetched && !scout.atEnd(); ++i) {
    const Tuple& tuple = scout.next();
    const auto input = std::ranges::find(inputs_, detail::TupleAccess::envelope(tuple).schema, &KeyedInput::schema);
    if (input == inputs_.end()) continue;
    std::string_view key = detail::TupleAccess::payload(tuple);
    if (input->fieldCount != tuple.size()) key = fieldsAt(key, input->firstField, input->fieldCount);
    keys_[static_cast<std::size_t>(scout.target() - firstTask)].emplace_back(key.data(), key.size());
  }
}

}  // namespace bora::internal
