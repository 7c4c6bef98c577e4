// The command line's way to the supervisors, which keep the logs and errors.
#pragma once

#include <set>

#include "cli/nimbus_client.hpp"

namespace bora::cli {

/// Asks each supervisor, since any may have run a worker of a topology. Says on standard error which
/// ones do not answer, once for each outage, and spares them for a while. Not thread-safe.
class SupervisorClients {
 public:
  explicit SupervisorClients(NimbusClient& nimbus) : nimbus_(nimbus) {}

  /// Learns which supervisors are alive, and says which workers of `topology` have none.
  void refresh(const internal::TopologyReport& topology);

  /// `ask` also gets the supervisor's id. Returns false if there are supervisors and none answered.
  bool askEach(const std::function<void(const std::string&, internal::RpcClient&)>& ask);

  /// Those of all supervisors, oldest first. Nothing, if `askEach` would return false.
  std::optional<std::vector<internal::ErrorReport>> errorsOf(const std::string& topologyId);

 private:
  struct Link {
    internal::RpcClient client;
    std::chrono::steady_clock::time_point sparedUntil{};
  };

  void reportSilence(const std::string& supervisor, const std::string& sentence);

  NimbusClient& nimbus_;
  std::map<std::string, Link> links_;
  std::set<std::string> silent_;
};

}  // namespace bora::cli
