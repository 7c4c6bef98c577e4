#include <bora/error.hpp>
#include <bora/state_tables.hpp>

#include "topology-api/text.hpp"

namespace bora::detail {

std::string spellingOf(const std::type_info& type) {
  return internal::demangled(type.name());
}

void rejectUnboundState() {
  throw TopologyError{"a state is used before it was assigned: ask context.state() for it in prepare or open"};
}

}  // namespace bora::detail
