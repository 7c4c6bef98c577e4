// The command line's way to a topology's workers, through their supervisors.
#pragma once

#include "cli/nimbus_client.hpp"

namespace bora::cli {

/// The worker got the query, and would not answer it.
class WorkerRefusal : public Error {
 public:
  WorkerRefusal(const std::string& text, std::size_t reasonStart) : Error(text), reasonStart_(reasonStart) {}
  /// In the worker's own words.
  [[nodiscard]] const char* reason() const { return what() + reasonStart_; }

 private:
  std::size_t reasonStart_;
};

/// Failures throw `Error`, which names the worker. Not thread-safe.
class WorkerClient {
 public:
  WorkerClient(const NimbusClient& nimbus, const internal::ClusterReport& cluster, std::string topologyId,
               const internal::Slot& slot, std::chrono::milliseconds patience = std::chrono::seconds{20});

  std::string ask(std::string_view method, std::string body);
  template <class Request, class Reply>
  Reply ask(internal::Method<Request, Reply> method, const Request& request) {
    return internal::fromJson<Reply>(ask(method.name, internal::toJson(request)));
  }

 private:
  internal::QueryAnswer relay(const internal::WorkerQuery& query);

  std::string topologyId_;
  internal::Address address_;
  std::chrono::milliseconds patience_;
  internal::RpcClient supervisor_;
};

/// Throws `Error`, which suggests the nearest, if the topology has no such component. One that is BROKEN passes.
void checkComponent(const internal::TopologyReport& topology, const std::string& component);

/// All of them, or those that run `component`. Throws `Error` if the topology has none.
std::vector<internal::WorkerReport> reportsOfWorkers(const internal::TopologyReport& topology,
                                                     const std::optional<std::string>& component);
/// A client for each of those.
std::vector<WorkerClient> workersOf(NimbusClient& nimbus, const internal::TopologyReport& topology,
                                    const std::optional<std::string>& component = {});

/// Throws `Error` if no worker of the topology answers.
internal::Explanation explanationOf(NimbusClient& nimbus, const internal::TopologyReport& topology);

}  // namespace bora::cli
