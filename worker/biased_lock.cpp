#include "worker/biased_lock.hpp"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <exception>
#include <thread>

namespace bora::internal {
namespace {

bool membarrier(int command) {
  return syscall(SYS_membarrier, command, 0, 0) == 0;
}

bool canFenceAllThreads() {
  static const bool registered = membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
  return registered;
}

}  // namespace

BiasedLock::BiasedLock() : revoked_(!canFenceAllThreads()), shared_(revoked_) {}

void BiasedLock::revoke() {
  if (shared_) return;
  revoked_.store(true);
  if (!membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) std::terminate();  // cannot fail once registered
}

void BiasedLock::lockMutex() {
  mutex_.lock();
  guardHasMutex_ = true;
}

void BiasedLock::unlockMutex() noexcept {
  guardHasMutex_ = false;
  mutex_.unlock();
}

void BiasedLock::share() {
  const std::lock_guard lock{mutex_};
  revoke();
  shared_ = true;
  while (inside_.load(std::memory_order_acquire)) std::this_thread::yield();
}

}  // namespace bora::internal
