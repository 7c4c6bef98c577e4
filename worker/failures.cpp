#include "worker/failures.hpp"

#include "topology-api/text.hpp"

namespace bora::internal {

void reportCurrentException(Task& task, bool isTracked, bool collectsDeadLetters) {
  const std::string cause = currentExceptionText();
  Executor& executor = task.executor();
  try {
    throw;
  } catch (const FailedException&) {  // NOLINT(bugprone-empty-catch): a failure on purpose is no error
  } catch (const StoreFailure&) {
    executor.host().crash(executor.component(), cause);
  } catch (const StateError&) {
    executor.host().fail(executor.component(), cause);
  } catch (const InputError&) {
    executor.host().fail(executor.component(), cause);
  } catch (const TopologyError&) {
    task.escalate(cause);
  } catch (const ValueError&) {
    // It may be one bad tuple and not bad code, if the user has made a place for those.
    (isTracked && collectsDeadLetters) ? task.reportError(cause) : task.escalate(cause);
  } catch (...) {
    if (isTracked || toleratesLoss(executor)) task.reportError(cause);
  }
}

bool toleratesLoss(const Executor& executor) {
  return executor.guarantee() == Guarantee::AtMostOnce && !executor.config().get<bool>("topology.fail.on.loss");
}

void reportLoss(Executor& executor, std::string_view text) {
  if (executor.guarantee() == Guarantee::AtMostOnce) return executor.host().fail(executor.component(), text);
  executor.host().rollBack(executor.component(), text);
}

std::string describeTuple(const Tuple& tuple, std::size_t limit) {
  try {
    return abbreviated(tuple.toJson(), limit);
  } catch (const ValueError&) {
    return "(not printable)";
  }
}

}  // namespace bora::internal
