// The command line's way to the supervisors, which keep the logs and errors.
#pragma once

#include <mutex>
#include <set>

#include "cli/nimbus_client.hpp"

namespace bora::cli {

/// Asks each supervisor, since any may have run a worker of a topology. Says on standard error which
/// ones do not answer, once for each outage, and spares them for a while. Not thread-safe.
class SupervisorClients {
 public:
  enum class Silence : std::uint8_t { Said, Unsaid };
  /// It also gets the supervisor's id.
  using Ask = std::function<void(const std::string&, internal::RpcClient&)>;

  explicit SupervisorClients(NimbusClient& nimbus, Silence silence = Silence::Said)
      : nimbus_(nimbus), silence_(silence) {}

  /// Learns which supervisors are alive, and says which workers of `topology` have none.
  void refresh(const internal::TopologyReport& topology);

  /// Returns false if there are supervisors and none answered.
  bool askEach(const Ask& ask);
  /// The same, with `ask` on several threads.
  bool askAllAtOnce(const Ask& ask);

  /// Those of all supervisors, oldest first. Nothing, if `askEach` would return false.
  std::optional<std::vector<internal::ErrorReport>> errorsOf(const std::string& topologyId);

 private:
  struct Link {
    internal::RpcClient client;
    std::chrono::steady_clock::time_point sparedUntil{};
  };

  /// Thread-safe for different links.
  bool askOne(const std::string& id, Link& link, const Ask& ask);
  void reportSilence(const std::string& supervisor, const std::string& sentence);

  NimbusClient& nimbus_;
  Silence silence_;
  std::map<std::string, Link> links_;
  std::mutex silentMutex_;
  std::set<std::string> silent_;
};

}  // namespace bora::cli
