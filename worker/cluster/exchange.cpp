#include "worker/cluster/exchange.hpp"

#include <pthread.h>

#include <fmt/core.h>

#include "metrics/reading_wire.hpp"
#include "topology-api/config_keys.hpp"
#include "worker/task.hpp"

namespace bora::internal {
namespace {

std::vector<Mesh::Member> membersOf(const TopologyRecord& record) {
  std::vector<Mesh::Member> members;
  members.reserve(record.workers.size());
  for (const WorkerAssignment& worker : record.workers) members.push_back({worker.slot.address, worker.epoch});
  return members;
}

/// A batch has at most one tuple beyond its ordinary size, and that may be in a few million trees.
std::size_t largestMessage(const Topology& topology) {
  std::size_t largestTuple = 0;
  for (const ComponentSpec& component : topology.components()) {
    largestTuple =
        std::max(largestTuple, withEnvironment(component.config).get<std::size_t>("topology.max.tuple.bytes"));
  }
  return largestTuple + (std::size_t{64} << 20U);
}

}  // namespace

Exchange::Exchange(const Secret& secret, const TopologyRecord& record, std::size_t self, const Topology& topology,
                   WorkerBoard& board, std::function<void()> metPeer)
    : topology_(topology),
      board_(board),
      self_(self),
      workerOf_(topology.executorCount()),
      mayRepeat_(tracksTuples(withEnvironment(topology.config()))),
      metPeer_(std::move(metPeer)),
      strangers_(record.workers.size() - 1),
      members_(membersOf(record)),
      ledgers_(record.workers.size()),
      mesh_(secret,
            {fmt::format("{}/{}/{}", record.id, record.generation, kWireVersion), members_, self,
             largestMessage(topology)},
            *this) {
  for (std::size_t worker = 0; worker < record.workers.size(); ++worker) {
    for (const ExecutorId executor : record.workers[worker].executors) workerOf_.at(executor) = worker;
    followers_.emplace_back(board, worker, [this, worker](TaskId task) {
      return topology_.hasTask(task) && workerOf_[topology_.executorOf(task)] == worker;
    });
  }
  board.peers.connect(self, record.workers.size(), [this] { doorbell_.ring(); });
  board.demand.onGrowth([this] {
    demandGrew_ = true;
    doorbell_.ring();
  });
}

Exchange::~Exchange() {
  thread_.request_stop();
  doorbell_.ring();
}

void Exchange::start(Worker& worker) {
  worker_ = &worker;
  thread_ = std::jthread{[this](const std::stop_token& stop) { run(stop); }};
}

void Exchange::enqueue(std::string wire, std::uint32_t life) {
  std::unique_lock lock{mutex_};
  queue_.push_back({std::move(wire), life});
  if (queue_.size() > 1) return;
  lock.unlock();
  doorbell_.ring();
}

void Exchange::follow(const TopologyRecord& record) {
  const std::lock_guard lock{mutex_};
  newMembers_ = membersOf(record);
  doorbell_.ring();
}

void Exchange::run(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "bora-exchange");
  const std::array descriptors{doorbell_.descriptor()};
  while (doorbell_.reset(), !stop.stop_requested()) {
    const TimePoint askAt = askForNotes();
    for (const std::size_t peer : board_.peers.takeQuestions()) mesh_.send(peer, {kReadingQuestion});
    sendQueued();
    const Duration wait = askAt == kNever ? std::chrono::seconds{1} : std::max(askAt - Clock::now(), Duration::zero());
    mesh_.poll(std::chrono::ceil<std::chrono::milliseconds>(wait), descriptors);
    malformed_ = malformedMessages_ + mesh_.malformedFrames();
  }
}

TimePoint Exchange::askForNotes() {
  const bool demandGrew = demandGrew_.exchange(false);
  TimePoint next = kNever;
  for (std::size_t peer = 0; peer < followers_.size(); ++peer) {
    BoardFollower& follower = followers_[peer];
    if (demandGrew) follower.demandGrew();
    if (follower.dueAt() == kNever) continue;
    if (const auto question = follower.ask(Clock::now())) mesh_.send(peer, kBoardQuestion + encoded(*question));
    next = std::min(next, follower.dueAt());
  }
  return next;
}

void Exchange::sendQueued() {
  std::unique_lock lock{mutex_};
  taken_.swap(queue_);
  const std::optional<std::vector<Mesh::Member>> members = std::exchange(newMembers_, std::nullopt);
  lock.unlock();

  for (std::size_t peer = 0; members && peer < members_.size(); ++peer) {
    if (peer != self_ && members->at(peer).epoch > members_[peer].epoch)
      mesh_.movePeer(peer, members_[peer] = (*members)[peer]);
  }
  for (Queued& queued : taken_) {
    const WireHeader header = headerOf(queued.wire).value();
    const std::size_t peer = workerOf_[header.to];
    if (header.kind == WireHeader::kCredit && queued.life != ledgers_[peer].life()) continue;
    ledgers_[peer].noteSent(header, queued.wire);
    mesh_.send(peer, std::move(queued.wire));
  }
  taken_.clear();
}

