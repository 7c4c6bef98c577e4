// The unpacked code of a supervisor's workers, fetched from Nimbus in the background.
#pragma once

#include <atomic>
#include <map>
#include <thread>

#include "supervisor/local_folder.hpp"
#include "transport/code_store.hpp"

namespace bora::internal {

/// Not thread-safe. Each hash that is asked for has at most one thread fetching it.
class CodeCache {
 public:
  /// `fetched` is rung whenever an attempt has ended.
  CodeCache(const LocalFolder& local, const Secret& secret, std::uint64_t maxBundleBytes, const Doorbell& fetched);

  struct Status {
    bool ready = false;
    /// Why the last attempt failed.
    std::string problem{};
  };
  /// Never waits. If the code is missing, it is fetched from the first of `nimbuses` that has it;
  /// asking again after a failure tries again, less and less often.
  Status obtain(const std::string& hash, const std::vector<Address>& nimbuses);

  [[nodiscard]] std::filesystem::path folderOf(std::string_view hash) const { return local_.code() / hash; }

  void discardAllBut(const std::set<std::string>& wanted);

 private:
  struct Fetch {
    std::string problem;
    std::chrono::milliseconds pause{};
    std::chrono::steady_clock::time_point notBefore{};
    /// The thread's, until `done`. Empty after a success.
    std::string outcome;
    std::atomic<bool> done{false};
    std::jthread thread;
  };

  static void joinIfDone(Fetch& fetch);
  /// Runs on a fetch's thread. Returns what went wrong.
  std::string fetchAndUnpack(const std::string& hash, const std::vector<Address>& nimbuses);

  const LocalFolder& local_;
  const Secret secret_;
  const Doorbell& fetched_;
  CodeStore bundles_;
  std::map<std::string, Fetch> fetches_;
};

}  // namespace bora::internal
