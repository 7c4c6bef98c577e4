// A standalone ZooKeeper server for one machine, from Debian's package.
#pragma once

#include <filesystem>
#include <vector>

#include "os/address.hpp"

namespace bora::internal {

/// Writes zoo.cfg in `folder`, which also gets the data, for a server on 127.0.0.1:`port`. Returns the
/// command that runs it in the foreground; its first word is an absolute path. Data from an earlier run
/// is kept. Throws `Error` if Java or ZooKeeper is not installed.
std::vector<std::string> prepareZooKeeperServer(const std::filesystem::path& folder, std::uint16_t port);

/// Whether a ZooKeeper server there is ready for clients. It waits a second at most for each step.
bool zooKeeperAnswers(const Address& address);

}  // namespace bora::internal
