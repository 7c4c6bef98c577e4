#include "cli/supervisor_clients.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "cli/messages.hpp"

namespace bora::cli {
namespace {

using Clock = std::chrono::steady_clock;

/// After a timeout. Asking again at once would hold up the others most of the time.
constexpr std::chrono::seconds kSpareTime{5};

}  // namespace

void SupervisorClients::refresh(const internal::TopologyReport& topology) {
  std::map<std::string, Link> live;
  for (const internal::SupervisorRecord& supervisor : nimbus_.cluster().supervisors) {
    auto known = links_.extract(supervisor.id);
    if (known && known.mapped().client.server() == supervisor.address) {
      live.insert(std::move(known));
    } else {
      live.emplace(supervisor.id, Link{{nimbus_.secret(), supervisor.address}});
    }
  }
  links_ = std::move(live);

  for (const internal::WorkerReport& worker : topology.workers) {
    const internal::Slot& slot = worker.assignment.slot;
    if (links_.contains(slot.supervisor)) continue;
    reportSilence(slot.supervisor, fmt::format("the supervisor of the worker at {} is down", slot.address.text()));
  }
}

bool SupervisorClients::askEach(const std::function<void(const std::string&, internal::RpcClient&)>& ask) {
  bool answered = false;
  for (auto& [id, link] : links_) {
    const Clock::time_point askedAt = Clock::now();
    if (askedAt < link.sparedUntil) continue;
    try {
      ask(id, link.client);
      answered = true;
      silent_.erase(id);
    } catch (const internal::RpcError& error) {
      if (Clock::now() - askedAt >= kReadTimeout) link.sparedUntil = Clock::now() + kSpareTime;
      reportSilence(id,
                    fmt::format("the supervisor at {} did not answer ({})", link.client.server().text(), error.what()));
    }
  }
  return answered || (links_.empty() && silent_.empty());
}

std::optional<std::vector<internal::ErrorReport>> SupervisorClients::errorsOf(const std::string& topologyId) {
  std::vector<internal::ErrorReport> errors;
  const bool answered = askEach([&](const std::string& /*id*/, internal::RpcClient& supervisor) {
    auto own = internal::call(supervisor, internal::supervisor_rpc::kErrors, {topologyId}, kReadTimeout);
    std::ranges::move(own, std::back_inserter(errors));
  });
  if (!answered) return std::nullopt;
  std::ranges::stable_sort(errors, {}, &internal::ErrorReport::time);
  return errors;
}

void SupervisorClients::reportSilence(const std::string& supervisor, const std::string& sentence) {
  if (silent_.insert(supervisor).second) tell(sentence + ", so what it holds is missing");
}

}  // namespace bora::cli
