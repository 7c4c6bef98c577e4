// A supervisor's folder on disk:
//
//   id, lock
//   format             the version of all that is here
//   slots/PORT/        launch.json, process, alive, and a `SlotFolder`'s files
//   runs/              where topologies keep state: see `StateSweeper`
//   bundles/           code on its way in
//   code/HASH/         unpacked code
//   logs/ID/PORT/      a `LogFolder`
//   trash/             what is being removed
#pragma once

#include <future>
#include <vector>

#include "os/files.hpp"
#include "worker/cluster/slot_folder.hpp"

namespace bora::internal {

/// Whether it has the form of `newId()`, and so is safe in a path.
bool isId(std::string_view text);

/// Listed in full, so that the caller may remove them.
std::vector<std::filesystem::path> entriesOf(const std::filesystem::path& folder);

/// The folder's entries whose names are port numbers, ascending. It need not exist.
std::vector<std::uint16_t> portsIn(const std::filesystem::path& folder);

/// Not thread-safe.
class LocalFolder {
 public:
  /// Throws `Error` if another supervisor uses it, or if it has another format.
  explicit LocalFolder(const std::filesystem::path& localDir);

  /// The same at every start.
  [[nodiscard]] std::string loadOrCreateId() const;
  [[nodiscard]] const Descriptor& lock() const { return lock_; }

  [[nodiscard]] std::filesystem::path slots() const { return path_ / "slots"; }
  [[nodiscard]] std::filesystem::path launchFile(std::uint16_t port) const { return slot(port) / "launch.json"; }
  [[nodiscard]] std::filesystem::path processFile(std::uint16_t port) const { return slot(port) / "process"; }
  [[nodiscard]] SlotFolder slotFolder(std::uint16_t port) const { return SlotFolder{slot(port)}; }
  [[nodiscard]] std::filesystem::path runNotes() const { return slotFolder(0).runNotes(); }
  [[nodiscard]] std::filesystem::path bundles() const { return path_ / "bundles"; }
  [[nodiscard]] std::filesystem::path code() const { return path_ / "code"; }
  [[nodiscard]] std::filesystem::path logs() const { return path_ / "logs"; }

  /// Takes it away at one stroke, so that nobody ever finds half of it.
  void discard(const std::filesystem::path& path) const;
  /// Frees the space of what was discarded, in the background.
  void emptyTrash();

 private:
  [[nodiscard]] std::filesystem::path slot(std::uint16_t port) const { return slots() / std::to_string(port); }
  [[nodiscard]] std::filesystem::path trash() const { return path_ / "trash"; }

  std::filesystem::path path_;
  Descriptor lock_;
  std::future<void> emptying_;
};

}  // namespace bora::internal
