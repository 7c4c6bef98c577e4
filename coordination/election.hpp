// ZooKeeper's recipe for leadership: each Nimbus has an ephemeral sequential node, and the lowest leads.
#pragma once

#include <optional>

#include "coordination/layout.hpp"
#include "coordination/records.hpp"

namespace bora::internal::zk {

/// Lasts as long as one session. Not thread-safe.
class Election {
 public:
  struct Outcome {
    /// In order. Unreadable ones are left out.
    std::vector<CandidateRecord> candidates;
    /// The path of this session's node if that leads, and otherwise empty.
    std::string ownLead;
  };

  /// Without a `candidate`, it only looks on.
  Election(std::string folder, std::optional<Address> candidate);

  /// Reads and watches the folder, and stands if this session has no node there.
  Outcome follow(Session& session);

 private:
  struct Node {
    std::string name;
    std::optional<CandidateRecord> record;
  };

  std::vector<Node> readNodes(Session& session) const;
  [[nodiscard]] bool isOwn(const Node& node) const { return node.name.starts_with(prefix_); }

  std::string folder_;
  std::optional<Address> candidate_;
  /// Unique, since a create that got no answer may have been applied, and the node must be found again.
  std::string prefix_ = newId() + '-';
  bool hasStood_ = false;
};

}  // namespace bora::internal::zk
