// Lets a crash be blamed on a component.
#pragma once

namespace bora::internal {

/// The id of the component whose executor is the calling thread, or null. Safe in a signal handler.
const char* currentComponent() noexcept;

}  // namespace bora::internal
