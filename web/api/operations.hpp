// What the routes need beyond metrics. A cluster and a local run each have their own.
#pragma once

#include "coordination/protocol.hpp"
#include "topology-api/log_levels.hpp"

namespace bora::internal {

/// A cursor is opaque UTF-8 text: empty at first, and then that of the last page. One that is not understood counts
/// as empty.
template <class Item>
struct Page {
  std::vector<Item> items{};
  std::string cursor{};
};

/// A daemon or a worker did not answer. The same request may succeed later.
class Unavailable : public Error {
 public:
  using Error::Error;
};

/// Thread-safe. No call waits for more than a few seconds, or for a change to be complete. Each throws `Unavailable`,
/// or `Error` for a request that is refused.
class Operations {
 public:
  using Wait = std::optional<std::chrono::milliseconds>;

  virtual ~Operations() = default;

  /// False for a local run, which has neither daemons nor `rebalance`.
  [[nodiscard]] virtual bool isCluster() const = 0;
  /// The cluster's settings by key, with no secret.
  virtual Config::Entries configuration() = 0;

  virtual void setActive(const TopologyReport& topology, bool active) = 0;
  virtual void rebalance(const TopologyReport& topology, const Scale& scale, Wait wait) = 0;
  virtual void kill(const TopologyReport& topology, Wait wait) = 0;

  /// Oldest first, from those that answer.
  virtual std::vector<ErrorReport> errors(const TopologyReport& topology) = 0;
  /// The first page has the latest lines, and each is of 256 KiB at most.
  virtual Page<LogPiece> logs(const TopologyReport& topology, const std::string& cursor) = 0;
  /// See `PeekQuery`.
  virtual Page<PeekedTuple> peek(const TopologyReport& topology, const std::string& component,
                                 const std::string& stream, const std::string& cursor) = 0;
  virtual LogLevels logLevels(const TopologyReport& topology) = 0;
  virtual void setLogLevels(const TopologyReport& topology, const LogLevels& levels) = 0;
};

}  // namespace bora::internal
