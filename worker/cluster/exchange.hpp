// Carries messages and credit between this worker's executors and those of its peers, and fetches their notes,
// loads and readings.
#pragma once

#include <thread>

#include "os/files.hpp"
#include "transport/mesh.hpp"
#include "worker/cluster/peer_protocol.hpp"

namespace bora::internal {

/// Thread-safe. One thread of its own drives the `Mesh`; executors only queue for it. Their credit bounds the queue.
class Exchange final : private Mesh::Listener {
 public:
  /// Binds the worker's port. `metPeer` is called on the exchange's thread. No task may use `board` before or after
  /// this exists. Throws `Error`.
  Exchange(const Secret& secret, const TopologyRecord& record, std::size_t self, const Topology& topology,
           WorkerBoard& board, std::function<void()> metPeer);
  ~Exchange() override;

  /// Starts the thread. `worker` must outlive this.
  void start(Worker& worker);

  [[nodiscard]] bool runsHere(ExecutorId executor) const { return protocol_.runsHere(executor); }
  void send(const Message& message) { enqueue(toWire(message), 0); }
  void giveCredit(ExecutorId sender, ExecutorId receiver, const Credit& credit) {
    enqueue(toWire(sender, receiver, credit), credit.senderLife);
  }
  /// Takes the peers' places from a later record of the same generation.
  void follow(const TopologyRecord& record);

  /// Until then, a peer could die with tuples of ours and this worker would not notice.
  [[nodiscard]] bool hasMetAll() const { return strangers_ == 0; }
  [[nodiscard]] std::uint64_t malformedFrames() const { return malformed_; }

 private:
  struct Queued {
    std::string wire;
    std::uint32_t life;  // for credit
  };

  void enqueue(std::string wire, std::uint32_t life);
  void run(const std::stop_token& stop);
  void sendQueued();
  void met(std::size_t peer, bool replaces, std::vector<std::string> unconfirmed) override;
  void received(std::size_t peer, std::string_view wire) override;

  std::size_t self_;
  std::function<void()> metPeer_;
  std::atomic<std::size_t> strangers_;
  std::atomic<std::uint64_t> malformed_{0};
  std::atomic<bool> demandGrew_{false};

  std::mutex mutex_;
  std::vector<Queued> queue_;
  std::optional<std::vector<Mesh::Member>> newMembers_;
  Doorbell doorbell_;

  // The thread's own.
  std::vector<Mesh::Member> members_;
  PeerProtocol protocol_;
  std::vector<Queued> taken_;
  std::uint64_t malformedMessages_ = 0;
  Mesh mesh_;
  std::jthread thread_;
};

}  // namespace bora::internal
