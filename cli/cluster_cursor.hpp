// How far a reader has got on each machine of a cluster.
#pragma once

#include "coordination/protocol.hpp"

namespace bora::cli {

/// By supervisor, and then by log or by slot. Names are of digits and '.', and values are whole numbers.
using ClusterCursor = std::map<std::string, internal::LogCursor>;

/// It needs no escapes in a URL.
std::string cursorText(const ClusterCursor& cursor);
/// Empty if the text is damaged, or of another version.
ClusterCursor cursorFromText(std::string_view text);

}  // namespace bora::cli
