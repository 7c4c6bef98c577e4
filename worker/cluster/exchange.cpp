#include "worker/cluster/exchange.hpp"

#include <pthread.h>

#include <fmt/core.h>

#include "topology-api/config_keys.hpp"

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
    : self_(self),
      metPeer_(std::move(metPeer)),
      strangers_(record.workers.size() - 1),
      members_(membersOf(record)),
      protocol_(topology, record.workers, self, board,
                [this](std::size_t peer, std::string wire) { mesh_.send(peer, std::move(wire)); }),
      mesh_(secret,
            {fmt::format("{}/{}/{}", record.id, record.generation, kWireVersion), members_, self,
             largestMessage(topology)},
            *this) {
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
  protocol_.serve(worker);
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
    const TimePoint askAt = protocol_.askQuestions(demandGrew_.exchange(false));
    sendQueued();
    const Duration wait = askAt == kNever ? std::chrono::seconds{1} : std::max(askAt - Clock::now(), Duration::zero());
    mesh_.poll(std::chrono::ceil<std::chrono::milliseconds>(wait), descriptors);
    malformed_ = malformedMessages_ + mesh_.malformedFrames();
  }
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
  for (Queued& queued : taken_) protocol_.send(std::move(queued.wire), queued.life);
  taken_.clear();
}

void Exchange::met(std::size_t peer, bool replaces, std::vector<std::string> unconfirmed) {
  protocol_.meet(peer);
  if (!replaces) {
    --strangers_;
    return metPeer_();
  }
  Logger{"worker"}.warn(fmt::format("worker {} has been restarted, at {}", peer, members_[peer].address.text()));
  protocol_.restart(peer, std::move(unconfirmed));
}

void Exchange::received(std::size_t peer, std::string_view wire) {
  if (!protocol_.receive(peer, wire)) ++malformedMessages_;
}

}  // namespace bora::internal
