#include <condition_variable>
#include <mutex>
#include <sstream>

#include <fmt/core.h>

#include <bora/testing.hpp>

#include "topology-api/text.hpp"
#include "worker/clock.hpp"

namespace bora {

ListSpout::ListSpout(Fields fields, std::vector<Values> rows)
    : fields_(std::move(fields)), rows_(std::make_shared<const std::vector<Values>>(std::move(rows))) {}

void ListSpout::declareOutputFields(OutputDeclarer& out) {
  out.declare(fields_);
  out.declareStream(kDeadLetterStream, fields_);
  out.declareRewindable();
}

// Progress "1/3" = "10" says that rows 1, 4 and 7 are done. That stays true when the number of tasks is no longer 3.
void ListSpout::open(TaskContext& context) {
  context_ = &context;
  replays_ = Replays{context.config()};
  done_.assign(rows_->size(), false);
  for (const auto& [share, reached] : context.savedProgress()) {
    std::size_t row = 0;
    std::size_t step = 0;
    std::size_t end = 0;
    char slash = 0;
    if (!(std::istringstream{fmt::format("{} {}", share, reached)} >> row >> slash >> step >> end) || step == 0) {
      throw StateError{fmt::format("the saved progress {} is not a ListSpout's", internal::quoted(share))};
    }
    for (; row < std::min(end, done_.size()); row += step) done_[row] = true;
  }
  step_ = static_cast<std::size_t>(context.taskCount());
  saved_ = next_ = firstUndoneFrom(static_cast<std::size_t>(context.taskIndex()));
}

std::size_t ListSpout::firstUndoneFrom(std::size_t row) const {
  while (row < done_.size() && done_[row]) row += step_;
  return row;
}

void ListSpout::ack(MessageId id) {
  replays_.settled(id);
  done_.at(id) = true;
}

void ListSpout::saveProgress(SplitProgress& changes) {
  const std::size_t reached = firstUndoneFrom(saved_);
  if (reached == std::exchange(saved_, reached)) return;
  changes[fmt::format("{}/{}", context_->taskIndex(), step_)] = std::to_string(std::min(reached, done_.size()));
}

void ListSpout::nextTuple(SpoutCollector& out) {
  if (const auto due = replays_.waiting() ? replays_.takeDue() : std::nullopt) {
    replay(*due, out);
  } else if (next_ < rows_->size()) {
    out.unit(next_).emitReliableValues(next_, (*rows_)[next_]);
    next_ = firstUndoneFrom(next_ + step_);
  }
  if (next_ >= rows_->size()) out.finish();
  if (replays_.waiting()) out.wakeAfter(replays_.untilNext());
}

void ListSpout::replay(const Replays::Due& due, SpoutCollector& out) {
  const Values& row = (*rows_)[due.id];
  if (due.exhausted && context_->hasSubscribers(kDeadLetterStream)) {
    ListSpout::ack(due.id);
    return out.stream(kDeadLetterStream).emitValues(row);
  }
  if (due.exhausted) {
    context_->escalate(fmt::format("row {}, {}, failed {} times (topology.max.replays)", due.id,
                                   internal::abbreviated(Value{row}.toJson()), due.failures));
  }
  out.unit(due.id).emitReliableValues(due.id, row);
}

struct CaptureBolt::Shared {
  std::mutex mutex;
  std::condition_variable grown;
  std::vector<Tuple> tuples;
};

CaptureBolt::CaptureBolt() : shared_(std::make_shared<Shared>()) {}

void CaptureBolt::execute(const Tuple& in, BasicCollector& /*out*/) {
  const std::lock_guard lock{shared_->mutex};
  shared_->tuples.push_back(in);
  shared_->grown.notify_all();
}

std::vector<Tuple> CaptureBolt::tuples() const {
  const std::lock_guard lock{shared_->mutex};
  return shared_->tuples;
}

std::vector<Values> CaptureBolt::rows() const {
  std::vector<Values> all;
  for (const Tuple& tuple : tuples()) all.push_back(tuple.values());
  return all;
}

bool CaptureBolt::waitFor(std::size_t count, std::chrono::nanoseconds limit) const {
  std::unique_lock lock{shared_->mutex};
  return shared_->grown.wait_for(lock, internal::safeToWait(limit), [&] { return shared_->tuples.size() >= count; });
}

}  // namespace bora
