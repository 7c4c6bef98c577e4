// What becomes of an exception that user code throws for one tuple.
#pragma once

#include <bora/replays.hpp>

#include "worker/task.hpp"

namespace bora::internal {

/// In a `catch` block: shows the exception, or stops the worker with it, as its type demands. The caller fails the
/// tuple.
void reportCurrentException(Task& task, bool isTracked, bool collectsDeadLetters);

/// Whether the failure of a tuple that no tree tracks is only counted. If not, it goes to `reportLoss`.
[[nodiscard]] bool toleratesLoss(const Executor& executor);
/// Stops the worker, so that nothing which follows the lost tuple has any effect.
void reportLoss(Executor& executor, std::string_view text);

/// Its values, short enough for a message.
std::string describeTuple(const Tuple& tuple, std::size_t limit = 200);

}  // namespace bora::internal
