#include "cli/supervisor_clients.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "cli/in_parallel.hpp"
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

bool SupervisorClients::askEach(const Ask& ask) {
  bool answered = false;
  for (auto& [id, link] : links_) {
    if (askOne(id, link, ask)) answered = true;
  }
  return answered || (links_.empty() && silent_.empty());
}

bool SupervisorClients::askAllAtOnce(const Ask& ask) {
  std::atomic<bool> answered{false};
  inParallel(links_.size(), [&](std::size_t index) {
    auto& [id, link] = *std::next(links_.begin(), static_cast<std::ptrdiff_t>(index));
    if (askOne(id, link, ask)) answered = true;
  });
  return answered || (links_.empty() && silent_.empty());
}

bool SupervisorClients::askOne(const std::string& id, Link& link, const Ask& ask) {
  const Clock::time_point askedAt = Clock::now();
  if (askedAt < link.sparedUntil) return false;
  try {
    ask(id, link.client);
  } catch (const internal::RpcError& error) {
    if (Clock::now() - askedAt >= kReadTimeout) link.sparedUntil = Clock::now() + kSpareTime;
    reportSilence(id,
                  fmt::format("the supervisor at {} did not answer ({})", link.client.server().text(), error.what()));
    return false;
  }
  const std::lock_guard lock{silentMutex_};
  silent_.erase(id);
  return true;
}

std::optional<std::vector<internal::ErrorReport>> SupervisorClients::errorsOf(const std::string& topologyId) {
  std::mutex mutex;
  std::vector<internal::ErrorReport> errors;
  const bool answered = askAllAtOnce([&](const std::string& /*id*/, internal::RpcClient& supervisor) {
    auto own = internal::call(supervisor, internal::supervisor_rpc::kErrors, {topologyId}, kReadTimeout);
    const std::lock_guard lock{mutex};
    std::ranges::move(own, std::back_inserter(errors));
  });
  if (!answered) return std::nullopt;
  std::ranges::stable_sort(errors, {}, [](const auto& error) { return std::tie(error.time, error.worker); });
  return errors;
}

void SupervisorClients::reportSilence(const std::string& supervisor, const std::string& sentence) {
  const std::lock_guard lock{silentMutex_};
  if (silent_.insert(supervisor).second && silence_ == Silence::Said) tell(sentence + ", so what it holds is missing");
}

}  // namespace bora::cli