void Exchange::met(std::size_t peer, bool replaces, std::vector<std::string> unconfirmed) {
  followers_[peer].meet();
  board_.peers.meet(peer);
  if (!replaces) {
    --strangers_;
    return metPeer_();
  }
  Logger{"worker"}.warn(fmt::format("worker {} has been restarted, at {}", peer, members_[peer].address.text()));
  PeerLedger::Recovery recovery = ledgers_[peer].restart(std::move(unconfirmed), mayRepeat_);
  // Whatever the dead process had confirmed belongs to trees that began before now. The rest is sent again.
  worker_->failPendingTrees();
  for (std::string& wire : recovery.resend) mesh_.send(peer, std::move(wire));
  for (const auto& [channel, refund] : recovery.refunds) worker_->giveCredit(channel.first, channel.second, refund);
  for (Message& release : recovery.releases) worker_->send(std::move(release), Urgency::Now);
}

void Exchange::received(std::size_t peer, std::string_view wire) {
  bool isSound = true;
  if (wire.starts_with(kBoardQuestion) || wire.starts_with(kBoardAnswer)) {
    isSound = acceptAboutBoard(peer, wire);
  } else if (wire.starts_with(kReadingAnswer)) {
    isSound = acceptReading(peer, wire);
  } else if (wire.size() == 1 && wire.front() == kReadingQuestion) {
    sendReading(peer);
  } else {
    isSound = accept(peer, wire);
  }
  if (!isSound) ++malformedMessages_;
}

void Exchange::sendReading(std::size_t peer) {
  WorkerReading reading = worker_->reading();
  reading.notes.clear();
  mesh_.send(peer, kReadingAnswer + encodeReadingWithin(std::move(reading)).bytes);
}

bool Exchange::acceptReading(std::size_t peer, std::string_view wire) {
  try {
    board_.peers.hear(peer, decodeReading(wire.substr(1)));
    return true;
  } catch (const Error&) {
    board_.peers.hear(peer, std::nullopt);
    return false;
  }
}

bool Exchange::acceptAboutBoard(std::size_t peer, std::string_view wire) {
  try {
    if (wire.starts_with(kBoardAnswer)) {
      followers_[peer].hear(wire.substr(1), Clock::now());
    } else {
      mesh_.send(peer, kBoardAnswer + encoded(answerFrom(board_, decodeQuestion(wire.substr(1)), Clock::now())));
    }
    return true;
  } catch (const Error&) {
    return false;
  }
}

bool Exchange::accept(std::size_t peer, std::string_view wire) {
  const std::optional<WireHeader> header = headerOf(wire);
  if (!header || std::max(header->from, header->to) >= workerOf_.size()) return false;
  if (workerOf_[header->from] != peer || !runsHere(header->to)) return false;
  PeerLedger& ledger = ledgers_[peer];
  if (header->kind == WireHeader::kCredit) {
    if (!ledger.noteCredit(*header)) return false;
    worker_->giveCredit(header->to, header->from,
                        {header->tuples, header->charge, static_cast<std::uint32_t>(header->argument)});
    return true;
  }
  Message message = messageOf(*header, wire);
  message.senderLife = ledger.life();
  ledger.noteReceived(*header);
  if (header->is(MessageKind::Tuples) &&
      (ledger.hasEnded({header->from, header->to}) || worker_->hasEnded(header->to))) {
    try {
      // If the sender had delivered all its output before it died, what its next life sends is a repeat.
      const bool isRepeat =
          ledger.isComplete({header->from, header->to}) || !ledger.hasEnded({header->from, header->to});
      passOver(message, isRepeat ? AckUpdate::Xor : AckUpdate::Fail);
    } catch (const MalformedMessage&) {
      return false;
    }
  } else {
    const bool filled = message.body.size() > Buffer::kMaxPooled / 2;
    const bool mayWait = header->is(MessageKind::Acks) || (header->is(MessageKind::Tuples) && !filled);
    worker_->send(std::move(message), mayWait ? Urgency::Soon : Urgency::Now);
  }
  return true;
}

void Exchange::passOver(const Message& batch, AckUpdate verdict) {
  for (BatchReader reader{batch, topology_}; !reader.atEnd();) {
    const Tuple& tuple = reader.next();
    for (const RootId root : rootsOf(tuple)) {
      if (!topology_.hasTask(spoutTaskOf(root))) continue;
      Message ack{.kind = MessageKind::Acks, .from = batch.to, .to = topology_.executorOf(spoutTaskOf(root))};
      ack.body.reserve(kAckUpdateBytes);
      appendAck(ack.body, verdict, root, detail::TupleAccess::edge(tuple));
      worker_->send(std::move(ack), Urgency::Soon);
    }
  }
  giveCredit(batch.from, batch.to, {batch.tuples, batch.charge, UINT32_MAX, batch.senderLife});
}

}  // namespace bora::internal
