#include "coordination/mirror.hpp"

#include <fmt/core.h>

#include <bora/task_context.hpp>

#include "coordination/json.hpp"
#include "topology-api/text.hpp"

namespace bora::internal::zk {
namespace {

StoredTopology decodeTopology(const std::string& name, const Reply& node) {
  try {
    auto record = std::make_shared<const TopologyRecord>(fromJson<TopologyRecord>(node.data));
    if (record->name != name) throw Error{fmt::format("it is that of {}", internal::quoted(record->name))};
    return {.record = std::move(record), .version = node.version};
  } catch (const Error& error) {
    return {nullptr, fmt::format("its record in ZooKeeper cannot be read: {}", error.what()), node.version};
  }
}

/// The children of `folder` to read: those that have changed and, if the folder has, those that came or went.
template <class Map>
std::vector<std::string> staleChildren(Session& session, const std::string& folder, const Inbox::Paths& changed,
                                       const Map& known) {
  std::set<std::string> stale;
  if (changed.contains(folder)) {
    for (std::string& name : list(session, folder, /*watch=*/true)) stale.insert(std::move(name));
    for (const auto& entry : known) {
      if (stale.erase(entry.first) == 0) stale.insert(entry.first);
    }
  }
  const std::string prefix = child(folder, "");
  for (auto path = changed.lower_bound(prefix); path != changed.end() && path->starts_with(prefix); ++path) {
    stale.insert(path->substr(prefix.size()));
  }
  return {stale.begin(), stale.end()};
}

}  // namespace

void Inbox::noteChange(std::string_view path) {
  const std::lock_guard lock{mutex_};
  changed_.emplace(path);
}

void Inbox::advertise(SupervisorRecord supervisor) {
  const std::lock_guard lock{mutex_};
  SupervisorRecord& entry = advertised_[supervisor.id];
  entry = std::move(supervisor);
}

bool Inbox::takeChange(const std::string& path) {
  const std::lock_guard lock{mutex_};
  return changed_.erase(path) > 0;
}

Inbox::Paths Inbox::takeChangesExcept(const std::string& kept) {
  const std::lock_guard lock{mutex_};
  Paths taken = std::exchange(changed_, {});
  changed_.insert(taken.extract(kept));
  return taken;
}

std::map<std::string, SupervisorRecord> Inbox::advertised() const {
  const std::lock_guard lock{mutex_};
  return advertised_;
}

Mirror::Mirror(Session& session, const Layout& layout, const ClusterStore::Options& options, Inbox& inbox)
    : session_(session),
      layout_(layout),
      onlyTopology_(options.onlyTopology),
      inbox_(inbox),
      election_(layout.nimbuses, options.candidate) {}

void Mirror::readAll() {
  // This server may lag behind the others, and a worker exits if its record seems to be gone.
  session_.read({Request::Kind::Sync, "/"});
  layout_.prepare(session_);
  view_ = {};
  registered_.clear();
  inbox_.noteChange(layout_.nimbuses);
  if (onlyTopology_) {
    inbox_.noteChange(child(layout_.topologies, *onlyTopology_));
  } else {
    inbox_.noteChange(layout_.topologies);
    inbox_.noteChange(layout_.supervisors);
  }
  readChanges();
}

bool Mirror::readChanges() {
  registerSupervisors();
  // The election comes first. Watches fire before later replies arrive, so a new leader then
  // finds in the inbox all that the old one wrote.
  const bool electionChanged = inbox_.takeChange(layout_.nimbuses);
  if (electionChanged) readElection();
  const Inbox::Paths changed = inbox_.takeChangesExcept(layout_.nimbuses);
  if (changed.empty()) return electionChanged;
  readTopologies(staleChildren(session_, layout_.topologies, changed, view_.topologies));
  readSupervisors(staleChildren(session_, layout_.supervisors, changed, view_.supervisors));
  registerSupervisors();
  return true;
}

void Mirror::readElection() {
  Election::Outcome outcome = election_.follow(session_);
  view_.candidates = std::move(outcome.candidates);
  view_.nimbuses.clear();
  for (const CandidateRecord& candidate : view_.candidates) view_.nimbuses.push_back(candidate.address);
  ownLead_ = std::move(outcome.ownLead);
}

void Mirror::readTopologies(const std::vector<std::string>& names) {
  std::vector<Reply> nodes = readChildren(session_, layout_.topologies, names, /*watch=*/true);
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string path = child(layout_.topologies, names[i]);
    Reply& node = nodes[i];
    // With no watch on the folder, a missing node needs its own. It may appear meanwhile.
    while (onlyTopology_ && node.status == Status::NoNode &&
           session_.read({Request::Kind::Exists, path, /*watch=*/true}).status != Status::NoNode) {
      node = session_.read({Request::Kind::Get, path, /*watch=*/true});
    }
    if (node.status == Status::Ok) {
      view_.topologies.insert_or_assign(names[i], decodeTopology(names[i], node));
      continue;
    }
    if (node.status == Status::NoAuth) node = session_.read({Request::Kind::Exists, path, /*watch=*/true});
    if (node.status == Status::NoNode) {
      view_.topologies.erase(names[i]);
    } else {
      view_.topologies.insert_or_assign(
          names[i], StoredTopology{nullptr, "its record in ZooKeeper belongs to another secret", node.version});
    }
  }
}

void Mirror::readSupervisors(const std::vector<std::string>& ids) {
  const std::vector<Reply> nodes = readChildren(session_, layout_.supervisors, ids, /*watch=*/true);
  for (std::size_t i = 0; i < ids.size(); ++i) {
    view_.supervisors.erase(ids[i]);
    if (nodes[i].status == Status::NoNode) {
      registered_.erase(ids[i]);
      continue;
    }
    try {
      auto record = fromJson<SupervisorRecord>(nodes[i].data);
      if (record.id != ids[i]) throw Error{"it has another's id"};
      view_.supervisors.emplace(ids[i], std::move(record));
    } catch (const Error& error) {
      Logger{"zookeeper"}.warn(
          fmt::format("the record of supervisor {} is passed over: {}", internal::quoted(ids[i]), error.what()));
    }
  }
}

void Mirror::registerSupervisors() {
  using enum Operation::Kind;
  for (auto& [id, record] : inbox_.advertised()) {
    if (const auto last = registered_.find(id); last != registered_.end() && last->second == record) continue;
    const std::string path = child(layout_.supervisors, id);
    // An earlier session's node is replaced in one step, so that the supervisor never seems to be gone.
    // That node may expire meanwhile.
    Status status = Status::NoNode;
    for (int attempt = 0; attempt < 3 && status != Status::Ok; ++attempt) {
      const Reply node = session_.read({Request::Kind::Exists, path});
      std::vector<Operation> write;
      if (node.status != Status::NoNode && !node.ownedBySession) write.push_back({Remove, path});
      write.push_back({node.ownedBySession ? Set : CreateEphemeral, path, toJson(record)});
      status = session_.commit(write).status;
    }
    expectOk(status, path);
    registered_[id] = std::move(record);
  }
}

}  // namespace bora::internal::zk
