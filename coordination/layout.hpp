// Where things are in ZooKeeper. docs/formats.md has the picture.
#pragma once

#include "coordination/session.hpp"

namespace bora::internal::zk {

struct Layout {
  explicit Layout(std::string rootPath) : root(std::move(rootPath)) {}

  /// Makes the folders that are missing. Throws `StoreUnavailable` unless all are for this password alone.
  void prepare(Session& session) const;

  std::string root;
  std::string topologies = root + "/topologies";
  std::string supervisors = root + "/supervisors";
  std::string nimbuses = root + "/nimbuses";
  std::string progress = root + "/progress";
  std::string killed = root + "/killed";
};

inline std::string child(const std::string& folder, std::string_view name) {
  return folder + '/' + std::string{name};
}

/// Throws `StoreUnavailable` unless the status is `Ok`. For nodes without which nothing works.
void expectOk(Status status, const std::string& path);

/// The children of a folder that must exist.
std::vector<std::string> list(Session& session, const std::string& folder, bool watch = false);

/// Reads these children of `folder`, pipelined.
std::vector<Reply> readChildren(Session& session, const std::string& folder, std::span<const std::string> names,
                                bool watch = false);

}  // namespace bora::internal::zk
