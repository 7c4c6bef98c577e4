// How a task learns whether anything is shown of what it measures.
#pragma once

#include <string_view>

namespace bora::internal {

/// It has one empty note once the reader's own worker has been asked for a reading. That is at its start on a cluster,
/// and never in a plain local run.
inline constexpr std::string_view kWatchedTopic = "bora.watched";

}  // namespace bora::internal
