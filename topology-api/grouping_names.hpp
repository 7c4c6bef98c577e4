// What groupings are called in reports.
#pragma once

#include <bora/task_context.hpp>

namespace bora::internal {

/// As in the builder's method, without "Grouping".
inline std::string_view nameOf(Grouping grouping) {
  switch (grouping) {
    case Grouping::Shuffle:
      return "shuffle";
    case Grouping::LocalOrShuffle:
      return "localOrShuffle";
    case Grouping::None:
      return "none";
    case Grouping::Fields:
      return "fields";
    case Grouping::PartialKey:
      return "partialKey";
    case Grouping::All:
      return "all";
    case Grouping::Global:
      return "global";
    case Grouping::Direct:
      return "direct";
    case Grouping::Custom:
      break;
  }
  return "custom";
}

}  // namespace bora::internal
