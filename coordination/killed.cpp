#include "coordination/killed.hpp"

#include <algorithm>
#include <sstream>

#include "coordination/cluster_store.hpp"

namespace bora::internal::zk {
namespace {

constexpr std::string_view kKilledFormat = "1";

std::vector<std::string> killedIn(const Reply& node) {
  std::istringstream lines{node.data};
  std::vector<std::string> ids;
  if (std::string line; std::getline(lines, line) && line == kKilledFormat) {
    while (std::getline(lines, line)) ids.push_back(line);
  }
  return ids;
}

}  // namespace

std::vector<std::string> loadKilled(Session& session, const Layout& layout) {
  return killedIn(session.read({Request::Kind::Get, layout.killed}));
}

void noteKilled(Session& session, const Layout& layout, const Operation& fence, const std::string& id) {
  const Reply node = session.read({Request::Kind::Get, layout.killed});
  std::vector<std::string> ids = killedIn(node);
  if (std::ranges::count(ids, id) > 0) return;
  ids.push_back(id);

  std::string text = std::string{kKilledFormat} + '\n';
  for (const std::string& kept : std::span{ids}.last(std::min(ids.size(), kMaxKilledIds))) text += kept + '\n';
  const Operation write = node.status == Status::NoNode
                              ? Operation{Operation::Kind::Create, layout.killed, text}
                              : Operation{Operation::Kind::Set, layout.killed, text, node.version};
  if (session.commit(std::array{fence, write}).status != Status::Ok) {
    throw StoreConflict{"this Nimbus no longer leads, or the list of killed topologies has changed"};
  }
}

}  // namespace bora::internal::zk
