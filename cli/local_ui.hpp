// The web UI of `bora run --ui`.
#pragma once

#include <thread>

#include "cli/local_operations.hpp"
#include "monitor/metrics_store.hpp"
#include "web/server.hpp"

namespace bora::cli {

/// Does for one local run what Nimbus does for a cluster: gathers its readings, and serves them on loopback.
class LocalUi {
 public:
  /// Before the run starts, so that a port that is taken costs nothing and the first log lines are kept.
  /// Throws `Error`.
  static void prepare(std::uint16_t port);

  /// `run` and `errors` must outlive it. Port 0 takes a free one. Throws `Error`.
  LocalUi(internal::LocalRun& run, const RecentErrors& errors, const internal::Topology& topology,
          const std::string& fallbackName, std::uint16_t port);

  [[nodiscard]] std::string signInLink() const { return internal::signInLink(server_.url(), tokens_.admin); }
  /// Whether someone has asked, through the UI or the REST API, for the run to stop.
  [[nodiscard]] bool isKilled() const { return operations_.isKilled(); }

 private:
  [[nodiscard]] internal::TopologyReport report();
  void refresh();
  void keepFresh(const std::stop_token& stop);

  internal::LocalRun& run_;
  const RecentErrors& errors_;
  /// What never changes.
  const internal::TopologyReport outline_;
  const internal::HttpTokens tokens_ = internal::HttpTokens::random();
  LocalOperations operations_;
  internal::MetricsStore metrics_;
  internal::HttpServer server_;
  std::jthread refresher_;
};

}  // namespace bora::cli
