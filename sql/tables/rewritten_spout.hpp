// Changes the rows of a spout inside it. A stage cannot do this, since a spout takes only one, which is the query's.
#pragma once

#include <bora/topology_builder.hpp>

#include "connectors/record_parser.hpp"

namespace bora::sql {

/// Each task has its own.
class RowRewriter {
 public:
  virtual ~RowRewriter() = default;
  /// What takes the place of these encoded values, or nothing to leave them out. It lasts until the next call.
  [[nodiscard]] virtual std::optional<internal::Row> rewrite(std::string_view values) = 0;
};

using RewriterFactory = std::function<std::unique_ptr<RowRewriter>(TaskContext&)>;

/// `spout`, with `fields` on its default stream. All else is as it was.
[[nodiscard]] detail::Factory<Spout> rewritten(detail::Factory<Spout> spout, Fields fields, RewriterFactory rewriter);

}  // namespace bora::sql
