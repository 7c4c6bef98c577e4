// What users may ask of a topology. Each function checks a request and returns the record that
// follows from it, or throws `Error` with the reason to refuse.
#pragma once

#include "nimbus/autoscaler.hpp"
#include "nimbus/topology_keeper.hpp"

namespace bora::internal {

TopologyRecord submitted(const Submission& submission, const SlotMarket& market, std::chrono::sys_seconds now);
TopologyRecord replaced(TopologyRecord record, const Program& program, const SlotMarket& market,
                        const std::optional<From>& from = {});
TopologyRecord rebalanced(TopologyRecord record, const ChangeRequest& request, const SlotMarket& market);
/// Unset if anything has happened to the topology since it was measured.
std::optional<TopologyRecord> autoscaled(const TopologyRecord& record, const ScalingOrder& order,
                                         const SlotMarket& market);
TopologyRecord activated(TopologyRecord record, bool active);
TopologyRecord withNote(TopologyRecord record, const NoteRequest& request, std::chrono::system_clock::time_point now);
TopologyRecord withSavepoint(TopologyRecord record, const SavepointRequest& request);
TopologyRecord killed(TopologyRecord record, const ChangeRequest& request);

}  // namespace bora::internal
