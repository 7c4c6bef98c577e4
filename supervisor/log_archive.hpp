// The logs and errors of all topologies that have run under one supervisor.
#pragma once

#include <set>

#include "supervisor/local_folder.hpp"
#include "worker/cluster/log_folder.hpp"

namespace bora::internal {

/// Methods that take a topology's id throw `Error` for text that is none.
class LogArchive {
 public:
  static constexpr std::size_t kMaxErrorsServed = 300;
  static constexpr std::size_t kMaxLogBytesServed = std::size_t{1} << 20U;

  /// For the topologies that have no worker here any more.
  struct Retention {
    /// Since the last write.
    std::chrono::seconds age = std::chrono::days{7};
    /// Of all of them together.
    std::uint64_t bytes = std::uint64_t{1} << 30U;
    std::size_t topologies = 1'000;
  };

  LogArchive(const LocalFolder& local, std::string host) : local_(local), host_(std::move(host)) {}

  [[nodiscard]] LogFolder folderOf(std::string_view id, std::uint16_t port) const;

  /// The latest, oldest first.
  [[nodiscard]] std::vector<ErrorReport> errors(std::string_view id) const;
  /// A line that is too long for one reply is broken.
  [[nodiscard]] LogReply read(const LogRequest& request) const;
  /// Serves `supervisor_rpc::kLogTail`.
  [[nodiscard]] LogReply tail(const LogRequest& request) const;

  /// Discards topologies that are not `inUse`, those written longest ago first, until the rest fit `retention`.
  void prune(const std::set<std::string>& inUse, const Retention& retention) const;

 private:
  [[nodiscard]] std::filesystem::path topologyFolder(std::string_view id) const;

  const LocalFolder& local_;
  std::string host_;
};

}  // namespace bora::internal
