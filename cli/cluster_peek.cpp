#include "cli/cluster_peek.hpp"

#include <mutex>

#include "cli/in_parallel.hpp"
#include "cli/worker_client.hpp"

namespace bora::cli {
namespace {

/// At other times, a worker may refuse a query that is in order.
bool isRunning(internal::WorkerState state) {
  return state == internal::WorkerState::Active || state == internal::WorkerState::Inactive;
}

}  // namespace

ClusterPeek peekAtWorkers(NimbusClient& nimbus, const internal::TopologyReport& topology, const std::string& component,
                          const std::string& stream, ClusterCursor& cursor) {
  const std::vector<internal::WorkerReport> workers = reportsOfWorkers(topology, component);
  const internal::ClusterReport cluster = nimbus.cluster();
  ClusterCursor next;
  std::vector<std::string*> positions;
  for (const internal::WorkerReport& worker : workers) {
    const internal::Slot& slot = worker.assignment.slot;
    const std::string port = std::to_string(slot.address.port);
    std::string& position = next[slot.supervisor][port];
    position = cursor[slot.supervisor].try_emplace(port, "0").first->second;
    positions.push_back(&position);
  }

  std::mutex mutex;
  ClusterPeek all;
  const auto noteSilence = [&](const Error& error) {
    const std::lock_guard lock{mutex};
    all.silences.emplace_back(error.what());
  };
  inParallel(workers.size(), [&](std::size_t index) {
    try {
      WorkerClient worker{nimbus, cluster, topology.id, workers[index].assignment.slot, kReadTimeout};
      internal::Peek own = worker.ask(internal::worker_rpc::kPeek, {component, stream, std::stoull(*positions[index])});
      *positions[index] = std::to_string(own.cursor);
      const std::lock_guard lock{mutex};
      std::ranges::move(own.tuples, std::back_inserter(all.tuples));
      all.answered = true;
    } catch (const WorkerRefusal& refusal) {
      if (isRunning(workers[index].state)) throw Error{refusal.reason()};
      noteSilence(refusal);
    } catch (const Error& error) {
      noteSilence(error);
    }
  });
  cursor = std::move(next);
  std::ranges::stable_sort(all.tuples, {}, &internal::PeekedTuple::time);
  return all;
}

}  // namespace bora::cli
