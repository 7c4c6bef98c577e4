#include "worker/cluster/peer_protocol.hpp"

#include "metrics/reading_wire.hpp"
#include "topology-api/config_keys.hpp"
#include "worker/task.hpp"

namespace bora::internal {

bool hasRoute(const Topology& topology, const WireHeader& header) {
  if (std::max(header.from, header.to) >= topology.executorCount()) return false;
  const ComponentSpec& from = topology.componentOfExecutor(header.from);
  const ComponentSpec& to = topology.componentOfExecutor(header.to);
  const auto feeds = [&](const ComponentSpec& source, const ComponentSpec& target) {
    return std::ranges::any_of(target.inputs,
                               [&](const Edge& edge) { return &topology.components()[edge.source] == &source; });
  };
  if (header.kind == WireHeader::kCredit) return feeds(to, from);
  switch (static_cast<MessageKind>(header.kind)) {
    case MessageKind::Tuples:
    case MessageKind::End:
    case MessageKind::Watermark:
      return feeds(from, to);
    case MessageKind::Barrier:
      return to.isSpout ? header.from == kCoordinator : feeds(from, to);
    case MessageKind::Acks:
      return to.isSpout;
    case MessageKind::Draining:
      return from.isSpout && topology.reaches(from, to);
    case MessageKind::Throttle:
      return to.isSpout && topology.reaches(to, from);
    case MessageKind::Probe:
    case MessageKind::Report:
      return topology.shareCycle(from, to);
    case MessageKind::Saved:
    case MessageKind::SpoutEnded:
      return header.to == kCoordinator;
    case MessageKind::Committed:
      return header.from == kCoordinator;
    default:
      return false;
  }
}

PeerProtocol::PeerProtocol(const Topology& topology, const std::vector<WorkerAssignment>& workers, std::size_t self,
                           WorkerBoard& board, Send send)
    : topology_(topology),
      board_(board),
      self_(self),
      workerOf_(topology.executorCount()),
      mayRepeat_(tracksTuples(withEnvironment(topology.config()))),
      send_(std::move(send)),
      ledgers_(workers.size()) {
  for (std::size_t worker = 0; worker < workers.size(); ++worker) {
    for (const ExecutorId executor : workers[worker].executors) workerOf_.at(executor) = worker;
    followers_.emplace_back(board, worker, [this, worker](TaskId task) {
      return topology_.hasTask(task) && workerOf_[topology_.executorOf(task)] == worker;
    });
  }
}

void PeerProtocol::send(std::string wire, std::uint32_t life) {
  const WireHeader header = headerOf(wire).value();
  const std::size_t peer = workerOf_[header.to];
  if (header.kind == WireHeader::kCredit && life != ledgers_[peer].life()) return;
  ledgers_[peer].noteSent(header, wire);
  send_(peer, std::move(wire));
}

TimePoint PeerProtocol::askQuestions(bool demandGrew) {
  TimePoint next = kNever;
  for (std::size_t peer = 0; peer < followers_.size(); ++peer) {
    BoardFollower& follower = followers_[peer];
    if (demandGrew) follower.demandGrew();
    if (follower.dueAt() == kNever) continue;
    if (const auto question = follower.ask(Clock::now())) send_(peer, kBoardQuestion + encoded(*question));
    next = std::min(next, follower.dueAt());
  }
  for (const std::size_t peer : board_.peers.takeQuestions()) send_(peer, {kReadingQuestion});
  return next;
}

void PeerProtocol::meet(std::size_t peer) {
  followers_[peer].meet();
  board_.peers.meet(peer);
}

void PeerProtocol::restart(std::size_t peer, std::vector<std::string> unconfirmed) {
  PeerLedger::Recovery recovery = ledgers_[peer].restart(std::move(unconfirmed), mayRepeat_);
  // Whatever the dead process had confirmed belongs to trees that began before now. The rest is sent again.
  worker_->failPendingTrees();
  for (std::string& wire : recovery.resend) send_(peer, std::move(wire));
  for (const auto& [channel, refund] : recovery.refunds) worker_->giveCredit(channel.first, channel.second, refund);
  for (Message& release : recovery.releases) worker_->send(std::move(release), Urgency::Now);
}

bool PeerProtocol::receive(std::size_t peer, std::string_view wire) {
  if (wire.starts_with(kBoardQuestion) || wire.starts_with(kBoardAnswer)) return acceptAboutBoard(peer, wire);
  if (wire.starts_with(kReadingAnswer)) return acceptReading(peer, wire);
  if (wire.size() != 1 || wire.front() != kReadingQuestion) return accept(peer, wire);
  sendReading(peer);
  return true;
}

void PeerProtocol::sendReading(std::size_t peer) {
  WorkerReading reading = worker_->reading();
  reading.notes.clear();
  send_(peer, kReadingAnswer + encodeReadingWithin(std::move(reading)).bytes);
}

bool PeerProtocol::acceptReading(std::size_t peer, std::string_view wire) {
  try {
    board_.peers.hear(peer, decodeReading(wire.substr(1)));
    return true;
  } catch (const Error&) {
    board_.peers.hear(peer, std::nullopt);
    return false;
  }
}

bool PeerProtocol::acceptAboutBoard(std::size_t peer, std::string_view wire) {
  try {
    if (wire.starts_with(kBoardAnswer)) {
      followers_[peer].hear(wire.substr(1), Clock::now());
    } else {
      send_(peer, kBoardAnswer + encoded(answerFrom(board_, decodeQuestion(wire.substr(1)), Clock::now())));
    }
    return true;
  } catch (const Error&) {
    return false;
  }
}

bool PeerProtocol::accept(std::size_t peer, std::string_view wire) {
  const std::optional<WireHeader> header = headerOf(wire);
  if (!header || !hasRoute(topology_, *header)) return false;
  if (workerOf_[header->from] != peer || !runsHere(header->to)) return false;
  if (header->is(MessageKind::Acks) && (wire.size() - sizeof(WireHeader)) % kAckUpdateBytes != 0) return false;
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

void PeerProtocol::passOver(const Message& batch, AckUpdate verdict) {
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
  worker_->giveCredit(batch.from, batch.to, {batch.tuples, batch.charge, UINT32_MAX, batch.senderLife});
}

}  // namespace bora::internal
