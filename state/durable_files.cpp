#include "state/durable_files.hpp"

#define XXH_INLINE_ALL
#include <fmt/core.h>
#include <xxhash.h>

#include <bora/error.hpp>

namespace bora::internal {

namespace fs = std::filesystem;

fs::path wholePath(const fs::path& folder) {
  std::error_code error;
  fs::path path = fs::absolute(folder, error);
  if (error) throw Error{fmt::format("cannot find the folder {}: {}", quotedPath(folder), error.message())};
  while (path.has_relative_path() && (!path.has_filename() || path.filename() == ".")) path = path.parent_path();
  return path;
}

void makeFolders(FileSystem& disk, const fs::path& folder) {
  const fs::path path = wholePath(folder);
  if (!path.has_relative_path()) return;
  bool made = false;
  try {
    made = disk.makeFolder(path);
  } catch (const Error&) {
    // If a missing parent was not the cause, the second try throws it again.
    makeFolders(disk, path.parent_path());
    made = disk.makeFolder(path);
  }
  if (made) disk.syncFolder(path.parent_path());
}

void syncWayTo(FileSystem& disk, const fs::path& folder) {
  for (fs::path path = wholePath(folder); path.has_relative_path();) {
    path = path.parent_path();
    disk.syncFolder(path);
  }
}

void replaceAtomically(FileSystem& disk, const fs::path& file, std::string_view content) {
  const fs::path draft = file.parent_path() / ("." + file.filename().native() + ".draft");
  {
    const std::unique_ptr<WritableFile> out = disk.create(draft);
    out->append(content);
    out->sync();
  }
  disk.rename(draft, file);
}

struct Fingerprinter::Hash {
  XXH3_state_t state{};
};

Fingerprinter::Fingerprinter() : hash_(std::make_unique<Hash>()) {
  XXH3_64bits_reset(&hash_->state);
}

Fingerprinter::~Fingerprinter() = default;

void Fingerprinter::add(std::string_view bytes) {
  XXH3_64bits_update(&hash_->state, bytes.data(), bytes.size());
  size_ += bytes.size();
}

Fingerprint Fingerprinter::result() const {
  return {size_, XXH3_64bits_digest(&hash_->state)};
}

Fingerprint readThrough(ReadableFile& from, WritableFile* copy) {
  Fingerprinter fingerprinter;
  for (std::string chunk; !(chunk = from.read(kFileChunkBytes)).empty();) {
    fingerprinter.add(chunk);
    if (copy != nullptr) copy->append(chunk);
  }
  return fingerprinter.result();
}

}  // namespace bora::internal
