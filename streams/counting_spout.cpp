#include "streams/counting_spout.hpp"

#include <charconv>

#include <fmt/core.h>

#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

/// The version covers the length of a run and the number of lanes.
constexpr std::string_view kLanePrefix = "v1 lane ";

std::optional<std::uint64_t> numberIn(std::string_view text) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional{number} : std::nullopt;
}

}  // namespace

void CountingSpout::declareOutputFields(OutputDeclarer& out) {
  out.declare({"begin", "end"});
  out.declareRewindable();
}

void CountingSpout::open(TaskContext& context) {
  context_ = &context;
  replays_ = Replays{context.config()};
  task_ = static_cast<std::uint64_t>(context.taskIndex());
  tasks_ = static_cast<std::uint64_t>(context.taskCount());
  for (const auto& [split, reached] : context.savedProgress()) {
    const auto lane = split.starts_with(kLanePrefix) ? numberIn(split.substr(kLanePrefix.size())) : std::nullopt;
    const auto index = numberIn(reached);
    if (!lane || *lane >= kLanes || !index) {
      throw StateError{fmt::format("the saved progress {} is not that of a generated stream", internal::quoted(split))};
    }
    done_[*lane] = *index;
  }
  std::uint64_t first = UINT64_MAX;
  for (std::uint64_t lane = task_; lane < kLanes; lane += tasks_) first = std::min(first, done_[lane]);
  next_ = (first / kRunLength) + (first == UINT64_MAX ? 1 : 0);
  skipToOwnRun();
}

std::uint64_t CountingSpout::startOf(std::uint64_t run) const {
  return run > count_ / kRunLength ? count_ : run * kRunLength;
}

void CountingSpout::skipToOwnRun() {
  while (startOf(next_) < count_ && (!owns(next_) || done_[next_ % kLanes] >= startOf(next_ + 1))) ++next_;
}

void CountingSpout::emit(std::uint64_t run, SpoutCollector& out) const {
  // A run is partly done if the count was lower when that was saved.
  out.emitReliable(run, std::max(startOf(run), done_[run % kLanes]), startOf(run + 1));
}

void CountingSpout::nextTuple(SpoutCollector& out) {
  if (const auto due = replays_.waiting() ? replays_.takeDue() : std::nullopt) {
    if (due->exhausted) {
      context_->escalate(fmt::format("one of the elements {} to {} failed {} times (topology.max.replays)",
                                     startOf(due->id), startOf(due->id + 1) - 1, due->failures));
    }
    emit(due->id, out);
  } else if (startOf(next_) < count_) {
    pending_.insert(pending_.end(), next_);
    emit(next_++, out);
    skipToOwnRun();
  }
  if (startOf(next_) == count_) out.finish();
  if (replays_.waiting()) out.wakeAfter(replays_.untilNext());
}

void CountingSpout::ack(MessageId run) {
  replays_.settled(run);
  pending_.erase(run);
}

void CountingSpout::saveProgress(SplitProgress& changes) {
  const std::uint64_t reached = startOf(pending_.empty() ? next_ : *pending_.begin());
  for (std::uint64_t lane = task_; lane < kLanes; lane += tasks_) {
    if (reached <= done_[lane]) continue;
    done_[lane] = reached;
    changes[fmt::format("{}{}", kLanePrefix, lane)] = std::to_string(reached);
  }
}

}  // namespace bora::internal
