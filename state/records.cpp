#include "state/records.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "os/files.hpp"
#include "state/store_format.hpp"
#include "topology-api/key_groups.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

constexpr std::string_view kMagic = "BORATASK";
constexpr std::uint64_t kVersion = 1;
constexpr std::size_t kVersionBytes = 4;
constexpr std::size_t kFirstChunkBytes = std::size_t{4} << 10U;
constexpr std::size_t kChunkBytes = std::size_t{1} << 20U;
/// A store key and a store value at their limits fit.
constexpr std::size_t kMaxFieldBytes = std::size_t{1} << 30U;

std::optional<std::string_view> takeField(std::string_view& bytes) {
  const auto length = takeLength(bytes);
  if (length && *length > kMaxFieldBytes) throw StateError{fmt::format("a record claims {} bytes", *length)};
  if (!length || *length > bytes.size()) return std::nullopt;
  const std::string_view field = bytes.substr(0, *length);
  bytes.remove_prefix(*length);
  return field;
}

/// Visits the whole records that `bytes` starts with, and returns how many bytes they have.
std::size_t visitWhole(std::string_view bytes, RecordVisitor visit) {
  std::size_t done = 0;
  for (std::string_view rest = bytes;; done = bytes.size() - rest.size()) {
    const auto key = takeField(rest);
    const auto value = key ? takeField(rest) : std::nullopt;
    if (!value) return done;
    visit(*key, *value);
  }
}

void checkHeader(std::string_view header) {
  if (header.size() < kMagic.size() + kVersionBytes || !header.starts_with(kMagic)) {
    throw StateError{"it is not a file of Bora's state"};
  }
  if (const std::uint64_t version = fromBigEndian(header.substr(kMagic.size())); version != kVersion) {
    throw StateError{fmt::format("it has {} format, version {}, and this Bora reads version {}",
                                 version > kVersion ? "a newer" : "an unknown", version, kVersion)};
  }
}

}  // namespace

void RecordBuffer::put(std::string_view key, std::string_view value) {
  const std::size_t most = 2 * kMaxLengthBytes + key.size() + value.size();
  if (chunks_.empty() || chunks_.back().capacity - chunks_.back().size < most) [[unlikely]] {
    const std::size_t usual = chunks_.empty() ? kFirstChunkBytes : std::min(4 * chunks_.back().capacity, kChunkBytes);
    const std::size_t capacity = std::max(most, usual);
    chunks_.push_back({std::make_unique_for_overwrite<char[]>(capacity), capacity});
  }
  Chunk& chunk = chunks_.back();
  char* out = std::copy(key.begin(), key.end(), writeLength(chunk.data.get() + chunk.size, key.size()));
  out = std::copy(value.begin(), value.end(), writeLength(out, value.size()));
  chunk.size = static_cast<std::size_t>(out - chunk.data.get());
}

std::pair<std::uint64_t, std::uint64_t> RecordBuffer::fingerprint() const {
  XXH3_state_t state;
  XXH3_128bits_reset(&state);
  for (const Chunk& chunk : chunks_) XXH3_128bits_update(&state, chunk.data.get(), chunk.size);
  const XXH128_hash_t hash = XXH3_128bits_digest(&state);
  return {hash.high64, hash.low64};
}

void RecordBuffer::drain(RecordVisitor visit) {
  for (Chunk& chunk : std::exchange(chunks_, {})) {
    visitWhole({chunk.data.get(), chunk.size}, visit);
    chunk.data.reset();
  }
}

StoredFile RecordBuffer::drainInto(CheckpointWriter& writer, std::string_view name) {
  const auto file = writer.create(name);
  file->append(std::string{kMagic} + bigEndian(kVersion).substr(8 - kVersionBytes));
  for (Chunk& chunk : std::exchange(chunks_, {})) {
    file->append({chunk.data.get(), chunk.size});
    chunk.data.reset();
  }
  return file->finish();
}

const StoredFile* findFile(const TaskPart& part, std::string_view name) {
  const auto file = std::ranges::find(part.files, name, &StoredFile::name);
  return file == part.files.end() ? nullptr : &*file;
}

void readRecords(const StoredCheckpoint& checkpoint, const StoredFile& file, RecordVisitor visit) {
  const auto namingTheFile = [&](const auto& step) {
    try {
      step();
    } catch (const StateError& error) {
      throw StateError{fmt::format("cannot restore the file {} of {}: {}", internal::quoted(file.file),
                                   quotedPath(checkpoint.folder()), error.what())};
    }
  };
  const auto in = checkpoint.read(file);
  const std::string header = in->read(kMagic.size() + kVersionBytes);
  namingTheFile([&] { checkHeader(header); });
  // Memory grows only with the bytes that really come, whatever a length claims.
  std::string unread;
  for (bool atEnd = false; !atEnd;) {
    const std::string piece = in->read(kChunkBytes);
    atEnd = piece.size() < kChunkBytes;
    unread += piece;
    namingTheFile([&] {
      unread.erase(0, visitWhole(unread, visit));
      if (atEnd && !unread.empty()) throw StateError{"its last record is cut off"};
    });
  }
}

}  // namespace bora::internal
