// Feeds the `MetricsStore` and the autoscalers on a thread of its own, so that neither large readings nor the store's
// readers hold up heartbeats.
#pragma once

#include <condition_variable>
#include <deque>
#include <thread>
#include <variant>

#include "monitor/metrics_store.hpp"
#include "nimbus/autoscaler.hpp"
#include "os/occasionally.hpp"

namespace bora::internal {

/// Thread-safe. The store gets all in the order of the calls, so it knows of a topology before its first reading, and
/// has the last by the time that it shows the end.
class Observer {
 public:
  explicit Observer(MetricsStore& metrics);

  void follow(Overview overview);
  /// Takes an encoded `WorkerReading`. Throws `Error` if too many wait: the worker's next has the same totals.
  void hear(std::string_view reading);
  /// Those since the last call.
  std::vector<ScalingOrder> takeOrders();
  /// Logs a step that was taken, or a remark, and keeps it for the topology's view.
  void record(const std::string& name, const std::string& id, ScalingStep step) const;

 private:
  struct News {
    std::variant<Overview, std::string> content;
    Moment time;
  };

  void run(const std::stop_token& stop);
  void digest(News news);
  void autoscale(Moment time);

  MetricsStore& metrics_;
  const Logger log_{"nimbus"};

  std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::deque<News> waiting_;
  std::size_t waitingBytes_ = 0;
  std::vector<ScalingOrder> orders_;

  // The thread's own.
  /// A worker of another release would be worth a warning twice a second.
  Occasionally warnings_;
  TimePoint autoscaleAt_;
  std::map<std::string, Autoscaler> autoscalers_;  // by topology id

  std::jthread thread_;
};

}  // namespace bora::internal
