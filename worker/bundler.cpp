#include "worker/bundler.hpp"

#include <fmt/core.h>

#include "topology-api/text.hpp"
#include "worker/failures.hpp"

namespace bora::internal {
namespace {

/// Keeps a tree from completing until it is sealed.
constexpr std::uint64_t kOpenEdge = 0x9e3779b97f4a7c15;

std::size_t firstStreamOf(const ComponentSpec& spout) {
  return spout.streams.front() == nullptr && spout.streams.size() > 1 ? 1 : 0;
}

}  // namespace

Bundler::Bundler(SpoutTask& task)
    : task_(task),
      tracksTuples_(task.executor().tracksTuples()),
      addsNothing_(!task.usesIngestionTime() && !task.executor().component().feedsSampler),
      treeless_(firstStreamOf(task.executor().component()), false) {}

void Bundler::inherit(std::optional<MessageId> id, const Heritage& given, Heritage& into) {
  const BiasedLock::Guard guard{task_.outbox_.lock()};
  const Heritage& stamped = task_.stamped(given);
  into = id ? task_.inheritance_.ofMessage(*id, isReplayed_, stamped) : task_.inheritance_.ofOrphan(stamped);
}

void Bundler::emit(const EmitOptions& options, std::string_view payload, std::size_t count) {
  if (!task_.checkThread()) return;
  // Until its tree is open, nothing holds the watermark behind a replay.
  if (!isReplayed_) task_.checkIfLate(options);
  if ((options.overrides.flags & Heritage::kTimed) != 0) {
    latestEmitted_ = std::max(latestEmitted_, options.overrides.time);
  }
  if (isReliable_) {
    task_.routes_.check(options, payload, count);
    const BiasedLock::Guard guard{task_.outbox_.lock()};
    Inheritance& inheritance = task_.inheritance_;
    const Heritage& heritage = input_ == nullptr ? inheritance.ofOrphan(task_.stamped(options.overrides))
                                                 : inheritance.of(detail::TupleAccess::envelope(*input_).heritage,
                                                                  options.overrides, children_++);
    task_.unpromptedEmits_.increment();
    ids_.empty() ? void(task_.routes_.send(options, {{}, &heritage, payload}))
                 : sendTracked(options, heritage, payload);
  } else {
    EmitOptions anchored = options;
    anchored.anchor = input_;
    task_.emitAnchored(anchored, payload, count);
  }
  task_.executor().waitIfOverdrawn();
}

void Bundler::sendTracked(const EmitOptions& options, const Heritage& heritage, std::string_view payload) {
  if ((heritage.flags & Heritage::kTimed) != 0) earliest_ = std::min(earliest_, heritage.time);
  if (!root_) {
    root_ = task_.openTree(ids_.front(), options.stream, earliest_);
    task_.ledger_.update(*root_, kOpenEdge);
  }
  task_.ledger_.update(*root_, task_.routes_.send(options, {{&*root_, 1}, &heritage, payload}));
}

void Bundler::rejectLast(const Tuple& input) {
  reject(1, "the tuple " + describeTuple(input));
}

void Bundler::reject(std::size_t count, std::string_view what) {
  const std::string cause = currentExceptionText();
  reportCurrentException(task_, isTracked(), task_.hasSubscribers(kDeadLetterStream));
  if (isTracked()) {
    rejectedCount_ = count;
    return;
  }
  task_.stats_.output(treeless_.stream).failed.increment();
  if (!toleratesLoss(task_.executor())) reportLoss(task_.executor(), fmt::format("{} failed ({})", what, cause));
}

void Bundler::sealTracked() {
  const MessageId first = ids_.front();
  if (rejectedCount_ > 0) {
    const auto firstRejected = ids_.end() - static_cast<std::ptrdiff_t>(std::exchange(rejectedCount_, 0));
    rejected_.push_back({{firstRejected, ids_.end()}, earliest_});
    ids_.erase(firstRejected, ids_.end());
  }
  const std::optional<RootId> root = std::exchange(root_, std::nullopt);
  if (root && ids_.empty()) {
    task_.ledger_.fail(*root);
    task_.timings_.erase(Ledger::slotOf(*root));
  } else if (const auto tree = root ? task_.ledger_.update(*root, kOpenEdge) : ClosedTree{.label = treeless_}) {
    task_.stopTiming(*tree);
    for (const MessageId id : ids_) {
      task_.replays_.remove(id);
      task_.completeAtBirth_.push_back({id, 0, {tree->label.stream, false}});
    }
  } else if (ids_.size() > 1) {
    task_.pendingInBundles_ += ids_.size() - 1;
    pending_[{Ledger::slotOf(*root), first}] = {ids_, earliest_};
  }
  ids_.clear();
  earliest_ = Time::max();
}

std::optional<Bundler::Messages> Bundler::take(const ClosedTree& tree) {
  if (pending_.empty()) return std::nullopt;
  auto entry = pending_.extract({tree.slot, tree.id});
  if (!entry) return std::nullopt;
  task_.pendingInBundles_ -= entry.mapped().ids.size() - 1;
  return std::move(entry.mapped());
}

bool Bundler::complete(const ClosedTree& tree) {
  const std::optional<Messages> messages = take(tree);
  if (!messages) {
    task_.replays_.remove(tree.id);
    return false;
  }
  for (const MessageId id : messages->ids) {
    task_.replays_.remove(id);
    task_.complete({id, 0, {tree.label.stream, false}});
  }
  return true;
}

bool Bundler::fail(const ClosedTree& tree) {
  const std::optional<Messages> messages = take(tree);
  if (messages) failAll(*messages, tree.label.stream);
  return messages.has_value();
}

void Bundler::failRejected() {
  while (!rejected_.empty()) {
    for (const Messages& messages : std::exchange(rejected_, {})) failAll(messages, treeless_.stream);
  }
}

void Bundler::failAll(const Messages& messages, std::size_t stream) {
  const TimePoint giveUpAt = Clock::now() + task_.replayPatience_;
  for (const MessageId id : messages.ids) {
    if (messages.earliest != Time::max()) task_.replays_.add(id, messages.earliest, giveUpAt);
    task_.failMessage({id, 0, {stream, false}});
  }
}

Time Bundler::earliest() const {
  Time earliest = Time::max();
  for (const auto& [tree, messages] : pending_) earliest = std::min(earliest, messages.earliest);
  return earliest;
}

}  // namespace bora::internal
