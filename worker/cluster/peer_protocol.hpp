// What a worker says to its peers, and does with what they say. It has no socket and no thread: see `Exchange`.
#pragma once

#include "coordination/records.hpp"
#include "worker/cluster/board_follower.hpp"
#include "worker/cluster/peer_ledger.hpp"
#include "worker/worker.hpp"

namespace bora::internal {

/// Whether `topology` has the header's two executors, and the one ever sends its kind of message to the other.
bool hasRoute(const Topology& topology, const WireHeader& header);

/// For one thread, but for `runsHere`.
class PeerProtocol {
 public:
  using Send = std::function<void(std::size_t peer, std::string wire)>;

  PeerProtocol(const Topology& topology, const std::vector<WorkerAssignment>& workers, std::size_t self,
               WorkerBoard& board, Send send);
  PeerProtocol(const PeerProtocol&) = delete;
  PeerProtocol& operator=(const PeerProtocol&) = delete;
  ~PeerProtocol() = default;

  [[nodiscard]] bool runsHere(ExecutorId executor) const { return workerOf_[executor] == self_; }
  /// Before the calls below. `worker` must outlast them.
  void serve(Worker& worker) { worker_ = &worker; }

  /// An executor's message, or credit that is owed to this `life` of a peer.
  void send(std::string wire, std::uint32_t life);
  /// For the notes and readings that are due. Returns when to be called again.
  TimePoint askQuestions(bool demandGrew);

  /// For each process that is at `peer`, before anything that it says.
  void meet(std::size_t peer);
  /// After `meet`, if the process replaces another. See `Mesh::Listener`.
  void restart(std::size_t peer, std::vector<std::string> unconfirmed);
  /// Returns false if the message is malformed, and so dropped.
  [[nodiscard]] bool receive(std::size_t peer, std::string_view wire);

 private:
  [[nodiscard]] bool accept(std::size_t peer, std::string_view wire);
  [[nodiscard]] bool acceptAboutBoard(std::size_t peer, std::string_view wire);
  [[nodiscard]] bool acceptReading(std::size_t peer, std::string_view wire);
  void sendReading(std::size_t peer);
  void passOver(const Message& batch, AckUpdate verdict);

  const Topology& topology_;
  WorkerBoard& board_;
  std::size_t self_;
  std::vector<std::size_t> workerOf_;  // by executor
  bool mayRepeat_;
  Send send_;
  Worker* worker_ = nullptr;
  std::vector<PeerLedger> ledgers_;
  std::vector<BoardFollower> followers_;
};

}  // namespace bora::internal
