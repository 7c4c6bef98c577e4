// Which aggregates are estimates, and the bounds of what is computed from them.
#pragma once

#include "sql/syntax/context.hpp"

namespace bora::sql::syntax {

/// Whether some of its rows are a sample, and not yet estimates made from one.
[[nodiscard]] bool isSampled(const Relation& relation);

struct Bounds {
  Expression low;
  Expression high;
};

/// Nothing if `value` reads no estimate. Those are the columns from `firstEstimate` on, each followed by its bounds.
///
/// A function that only rises or only falls maps an interval to one of the same confidence. Of others, and of two
/// estimates, nothing as true can be said, so this throws `QueryError`.
[[nodiscard]] std::optional<Bounds> boundsOf(const Expression& value, std::size_t firstEstimate, Context& context);

}  // namespace bora::sql::syntax
