// Follows a topology that runs in this process.
#pragma once

#include "worker/local_run.hpp"

namespace bora::cli {

/// How soon a signal or a failure is noticed. The end of a run is noticed at once.
inline constexpr std::chrono::milliseconds kWatchInterval{50};

/// What a request to stop does. `Drain` suspends a run that takes checkpoints, and `Abandon` ends only the watching.
enum class Stopping : std::uint8_t { Drain, Abandon };

/// Shows progress and passes on a request to stop, until the topology has ended or failed. Returns whether it was
/// stopped.
bool watch(internal::LocalRun& run, const std::function<bool()>& isToStop, Stopping stopping = Stopping::Drain);

/// Throws `Error`; or, if an executor is stuck, says `cause` and ends the process.
[[noreturn]] void leaveFailedRun(internal::LocalRun& run, const std::string& cause);

std::string summaryOf(const internal::LocalRun& run, bool stopped);

}  // namespace bora::cli
