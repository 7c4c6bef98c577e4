// Sends a worker's readings to the leading Nimbus, on a thread and a connection of their own.
#pragma once

#include <condition_variable>
#include <functional>
#include <thread>

#include "metrics/readings.hpp"
#include "transport/rpc.hpp"
#include "worker/clock.hpp"

namespace bora::internal {

/// Thread-safe. Readings are totals, so one that is lost is made up for by the next.
class ReadingSender {
 public:
  /// Both functions are called on the sender's thread. `tried` follows each reading that `hurry` asked for.
  ReadingSender(const Secret& secret, std::function<WorkerReading()> read, std::function<void()> tried);

  /// From now on a reading goes there each second, or with no Nimbus nowhere.
  void aimAt(std::optional<Address> nimbus);
  /// Has a reading taken and sent now.
  void hurry();
  /// Whether the last that `hurry` asked for has been tried, or is a second overdue.
  bool hasCaughtUp();
  /// Hurries, and waits until it has caught up.
  void flush();

 private:
  void run(const std::stop_token& stop);
  void send(const Address& nimbus);

  Secret secret_;
  std::function<WorkerReading()> read_;
  std::function<void()> tried_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::optional<Address> nimbus_;
  std::uint64_t hurried_ = 0;
  std::uint64_t served_ = 0;
  TimePoint overdueAt_;

  // The thread's own.
  std::optional<RpcClient> client_;
  std::string lastLeftOut_;
  std::jthread thread_;
};

}  // namespace bora::internal
