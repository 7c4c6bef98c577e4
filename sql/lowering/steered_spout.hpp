// Lets the bolts of a query end or delay the reading of a table, by notes on the board.
#pragma once

#include <bora/topology_builder.hpp>

namespace bora::sql {

/// Topics of the board. The first two kinds only save work: no result may depend on them.
struct Steering {
  /// The spout finishes once any of these has a note.
  std::vector<std::string> endsAt;
  /// It starts once each of these has.
  std::vector<std::string> startsAfter{};
  /// The same, and it waits however long that takes. Only for a run that cannot forget a note.
  std::vector<std::string> needs{};
};

/// `steering` may change until the topology is built. While it is empty, the spouts are left as they are.
[[nodiscard]] detail::Factory<Spout> steered(detail::Factory<Spout> spout, std::shared_ptr<const Steering> steering);

}  // namespace bora::sql
