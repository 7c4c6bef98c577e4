// A lock that costs its owning thread two plain stores and a load, and other threads a system call.
//
// It is Dekker's handshake with the fence moved to the rare side. The owner sets `inside_` and
// reads `revoked_`. A visitor sets `revoked_`, has the kernel run a fence on every thread
// (membarrier), and reads `inside_`. So at least one of them sees the other. While `revoked_` is
// set the owner uses the mutex, which is also all that happens where membarrier is missing.
#pragma once

#include <atomic>
#include <mutex>

namespace bora::internal {

class BiasedLock {
 public:
  BiasedLock();

  /// For the owner, and for any thread once `share` has returned. Not recursive.
  class Guard {
   public:
    [[gnu::always_inline]] explicit Guard(BiasedLock& lock) : lock_(lock) {
      // Only the owner may get as far as `tryEnter`.
      if (lock.revoked_.load(std::memory_order_relaxed) || !lock.tryEnter()) [[unlikely]]
        lock.lockMutex();
    }
    Guard(const Guard&) = delete;
    Guard& operator=(const Guard&) = delete;
    [[gnu::always_inline]] ~Guard() { lock_.guardHasMutex_ ? lock_.unlockMutex() : lock_.leave(); }

   private:
    BiasedLock& lock_;
  };

  /// For the owner alone: takes the lock if that needs no mutex. Unless it returns false, `leave` must follow.
  [[nodiscard]] bool tryEnter() {
    inside_.store(true, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (!revoked_.load(std::memory_order_acquire)) [[likely]]
      return true;
    leave();
    return false;
  }
  void leave() { inside_.store(false, std::memory_order_release); }

  /// Runs `visit` under the lock, unless somebody holds it. For any thread but the owner.
  template <class Visit>
  void tryVisit(const Visit& visit) {
    const std::unique_lock lock{mutex_, std::try_to_lock};
    if (!lock) return;
    revoke();
    if (!inside_.load(std::memory_order_acquire)) visit();
    revoked_.store(shared_, std::memory_order_release);
  }

  /// Makes this a plain mutex for good. For any thread that does not hold it.
  void share();

 private:
  void revoke();
  [[gnu::cold]] void lockMutex();
  [[gnu::cold]] void unlockMutex() noexcept;

  std::atomic<bool> inside_{false};
  std::atomic<bool> revoked_;
  bool shared_;                 // guarded by the mutex
  bool guardHasMutex_ = false;  // for whoever has a `Guard`
  std::mutex mutex_;
};

}  // namespace bora::internal
