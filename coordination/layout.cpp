#include "coordination/layout.hpp"

#include <fmt/core.h>

#include "coordination/cluster_store.hpp"

namespace bora::internal::zk {
namespace {

void makeFolder(Session& session, const std::string& path, Operation::Kind kind) {
  if (session.read({Request::Kind::Exists, path}).status != Status::NoNode) return;
  if (const Status made = session.commit({kind, path}).status; made != Status::NodeExists) expectOk(made, path);
}

}  // namespace

void Layout::prepare(Session& session) const {
  // Those above the root hold nothing, and other clusters may share them.
  for (std::size_t slash = 0; (slash = root.find('/', slash + 1)) != std::string::npos;) {
    makeFolder(session, root.substr(0, slash), Operation::Kind::CreateOpen);
  }
  for (const std::string& folder : {root, topologies, supervisors, nimbuses, progress}) {
    Reply acl = session.read({Request::Kind::Acl, folder});
    if (acl.status == Status::NoNode) {
      makeFolder(session, folder, Operation::Kind::Create);
      acl = session.read({Request::Kind::Acl, folder});
    }
    expectOk(acl.status, folder);
    // If there is one entry and it let us read, it is ours.
    if (acl.names != std::vector<std::string>{"digest"}) {
      throw StoreUnavailable{fmt::format(
          "ZooKeeper's node {} is open to others, so Bora did not make it; remove it or change storm.zookeeper.root",
          folder)};
    }
  }
}

void expectOk(Status status, const std::string& path) {
  if (status == Status::Ok) return;
  if (status == Status::NoAuth) {
    throw StoreUnavailable{fmt::format("ZooKeeper refuses access to {}, which belongs to another secret", path)};
  }
  throw StoreUnavailable{fmt::format("ZooKeeper's node {} was removed or changed by somebody else", path)};
}

std::vector<std::string> list(Session& session, const std::string& folder, bool watch) {
  Reply reply = session.read({Request::Kind::Children, folder, watch});
  expectOk(reply.status, folder);
  return std::move(reply.names);
}

std::vector<Reply> readChildren(Session& session, const std::string& folder, std::span<const std::string> names,
                                bool watch) {
  std::vector<Request> requests;
  requests.reserve(names.size());
  for (const std::string& name : names) requests.push_back({Request::Kind::Get, child(folder, name), watch});
  return session.readAll(requests);
}

}  // namespace bora::internal::zk
