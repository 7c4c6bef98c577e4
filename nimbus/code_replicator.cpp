#include "nimbus/code_replicator.hpp"

#include <algorithm>
#include <condition_variable>

#include <fmt/core.h>

namespace bora::internal {
namespace {

using namespace std::chrono_literals;

std::set<std::string> codeToRun(const ClusterView& view) {
  std::set<std::string> hashes;
  for (const auto& [name, stored] : view.topologies) {
    if (stored.record && stored.record->phase == Phase::Running) hashes.merge(stored.record->codeInUse());
  }
  return hashes;
}

}  // namespace

CodeReplicator::CodeReplicator(const Secret& secret, const ClusterStore& store, CodeStore& code, Address self)
    : secret_(secret), store_(store), code_(code), self_(std::move(self)), thread_([this](const std::stop_token& stop) {
        std::mutex mutex;
        std::unique_lock lock{mutex};
        std::condition_variable_any stopped;
        while (!stopped.wait_for(lock, stop, 500ms, [&] { return stop.stop_requested(); })) {
          try {
            catchUp(stop);
            removeUnused();
            countCopies(stop);
          } catch (const std::exception& error) {
            if (warnings_.isDue()) Logger{"nimbus"}.warn(error.what());
          }
        }
      }) {}

void CodeReplicator::catchUp(const std::stop_token& stop) {
  const std::shared_ptr<const ClusterView> view = store_.view();
  if (!view->connected) return;
  for (const std::string& hash : codeToRun(*view)) fetch(hash, view->nimbuses, stop);
}

void CodeReplicator::removeUnused() {
  // Long enough for an upload to be followed by its submission.
  constexpr std::chrono::seconds kKeepUnused = 10min;
  // A view of its own, since topologies are submitted while a fetch waits for a frozen Nimbus.
  const std::shared_ptr<const ClusterView> view = store_.view();
  if (!view->connected) return;
  std::set<std::string> wanted = codeToRun(*view);
  {
    // The store keeps a bundle that was never wanted for the whole wait.
    const std::lock_guard lock{mutex_};
    wanted.merge(std::exchange(noticed_, {}));
  }
  const auto isReadable = [](const auto& entry) { return entry.second.record != nullptr; };
  if (std::ranges::all_of(view->topologies, isReadable)) code_.removeUnused(wanted, kKeepUnused);
}

void CodeReplicator::notice(const ClusterView& view) {
  const std::lock_guard lock{mutex_};
  for (const auto& [name, stored] : view.topologies) {
    if (stored.record) noticed_.merge(stored.record->codeInUse());
  }
}

void CodeReplicator::fetch(const std::string& hash, const std::vector<Address>& nimbuses, const std::stop_token& stop) {
  std::string problems;
  for (const Address& nimbus : nimbuses) {
    if (nimbus == self_ || code_.contains(hash) || stop.stop_requested()) continue;
    try {
      RpcClient client{secret_, nimbus};
      return code_.fetch(client, hash);
    } catch (const Error& error) {
      problems += fmt::format("; from {}: {}", nimbus.text(), error.what());
    }
  }
  if (!problems.empty() && warnings_.isDue(hash)) {
    Logger{"nimbus"}.warn(fmt::format("this Nimbus has no copy of the code {}{}", hash, problems));
  }
}

void CodeReplicator::countCopies(const std::stop_token& stop) {
  const std::shared_ptr<const ClusterView> view = store_.view();
  const auto now = std::chrono::steady_clock::now();
  if (view->term == 0 || now < countAt_) return;
  countAt_ = now + 2s;
  std::map<std::string, std::size_t> copies;
  for (const auto& [name, stored] : view->topologies) {
    if (stored.record) copies.try_emplace(stored.record->program.code);
  }
  for (const Address& nimbus : view->nimbuses) {
    if (nimbus == self_ || copies.empty()) continue;
    try {
      RpcClient client{secret_, nimbus};
      for (auto& [hash, count] : copies) {
        if (!stop.stop_requested() && hasBundle(client, hash, 1s)) ++count;
      }
    } catch (const Error& error) {
      Logger{"nimbus"}.debug(fmt::format("the code at {} is not counted: {}", nimbus.text(), error.what()));
    }
  }
  const std::lock_guard lock{mutex_};
  copiesElsewhere_ = std::move(copies);
}

std::size_t CodeReplicator::copiesOf(const std::string& hash) const {
  const std::size_t own = code_.contains(hash) ? 1 : 0;
  const std::lock_guard lock{mutex_};
  const auto found = copiesElsewhere_.find(hash);
  return own + (found == copiesElsewhere_.end() ? 0 : found->second);
}

}  // namespace bora::internal
