// What the built-in spouts do with a record that has used up its replays.
#pragma once

#include <fmt/core.h>

#include <bora/replays.hpp>

namespace bora::internal {

/// Returns whether it goes to the dead-letter stream, which `isDeadLetter` remembers. If nobody reads that, or it has
/// failed there too, it is escalated by its `place` and its `excerpt`.
inline bool giveUpOn(const Replays::Due& due, bool& isDeadLetter, TaskContext& context, std::string_view place,
                     std::string_view excerpt) {
  const bool hasReaders = context.hasSubscribers(kDeadLetterStream);
  if (!hasReaders || isDeadLetter) {
    context.escalate(fmt::format("{} failed {} time{}{}: {}", place, due.failures, due.failures == 1 ? "" : "s",
                                 hasReaders ? ", on the dead-letter stream too" : "", excerpt));
  }
  isDeadLetter = hasReaders;
  return hasReaders;
}

}  // namespace bora::internal
