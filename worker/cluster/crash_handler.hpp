// Records the signal, the component and the stack when the process crashes.
#pragma once

#include <filesystem>

namespace bora::internal {

/// From now on, SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT and `std::terminate` write `file`, in the
/// form of `LogFolder::crashFile`, and the same to standard error. The process then dies of the signal.
void recordCrashesIn(const std::filesystem::path& file);

/// Lets the handler run after the calling thread has overflowed its stack.
void provideSignalStack();

}  // namespace bora::internal
