// Copies a few of the tuples that one component's tasks emit, for whoever peeks.
//
// Each query lets the tasks copy about `Peek::kMaxTuples` more between them. So the cost goes by the queries and not by
// the stream's rate, and with no query there is none.
#pragma once

#include <atomic>
#include <deque>
#include <mutex>

#include "topology-api/peek.hpp"
#include "topology-api/topology.hpp"
#include "worker/clock.hpp"

namespace bora::internal {

/// Thread-safe.
class Tap {
 public:
  /// One stream of one task.
  class Outlet {
   public:
    /// Whether the next tuple should be offered.
    [[nodiscard]] bool isOpen() const { return isOpen_.load(std::memory_order_relaxed); }

   private:
    friend class Tap;

    std::atomic<bool> isOpen_{false};
    // Under the tap's mutex.
    std::size_t allowance_ = 0;
    TimePoint closesAt_;
  };

  explicit Tap(const ComponentSpec& component);

  /// Before any other call. `outlet` must outlive the last of them.
  void attach(Outlet& outlet, std::size_t stream) { outlets_[stream].push_back(&outlet); }
  void offer(Outlet& outlet, const Tuple& tuple);
  /// Throws `TopologyError` if there is no such stream.
  Peek peek(const PeekQuery& query);

 private:
  struct Copy {
    std::uint64_t serial;
    PeekedTuple tuple;
  };

  /// Whether the tuple is to be copied.
  bool spend(Outlet& outlet, std::size_t bytes);
  /// Needs `mutex_`.
  void open(const std::string& stream);

  const ComponentSpec& component_;
  std::vector<std::vector<Outlet*>> outlets_;  // by stream
  std::mutex mutex_;
  std::deque<Copy> copies_;
  std::uint64_t lastSerial_;
};

}  // namespace bora::internal
