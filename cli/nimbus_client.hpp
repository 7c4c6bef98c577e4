// The command line's way to the leading Nimbus.
#pragma once

#include <list>

#include "cli/verb.hpp"
#include "coordination/cluster_config.hpp"
#include "coordination/json.hpp"
#include "transport/rpc.hpp"

namespace bora::cli {

/// For a request that a daemon answers from memory or a local file.
inline constexpr std::chrono::milliseconds kReadTimeout{2'000};
/// For one that makes Nimbus write to ZooKeeper.
inline constexpr std::chrono::milliseconds kWriteTimeout{5'000};

/// Tries the seeds and the Nimbuses that they name, and waits out an election. When it gives up, it
/// throws `Unavailable` with the most telling cause. Not thread-safe.
class NimbusClient {
 public:
  /// Reads the config and the secret that `kConfigFileOption` or BORA_HOME leads to. Sends nothing.
  explicit NimbusClient(const Arguments& arguments);
  /// For use within the Nimbus that has this config. It asks that one first, and each only once.
  NimbusClient(internal::ClusterConfig config, const internal::Secret& secret);

  [[nodiscard]] const internal::ClusterConfig& config() const { return config_; }
  [[nodiscard]] const internal::Secret& secret() const { return secret_; }

  /// Runs `attempt` on one Nimbus after another, until it neither finds a standby nor loses its server.
  /// Throws `NoSuchTopology` if the leader says so.
  void withLeader(const std::function<void(internal::RpcClient&)>& attempt);

  /// For requests that may be repeated.
  template <class Request, class Reply>
  Reply call(internal::Method<Request, Reply> method, const Request& request,
             std::chrono::milliseconds timeout = kReadTimeout) {
    Reply reply;
    withLeader([&](internal::RpcClient& nimbus) { reply = internal::call(nimbus, method, request, timeout); });
    return reply;
  }

  internal::ClusterReport cluster();
  internal::TopologyReport describe(const std::string& name);
  /// Nothing, once `name` no longer stands for the topology with this id.
  std::optional<internal::TopologyReport> describe(const std::string& name, const std::string& id);

  /// From now on, outlasts a restart of all Nimbuses too: for a command whose work is under way.
  void bePatient() { patience_ = Patience::Outage; }
  /// From now on, tries each Nimbus once: for a caller that will ask again.
  void beImpatient() { patience_ = Patience::Nothing; }

 private:
  class Failures;
  /// What it waits out.
  enum class Patience : std::uint8_t { Nothing, Election, Outage };

  void learn(const std::vector<internal::Address>& addresses);
  void learnFrom(internal::RpcClient& standby);
  [[nodiscard]] std::chrono::milliseconds patienceAfter(const Failures& failures) const;

  bool usesHome_;
  internal::ClusterConfig config_;
  internal::Secret secret_;
  std::list<internal::RpcClient> nimbuses_;  // the last one to have served comes first
  Patience patience_ = Patience::Election;
};

}  // namespace bora::cli
