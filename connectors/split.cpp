#include "connectors/split.hpp"

#include <array>
#include <sstream>

#define XXH_INLINE_ALL
#include <fmt/core.h>
#include <xxhash.h>

#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

constexpr int kOffsetVersion = 1;
constexpr std::string_view kWithinLine = "within";
constexpr std::string_view kWhole = "whole";

std::uint64_t hashUpTo(std::uint64_t offset, const OpenSource& file) {
  std::array<char, 4'096> buffer{};
  const std::span bytes{buffer.data(), std::min<std::uint64_t>(offset, buffer.size())};
  std::uint64_t hash = 0;
  for (const std::uint64_t start : {std::uint64_t{0}, offset - bytes.size()}) {
    hash = XXH3_64bits_withSeed(bytes.data(), file.read(bytes, start).value_or(0), hash);
  }
  return hash;
}

bool isWithinLine(std::uint64_t offset, const TextFormat& format, const OpenSource& file) {
  const std::size_t unit = format.unitBytes();
  if (offset <= format.markBytes || offset % unit != 0) return false;
  std::string before(unit, '\0');
  return file.read(before, offset - unit) == unit && format.find(before, format.lineEnd) != 0;
}

}  // namespace

SavedOffset SavedOffset::parse(const std::string& text) {
  SavedOffset saved;
  if (text.empty()) return saved;
  int version = 0;
  std::istringstream words{text};
  words >> version >> saved.offset >> std::hex >> saved.hash >> std::dec >> saved.splitBytes;
  if (!words || version != kOffsetVersion) {
    throw StateError{
        fmt::format("the progress of a file is damaged, or of a later release: {}", internal::quoted(text))};
  }
  std::string mark;
  words >> mark;
  saved.withinLine = mark == kWithinLine;
  saved.whole = mark == kWhole;
  if (std::uint64_t bytes = 0; words >> bytes) saved.fileBytes = bytes;
  return saved;
}

bool SavedOffset::fits(const OpenSource& file) const {
  return hashUpTo(fileBytes.value_or(offset), file) == hash;
}

std::string Split::name() const {
  return fmt::format("{}@{}", source->name, begin);
}

std::string Split::progressAt(std::uint64_t offset, const OpenSource& file) const {
  if (!source->plain) {
    return fmt::format("{} {} {:016x} 0 {} {}", kOffsetVersion, offset, hashUpTo(source->size, file),
                       ended && offset == reached ? kWhole : "part", source->size);
  }
  std::string text = fmt::format("{} {} {:016x} {}", kOffsetVersion, offset, hashUpTo(offset, file), end - begin);
  // The rows of a JSON array need not end with their lines.
  const bool mayBeCut = source->format || offset >= source->size;
  if (mayBeCut && isWithinLine(offset, source->format.value_or(TextFormat{}), file)) (text += ' ') += kWithinLine;
  return text;
}

std::optional<std::uint64_t> savedSplitBytes(const SplitProgress& progress, const Source& source) {
  const std::string start = source.name + '@';
  for (auto entry = progress.lower_bound(start); entry != progress.end() && entry->first.starts_with(start); ++entry) {
    if (entry->first.find_first_not_of("0123456789", start.size()) != std::string::npos) continue;  // of "NAME@…"
    if (const std::uint64_t bytes = SavedOffset::parse(entry->second).splitBytes; bytes > 0) return bytes;
  }
  return std::nullopt;
}

}  // namespace bora::internal
