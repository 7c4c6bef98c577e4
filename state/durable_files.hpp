// Steps on a `FileSystem` that the writers and readers of checkpoints share.
#pragma once

#include "os/files.hpp"
#include "state/file_system.hpp"

namespace bora::internal {

/// How much of a large file is in memory at a time.
inline constexpr std::size_t kFileChunkBytes = std::size_t{128} << 10U;

/// Absolute, and ending in the folder's own name where it has one.
std::filesystem::path wholePath(const std::filesystem::path& folder);

/// Makes those that are missing, and syncs the name of each that it made.
void makeFolders(FileSystem& disk, const std::filesystem::path& folder);
/// Syncs every folder above `folder`, since whoever made them may have died before doing so.
void syncWayTo(FileSystem& disk, const std::filesystem::path& folder);

/// Readers see the old content or the new, also after a power cut. Which of them is settled by a sync of the folder.
void replaceAtomically(FileSystem& disk, const std::filesystem::path& file, std::string_view content);

/// The size and the checksum of a file's bytes.
struct Fingerprint {
  std::uint64_t size = 0;
  std::uint64_t checksum = 0;
};

/// Takes the fingerprint of bytes that come in pieces.
class Fingerprinter {
 public:
  Fingerprinter();
  ~Fingerprinter();

  void add(std::string_view bytes);
  [[nodiscard]] Fingerprint result() const;

 private:
  struct Hash;
  std::unique_ptr<Hash> hash_;
  std::uint64_t size_ = 0;
};

/// Reads `from` to its end, and appends it to `copy` unless that is null.
Fingerprint readThrough(ReadableFile& from, WritableFile* copy);

}  // namespace bora::internal
