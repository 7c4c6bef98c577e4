// Works out what an operator is shown from what is kept.
#pragma once

#include "monitor/topology_book.hpp"

namespace bora::internal {

[[nodiscard]] LiveView viewOf(const TopologyBook& book, Horizon horizon, Moment now);
/// See `MetricsStore::history`.
[[nodiscard]] std::vector<ComponentHistory> historyOf(const TopologyBook& book, Moment since);

}  // namespace bora::internal
