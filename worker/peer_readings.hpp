// The readings of a topology's other workers, fetched only when a task of this one asks.
//
// A peer has one question open at most, so nothing piles up for one that is away.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "metrics/readings.hpp"

namespace bora::internal {

/// Thread-safe. In a local run there are no peers.
class PeerReadings {
 public:
  /// Rises with each request.
  using Round = std::uint64_t;

  /// Only before any task runs. `wake` is called on the asker's thread, and should lead to `takeQuestions`.
  void connect(std::size_t self, std::size_t workers, std::function<void()> wake);
  [[nodiscard]] std::size_t self() const { return self_; }

  // For tasks.

  Round request();
  [[nodiscard]] bool allAnswered(Round round) const;
  /// Those that were taken after the request.
  [[nodiscard]] std::vector<WorkerReading> answers(Round round) const;

  // For the thread that talks to the peers.

  /// A new process is there, which has no question open.
  void meet(std::size_t peer);
  /// The peers to ask now. It takes no lock if there is no news.
  std::vector<std::size_t> takeQuestions();
  /// Unset for an answer that could not be read.
  void hear(std::size_t peer, std::optional<WorkerReading> reading);

 private:
  struct Peer {
    bool canBeAsked = false;
    Round asked = 0;
    Round answered = 0;
    std::optional<WorkerReading> reading{};
  };

  std::size_t self_ = 0;
  std::function<void()> wake_ = [] {};
  std::atomic<bool> hasNews_{false};
  mutable std::mutex mutex_;
  Round round_ = 0;
  std::map<std::size_t, Peer> peers_;
};

}  // namespace bora::internal
