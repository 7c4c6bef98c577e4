#include "worker/outbox.hpp"

#include <random>

#include <fmt/core.h>

#include "topology-api/config_keys.hpp"

namespace bora::internal {
namespace {

constexpr std::uint64_t kOverdraftBytes = std::uint64_t{8} << 20U;  // for all of an executor's channels
constexpr std::size_t kMaxAckBytes = std::size_t{16} << 10U;
constexpr std::size_t kMostBytesMoved = std::size_t{8} << 10U;
constexpr std::uint32_t kBatchesPerWindow = 4;
constexpr std::uint32_t kMaxRunLength = 64;
constexpr Duration kWarmUp = std::chrono::milliseconds{50};
/// What enters a cycle may multiply there, so less of it is let in at a time.
constexpr std::uint32_t kCycleEntryTuples = 1'024;

}  // namespace

Outbox::Outbox(Host& host, ExecutorId id)
    : host_(host),
      topology_(host.topology()),
      component_(topology_.componentOfExecutor(id)),
      id_(id),
      cycleOverflowBytes_(host.configOf(component_).get<std::uint64_t>("topology.cycle.overflow.bytes")),
      ignoresWindows_(component_.isSpout && tracksTuples(host.configOf(component_)) &&
                      host.configOf(component_).contains("topology.max.spout.pending")) {
  std::random_device entropy;
  EdgeSequence seeds{std::uniform_int_distribution<std::uint64_t>{}(entropy)};
  for (const Edge& edge : component_.outputs) {
    const ComponentSpec& target = topology_.components()[edge.target];
    const bool inCycle = topology_.shareCycle(component_, target);
    QueueShare share = queueShare(host.configOf(target), sendersOf(topology_, target).size());
    if (!inCycle && topology_.reaches(target, target)) share.tuples = std::min(share.tuples, kCycleEntryTuples);
    for (const ExecutorId receiver : target.executors()) {
      Channel& channel = channels_.try_emplace(receiver, receiver, share, seeds.next()).first->second;
      channel.inCycle = inCycle;
      channel.backEdge = isBackEdge(component_, target);
    }
  }
  overdraftBytes_ = kOverdraftBytes / std::max<std::size_t>(channels_.size(), 1);
}

void Outbox::addAlternatives(std::vector<const Channel*> channels) {
  if (std::ranges::find(alternatives_, channels) == alternatives_.end()) alternatives_.push_back(std::move(channels));
}

void Outbox::markOpen() {
  if (openMark_.load(std::memory_order_relaxed) != 0) return;
  openMark_.store(++marks_);
  host_.watchOutboxes();
}

void Outbox::makeRoom(Channel& channel, std::size_t bytes) {
  Buffer& buffer = channel.writer.buffer();
  const auto fullSize = std::bit_floor(
      std::clamp(channel.credit.share().bytes / kBatchesPerWindow, Buffer::kMinCapacity, Buffer::kMaxPooled));
  // To move a large batch to a larger buffer would cost more than to send it.
  const bool isFull = buffer.size() + bytes > fullSize || buffer.size() > kMostBytesMoved;
  if (buffer.size() > 0 && isFull) sendBatch(channel, Urgency::Soon);
  if (buffer.size() == 0) {
    // Credit counts capacity, so a buffer starts no larger than the last ones needed.
    bytes = std::max(bytes, std::min(channel.expectedBytes, fullSize));
    channel.tupleLimit = std::max<std::uint32_t>(channel.credit.window() / kBatchesPerWindow, 1);
    if (channel.credit.exhausted()) {
      mayBeHeld_ = true;
      attention_ = true;
      channel.tupleLimit = std::max(channel.tupleLimit, kMaxRunLength);  // tiny batches would waste the overdraft
    }
    if (!std::exchange(channel.listed, true)) unflushed_.push_back(&channel);
    markOpen();
  }
  buffer.reserve(bytes);
}

void Outbox::sendBatch(Channel& channel, Urgency urgency) {
  Message batch = channel.writer.seal(id_, channel.receiver);
  if (closed_) return;
  if (batch.tuples >= channel.tupleLimit) channel.unbrokenBytes = 0;  // a larger buffer would have taken no more
  channel.unbrokenBytes += batch.body.size();
  channel.expectedBytes = channel.unbrokenBytes;
  // Judged before this batch is counted, so that one huge tuple makes nobody wait.
  if (pastOverdraft(channel)) overdrawn_ = true;
  if (channel.backEdge && channel.credit.outstandingBytes() > cycleOverflowBytes_) {
    return host_.fail(component_, fmt::format("its cycle makes tuples faster than it uses them up, and more than {} "
                                              "bytes are waiting (topology.cycle.overflow.bytes)",
                                              cycleOverflowBytes_));
  }
  channel.credit.spend(batch);
  hasSent_.store(true, std::memory_order_relaxed);
  if (channel.credit.exhausted()) {
    mayBeHeld_ = true;
    attention_ = true;
  }
  // A receiver that is the faster of the two would otherwise be woken for each batch.
  if (!hasHalfItsCredit(channel) || channel.credit.exhausted()) urgency = Urgency::Now;
  host_.send(std::move(batch), urgency);
}

void Outbox::startMerging(RootId root) {
  if (mergedEdges_ != 0) writeAck(AckUpdate::Xor, mergedRoot_, std::exchange(mergedEdges_, 0));
  mergedRoot_ = root;
  markOpen();
}

bool Outbox::makeRoomForAck(TaskId spoutTask) {
  if (!topology_.hasTask(spoutTask)) return false;
  const ExecutorId spout = topology_.executorOf(spoutTask);
  Buffer& acks = acks_[spout];
  lastSpout_ = spoutTask;
  lastAcks_ = &acks;
  if (acks.room() < kAckUpdateBytes) {
    if (acks.capacity() >= kMaxAckBytes) sendAcks(spout, acks, Urgency::Now);
    acks.reserve(kAckUpdateBytes + 3 * acks.size());
    markOpen();
  }
  return true;
}

void Outbox::sendAcks(ExecutorId spout, Buffer& acks, Urgency urgency) {
  Message message{.kind = MessageKind::Acks, .from = id_, .to = spout, .body = std::move(acks)};
  if (!closed_) host_.send(std::move(message), urgency);
}

std::uint32_t Outbox::runLength(const Channel& channel) const {
  if (!warmedUp_.load(std::memory_order_relaxed)) return 1;
  if (channel.credit.exhausted()) return 0;
  // A run is then a millisecond or two of the receiver's time at most.
  return std::clamp<std::uint32_t>(channel.credit.window() / 64, 1, kMaxRunLength);
}

void Outbox::flushLocked(Urgency urgency) {
  if (openMark_.load(std::memory_order_relaxed) == 0) return;
  for (Channel* const channel : unflushed_) {
    channel->listed = false;
    if (channel->writer.tuples() > 0) sendBatch(*channel, urgency);
    channel->unbrokenBytes = 0;
  }
  unflushed_.clear();
  startMerging(0);
  for (auto& [spout, acks] : acks_) {
    if (acks.size() > 0) sendAcks(spout, acks, urgency);
  }
  openMark_.store(0, std::memory_order_relaxed);
}

void Outbox::flush(Urgency urgency) {
  const BiasedLock::Guard guard{lock_};
  flushLocked(urgency);
}

void Outbox::flushForOwner() {
  attention_ = true;
  lock_.tryVisit([this] { flushLocked(Urgency::Soon); });
}

void Outbox::watch() {
  const BiasedLock::Guard guard{lock_};
  markOpen();
}

void Outbox::linger() {
  const BiasedLock::Guard guard{lock_};
  if (openMark_.load(std::memory_order_relaxed) != 0) openMark_.store(++marks_);
}

bool Outbox::lacksCredit(const Channel& channel) const {
  return !channel.backEdge && (ignoresWindows_ ? channel.credit.outOfBytes() : channel.credit.exhausted());
}

bool Outbox::awaitsCredit(const Channel& channel) const {
  if (!lacksCredit(channel)) return false;
  // A repayment after this store sees it, and one before it is seen below.
  channel.awaited = true;
  return lacksCredit(channel);
}

bool Outbox::hasHalfItsCredit(const Channel& channel) const {
  const CreditAccount& credit = channel.credit;
  return credit.outstandingBytes() <= credit.share().bytes / 2 &&
         (ignoresWindows_ || credit.outstandingTuples() <= credit.window() / 2);
}

bool Outbox::pastOverdraft(const Channel& channel) const {
  return !channel.backEdge && channel.credit.outstandingBytes() > channel.credit.share().bytes + overdraftBytes_;
}

bool Outbox::held(TimePoint now) {
  if (needsAttention()) attention_ = false;
  if (!warmedUp_.load(std::memory_order_relaxed) && hasSent_.load(std::memory_order_relaxed)) {
    if (warmUpEnd_ == kNever) warmUpEnd_ = now + kWarmUp;
    warmedUp_.store(now >= warmUpEnd_, std::memory_order_relaxed);
  }
  if (!mayBeHeld_.load(std::memory_order_relaxed)) return false;
  mayBeHeld_ = false;  // first, so that a batch sent by another thread meanwhile sets it again
  const auto holds = [this](const auto& entry) {
    return !(entry.second.avoidable && warmedUp_) && awaitsCredit(entry.second);
  };
  const auto allLackCredit = [this](const auto& channels) {
    return std::ranges::all_of(channels, [this](const Channel* channel) { return awaitsCredit(*channel); });
  };
  if (std::ranges::none_of(channels_, holds) && std::ranges::none_of(alternatives_, allLackCredit)) return false;
  mayBeHeld_ = true;
  return true;
}

bool Outbox::backEdgeOverflows() const {
  return std::ranges::any_of(
      channels_, [](const auto& entry) { return entry.second.backEdge && entry.second.credit.exhausted(); });
}

bool Outbox::cycleSettled() const {
  return std::ranges::none_of(
      channels_, [](const auto& entry) { return entry.second.inCycle && entry.second.credit.outstandingBytes() > 0; });
}

void Outbox::sendMarker(MessageKind kind, Marker marker) {
  const BiasedLock::Guard guard{lock_};
  flushLocked(Urgency::Now);
  for (const auto& [receiver, channel] : channels_) {
    if (channel.inCycle || closed_) continue;
    host_.send({.kind = kind, .from = id_, .to = receiver, .argument = marker.pack()}, Urgency::Now);
  }
}

void Outbox::sendWatermark(Watermark mark) {
  const BiasedLock::Guard guard{lock_};
  flushLocked(Urgency::Soon);
  for (const auto& [receiver, channel] : channels_) {
    if (channel.backEdge || closed_) continue;
    Message message = messageOf(mark);
    message.from = id_;
    message.to = receiver;
    host_.send(std::move(message), Urgency::Soon);
  }
}

bool Outbox::waitForRoom(TimePoint deadline) {
  const auto hasRoom = [this] {
    return closed_ ||
           std::ranges::none_of(channels_, [this](const auto& entry) { return pastOverdraft(entry.second); });
  };
  std::unique_lock lock{roomMutex_};
  if (deadline == kNever) {
    roomMade_.wait(lock, hasRoom);
  } else if (!roomMade_.wait_until(lock, deadline, hasRoom)) {
    return false;
  }
  overdrawn_ = false;
  return true;
}

bool Outbox::repay(ExecutorId receiver, const Credit& credit) {
  const auto entry = channels_.find(receiver);
  if (entry == channels_.end()) return false;
  Channel& channel = entry->second;
  {
    const std::lock_guard lock{roomMutex_};
    channel.credit.repay(credit);
  }
  roomMade_.notify_all();
  // Woken for each batch, a held sender would send one and sleep again. A cycle also waits for its channels to empty.
  return channel.inCycle || (hasHalfItsCredit(channel) && channel.awaited.exchange(false));
}

void Outbox::close() {
  {
    const std::lock_guard lock{roomMutex_};
    closed_ = true;
  }
  attention_ = true;
  roomMade_.notify_all();
}

}  // namespace bora::internal
