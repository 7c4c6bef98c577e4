#include "coordination/election.hpp"

#include <algorithm>

#include "coordination/json.hpp"
#include "coordination/this_daemon.hpp"

namespace bora::internal::zk {
namespace {

/// The ten digits that ZooKeeper appends, or nothing if `name` does not end so.
std::string_view sequenceOf(std::string_view name) {
  const std::string_view digits = name.substr(name.rfind('-') + 1);
  return digits.size() == 10 && digits.find_first_not_of("0123456789") == std::string_view::npos ? digits : "";
}

std::optional<CandidateRecord> recordIn(std::string_view data) {
  try {
    return fromJson<CandidateRecord>(data);
  } catch (const Error&) {
    return std::nullopt;  // It keeps its place: it may be a newer release that leads.
  }
}

}  // namespace

Election::Election(std::string folder, std::optional<Address> candidate)
    : folder_(std::move(folder)), candidate_(std::move(candidate)) {}

std::vector<Election::Node> Election::readNodes(Session& session) const {
  std::vector<std::string> names = list(session, folder_, /*watch=*/true);
  std::erase_if(names, [](const std::string& name) { return sequenceOf(name).empty(); });
  std::ranges::sort(names, {}, sequenceOf);
  const std::vector<Reply> replies = readChildren(session, folder_, names);
  std::vector<Node> nodes;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (replies[i].status != Status::NoNode) nodes.push_back({names[i], recordIn(replies[i].data)});
  }
  return nodes;
}

Election::Outcome Election::follow(Session& session) {
  std::vector<Node> nodes = readNodes(session);
  if (candidate_ && std::ranges::none_of(nodes, [&](const Node& node) { return isOwn(node); })) {
    // Only once, or two live processes that claim one address would remove each other for ever.
    for (const Node& node : nodes) {
      if (!hasStood_ && node.record && node.record->address == candidate_)
        session.commit({Operation::Kind::Remove, child(folder_, node.name)});
    }
    hasStood_ = true;
    const Operation stand{Operation::Kind::CreateSequential, child(folder_, prefix_),
                          toJson(CandidateRecord{*candidate_, thisDaemon()})};
    expectOk(session.commit(stand).status, folder_);
    nodes = readNodes(session);
  }

  Outcome outcome;
  for (const Node& node : nodes) {
    if (node.record) outcome.candidates.push_back(*node.record);
  }
  if (!nodes.empty() && isOwn(nodes.front())) outcome.ownLead = child(folder_, nodes.front().name);
  return outcome;
}

}  // namespace bora::internal::zk
