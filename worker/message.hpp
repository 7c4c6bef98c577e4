// All that executors say to each other. Messages from one executor to another keep their order.
#pragma once

#include "topology-api/topology.hpp"
#include "worker/buffer.hpp"
#include "worker/clock.hpp"

namespace bora::internal {

enum class MessageKind : std::uint8_t {
  /// A batch: see batch_format.hpp. The only kind that needs credit. `argument` seeds its edge ids.
  Tuples,
  /// No more tuples will come from the sender. Handled after those that came before it. See markers.hpp.
  End,
  /// To a spout: `AckUpdate`s.
  Acks,
  /// From a spout to every bolt below it: whether (`argument`) it has stopped and wants them to flush.
  Draining,
  /// From a cycle to every spout above it: whether (`argument`) a back edge is overflowing.
  Throttle,
  /// Within a cycle: see cycle_ending.hpp.
  Probe,
  Report,
  /// A checkpoint's dividing line: from the coordinator to the spouts, and from there on in order with the tuples.
  Barrier,
  /// To the coordinator: an executor's snapshot is on disk, or has failed.
  Saved,
  /// From the coordinator to every executor.
  Committed,
  /// To the coordinator.
  SpoutEnded,
  /// In order with the tuples. `argument` is the time in nanoseconds, and `tuples` is 1 if the sender is idle.
  Watermark,

  /// From the worker to a spout: whether (`argument`) it is to be asked for tuples.
  Activate,
  /// From the worker to a spout: end once the pending trees are settled.
  Drain,
  /// The same, but for a restart: the spout has not finished.
  Suspend,
  /// From the worker to a spout: another worker has died, with whatever it held.
  FailPending,
};

/// The checkpoint coordinator lives in this executor's worker, and uses its address.
inline constexpr ExecutorId kCoordinator = 0;

struct Message {
  MessageKind kind = MessageKind::Tuples;
  ExecutorId from = 0;
  ExecutorId to = 0;
  std::uint64_t argument = 0;
  /// What a batch costs in credit: its tuples, and the capacity of the sender's buffer.
  std::uint32_t tuples = 0;
  std::uint32_t charge = 0;
  /// For a batch from another worker: which life of that worker its credit is owed to.
  std::uint32_t senderLife = 0;
  Buffer body{};
  /// For a batch: when it reached the receiver's inbox.
  TimePoint arrivedAt{};
};

/// Whether a receiver that has only just gone to sleep is woken.
enum class Urgency : std::uint8_t { Soon, Now };

/// What a receiver gives back for the batches that it has executed.
struct Credit {
  std::uint64_t tuples = 0;
  std::uint64_t bytes = 0;
  /// How many tuples the sender should have outstanding from now on.
  std::uint32_t window = 0;
  std::uint32_t senderLife = 0;
};

/// One entry of an `Acks` message: this byte, the root, and the edges to XOR.
enum class AckUpdate : std::uint8_t { Xor, Fail, ResetTimeout };
inline constexpr std::size_t kAckUpdateBytes = 17;

inline void appendAck(Buffer& acks, AckUpdate update, std::uint64_t root, std::uint64_t edges) {
  char* const out = acks.next();
  acks.advanceTo(out + kAckUpdateBytes);
  out[0] = static_cast<char>(update);
  std::memcpy(out + 1, &root, sizeof root);
  std::memcpy(out + 1 + sizeof root, &edges, sizeof edges);
}

}  // namespace bora::internal
