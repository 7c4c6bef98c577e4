#include "cli/nimbus_client.hpp"

#include <algorithm>
#include <thread>

#include <fmt/format.h>

#include "cli/cluster_arguments.hpp"
#include "topology-api/text.hpp"
#include "web/api/operations.hpp"

namespace bora::cli {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using internal::Address;
using internal::RpcClient;
using internal::RpcError;
namespace rpc = internal::nimbus_rpc;

constexpr std::size_t kMaxNimbuses = 64;
constexpr auto kRetryPause = 50ms;
/// For a Nimbus that has just been started to listen.
constexpr auto kStartTime = 500ms;
/// For a Nimbus to reach another ZooKeeper server, or to take a lead that is free.
constexpr auto kSettleTime = 2'500ms;
constexpr auto kOutageTime = 30s;

internal::Secret loadSecret(const internal::ClusterConfig& config, bool usesHome) {
  const std::filesystem::path home = usesHome ? internal::boraHome() : "";
  std::error_code ignored;
  if (usesHome && !exists(home / "bora.yaml", ignored) && !exists(config.secretFile, ignored)) {
    throw Error{fmt::format(
        "no cluster is configured in {}; start one with 'bora cluster up', or name its bora.yaml with --config",
        internal::quoted(home.native()))};
  }
  return internal::Secret::load(config.secretFile);
}

}  // namespace

/// Why each Nimbus failed, in one pass over them all.
class NimbusClient::Failures {
 public:
  void add(const Address& address, const RpcError& error) {
    const std::string text = error.what();
    const bool namesAddress = text.find(address.text()) != std::string::npos;
    causes_[error.code()].push_back(namesAddress ? text : fmt::format("{}: {}", address.text(), text));
  }

  [[nodiscard]] bool has(RpcError::Code code) const { return causes_.contains(code); }

  [[nodiscard]] std::string explain(bool usesHome) const {
    using enum RpcError::Code;
    if (has(NotLeader)) return "no Nimbus leads the cluster: " + listed(NotLeader);
    if (has(WrongSecret)) return "Nimbus refuses this secret: " + listed(WrongSecret);
    if (has(TimedOut)) return "Nimbus does not answer: " + listed(TimedOut);
    return "Nimbus is unreachable: " + listed(Unreachable) +
           (usesHome ? "; 'bora cluster up' starts a cluster on this machine" : "");
  }

 private:
  [[nodiscard]] std::string listed(RpcError::Code code) const {
    return fmt::to_string(fmt::join(causes_.at(code), "; "));
  }

  std::map<RpcError::Code, std::vector<std::string>> causes_;
};

NimbusClient::NimbusClient(const Arguments& arguments)
    : usesHome_(!configFile(arguments)),
      config_(internal::ClusterConfig::load(configFile(arguments))),
      secret_(loadSecret(config_, usesHome_)) {
  learn(config_.nimbusSeeds);
  if (nimbuses_.empty()) throw Error{"nimbus.seeds names no Nimbus"};
}

NimbusClient::NimbusClient(internal::ClusterConfig config, const internal::Secret& secret)
    : usesHome_(false), config_(std::move(config)), secret_(secret), patience_(Patience::Nothing) {
  learn(config_.nimbusPort == 0 ? config_.nimbusSeeds : std::vector<Address>{{config_.host, config_.nimbusPort}});
  if (nimbuses_.empty()) throw Error{"nimbus.seeds names no Nimbus"};
}

void NimbusClient::withLeader(const std::function<void(RpcClient&)>& attempt) {
  std::optional<Clock::time_point> firstFailure;
  while (true) {
    Failures failures;
    // The list may grow during the pass.
    for (auto nimbus = nimbuses_.begin(); nimbus != nimbuses_.end(); ++nimbus) {
      try {
        attempt(*nimbus);
        nimbuses_.splice(nimbuses_.begin(), nimbuses_, nimbus);
        return;
      } catch (const RpcError& error) {
        if (error.code() == RpcError::Code::NotFound) throw NoSuchTopology{error.what()};
        if (error.code() == RpcError::Code::Refused) throw;
        if (!firstFailure) firstFailure = Clock::now();
        failures.add(nimbus->server(), error);
        if (error.code() == RpcError::Code::NotLeader) learnFrom(*nimbus);
      }
    }
    if (Clock::now() - *firstFailure >= patienceAfter(failures)) {
      throw internal::Unavailable{failures.explain(usesHome_)};
    }
    std::this_thread::sleep_for(kRetryPause);
  }
}

std::chrono::milliseconds NimbusClient::patienceAfter(const Failures& failures) const {
  using enum RpcError::Code;
  if (patience_ == Patience::Nothing) return 0ms;
  if (patience_ == Patience::Outage) return config_.sessionTimeout + kOutageTime;
  if (!failures.has(NotLeader) && !failures.has(TimedOut)) return failures.has(WrongSecret) ? 0ms : kStartTime;
  if (nimbuses_.size() == 1) return kSettleTime;
  if (!failures.has(Unreachable) && !failures.has(TimedOut)) return config_.sessionTimeout + kSettleTime;
  // A standby takes over once the leader's session has expired. If ZooKeeper's own leader went down with
  // the same machine, that clock starts only when it has been replaced.
  return 2 * config_.sessionTimeout + kSettleTime;
}

void NimbusClient::learn(const std::vector<Address>& addresses) {
  for (const Address& address : addresses) {
    const bool known = std::ranges::find(nimbuses_, address, &RpcClient::server) != nimbuses_.end();
    if (!known && nimbuses_.size() < kMaxNimbuses) nimbuses_.emplace_back(secret_, address);
  }
}

void NimbusClient::learnFrom(RpcClient& standby) {
  try {
    learn(internal::call(standby, rpc::kCluster, {}, kReadTimeout).nimbuses);
  } catch (const RpcError&) {  // NOLINT(bugprone-empty-catch): its first failure is the one to report
  }
}

internal::ClusterReport NimbusClient::cluster() {
  internal::ClusterReport report = call(rpc::kCluster, {});
  learn(report.nimbuses);
  return report;
}

internal::TopologyReport NimbusClient::describe(const std::string& name) {
  return call(rpc::kDescribe, {name});
}

std::optional<internal::TopologyReport> NimbusClient::describe(const std::string& name, const std::string& id) {
  try {
    internal::TopologyReport report = describe(name);
    if (report.id == id) return report;
    return std::nullopt;
  } catch (const NoSuchTopology&) {
    return std::nullopt;
  }
}

}  // namespace bora::cli
