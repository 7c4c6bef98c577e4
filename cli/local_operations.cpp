#include "cli/local_operations.hpp"

#include <charconv>

#include <fmt/core.h>

#include "topology-api/recent_log.hpp"
#include "topology-api/text.hpp"

namespace bora::cli {
namespace {

using internal::Page;
using internal::TopologyReport;

std::uint64_t positionOf(std::string_view cursor) {
  std::uint64_t position = 0;
  return std::from_chars(cursor.begin(), cursor.end(), position).ptr == cursor.end() ? position : 0;
}

}  // namespace

RecentErrors::RecentErrors(const internal::Topology& topology) {
  secrets_.add(topology.config());
  for (const internal::ComponentSpec& component : topology.components()) secrets_.add(component.config);
}

void RecentErrors::add(const std::string& component, std::string_view text) {
  const std::lock_guard lock{mutex_};
  if (errors_.size() == kMaxErrors) errors_.pop_front();
  errors_.push_back({.time = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now()),
                     .worker = LocalOperations::workerAddress(),
                     .component = component,
                     .message = internal::abbreviated(withoutSecrets(text), kMaxMessageBytes)});
}

std::vector<internal::ErrorReport> RecentErrors::all() const {
  const std::lock_guard lock{mutex_};
  return {errors_.begin(), errors_.end()};
}

void LocalOperations::setActive(const TopologyReport& topology, bool active) {
  if (topology.status != "ACTIVE" && topology.status != "INACTIVE") {
    throw Error{fmt::format("the topology {} is {}", internal::quoted(topology.name), topology.status)};
  }
  const std::lock_guard lock{mutex_};
  active ? run_.activate() : run_.deactivate();
  isActive_ = active;
}

void LocalOperations::rebalance(const TopologyReport&, const internal::Scale&, Wait) {
  throw Error{"a local run cannot be rebalanced; submit the topology to a cluster"};
}

Page<internal::LogPiece> LocalOperations::logs(const TopologyReport&, const std::string& cursor) {
  const internal::RecentLog log = internal::recentLog(positionOf(cursor));
  Page<internal::LogPiece> page{.cursor = std::to_string(log.cursor)};
  if (!log.text.empty()) page.items.push_back({workerAddress(), errors_.withoutSecrets(log.text)});
  return page;
}

Page<internal::PeekedTuple> LocalOperations::peek(const TopologyReport&, const std::string& component,
                                                  const std::string& stream, const std::string& cursor) {
  internal::Peek peek = run_.peek({component, stream, positionOf(cursor)});
  return {std::move(peek.tuples), std::to_string(peek.cursor)};
}

internal::LogLevels LocalOperations::logLevels(const TopologyReport&) {
  const std::lock_guard lock{mutex_};
  return internal::levelsInForce(levels_);
}

void LocalOperations::setLogLevels(const TopologyReport&, const internal::LogLevels& levels) {
  const std::lock_guard lock{mutex_};
  internal::applyLogLevels(levels);
  levels_ = levels;
}

}  // namespace bora::cli
