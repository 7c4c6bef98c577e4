#include "supervisor/code_cache.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kFirstPause{100};
constexpr std::chrono::milliseconds kLongestPause{3'000};

}  // namespace

CodeCache::CodeCache(const LocalFolder& local, const Secret& secret, std::uint64_t maxBundleBytes,
                     const Doorbell& fetched)
    : local_(local), secret_(secret), fetched_(fetched), bundles_(local.bundles(), maxBundleBytes) {
  // What an earlier supervisor was fetching is of no use.
  for (const fs::path& bundle : entriesOf(local.bundles())) local.discard(bundle);
}

void CodeCache::joinIfDone(Fetch& fetch) {
  if (!fetch.done.exchange(false)) return;
  fetch.thread.join();
  fetch.problem = fetch.outcome;
  fetch.pause = std::clamp(2 * fetch.pause, kFirstPause, kLongestPause);
  fetch.notBefore = Clock::now() + fetch.pause;
}

CodeCache::Status CodeCache::obtain(const std::string& hash, const std::vector<Address>& nimbuses) {
  try {
    static_cast<void>(bundles_.pathOf(hash));  // so that only a hash becomes a path
  } catch (const Error& error) {
    return {.problem = error.what()};
  }
  if (fs::is_directory(folderOf(hash))) return {.ready = true};

  Fetch& fetch = fetches_[hash];
  joinIfDone(fetch);
  if (!fetch.thread.joinable() && !nimbuses.empty() && Clock::now() >= fetch.notBefore) {
    fetch.thread = std::jthread{[this, &fetch, hash, nimbuses] {
      fetch.outcome = fetchAndUnpack(hash, nimbuses);
      fetch.done = true;
      fetched_.ring();
    }};
  }
  return {.problem = fetch.problem};
}

std::string CodeCache::fetchAndUnpack(const std::string& hash, const std::vector<Address>& nimbuses) {
  std::string problems;
  for (const Address& nimbus : nimbuses) {
    try {
      RpcClient client{secret_, nimbus};
      if (!bundles_.contains(hash)) bundles_.fetch(client, hash);
      unpackBundle(bundles_.pathOf(hash), hash, folderOf(hash));
      problems.clear();
      break;
    } catch (...) {
      problems += fmt::format("{}from {}: {}", problems.empty() ? "" : "; ", nimbus.text(), currentExceptionText());
    }
  }
  std::error_code neverArrived;
  fs::remove(bundles_.pathOf(hash), neverArrived);
  return problems;
}

void CodeCache::discardAllBut(const std::set<std::string>& wanted) {
  for (auto& [hash, fetch] : fetches_) joinIfDone(fetch);
  // A fetch keeps its unfinished work in the same folder.
  if (std::ranges::any_of(fetches_, [](const auto& entry) { return entry.second.thread.joinable(); })) return;
  std::erase_if(fetches_, [&](const auto& entry) { return !wanted.contains(entry.first); });
  for (const fs::path& folder : entriesOf(local_.code())) {
    if (!wanted.contains(folder.filename())) local_.discard(folder);
  }
}

}  // namespace bora::internal
