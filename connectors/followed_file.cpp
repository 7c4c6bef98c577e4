#include "connectors/followed_file.hpp"

#include <sstream>

#include <fmt/core.h>

#include "connectors/file_gone.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

constexpr int kPlaceVersion = 1;

template <class Check>
bool unlessGone(const Check& check) {
  try {
    return check();
  } catch (const FileGone&) {
    return false;
  }
}

// Only its start can be checked without reading it all.
bool isCompressedCopy(const ListedFile& listed, const ContentMark& seen) {
  const Source copy = followedSource(listed);
  const std::size_t size = std::min<std::uint64_t>(seen.length, ContentMark::kEndBytes);
  return unlessGone([&] {
    return OpenSource{copy}.isPlain(nullptr) == false && ContentMark::hashOf(headOf(copy, nullptr, size)) == seen.first;
  });
}

}  // namespace

FollowedFile FollowedFile::parse(const std::string& text) {
  FollowedFile file;
  Source& source = file.source;
  int version = 0;
  std::int64_t latest = 0;
  std::string path;
  std::istringstream words{text};
  words >> version >> file.offset >> file.caughtUp >> source.seen.length >> source.seen.first >> source.seen.last >>
      file.id.inode >> file.id.birth >> file.stamp.size >> file.stamp.modified >> source.deal >> source.unitSeed >>
      latest;
  if (!std::getline(words.ignore(), path, '\0') || !words.eof() || version != kPlaceVersion) {
    throw StateError{
        fmt::format("the progress of a followed file is damaged, or of a later release: {}", internal::quoted(text))};
  }
  source.setPath(std::move(path));
  source.seekable = source.followed = true;
  file.latest = Time{Time::duration{latest}};
  file.isSaved = true;
  return file;
}

std::string FollowedFile::progressAt(std::uint64_t resumeAt) const {
  // Rows that are read again must not find the watermark ahead of them.
  const bool settled = resumeAt == offset;
  return fmt::format("{} {} {:d} {} {} {} {} {} {} {} {} {} {} {}", kPlaceVersion, resumeAt, caughtUp && settled,
                     source.seen.length, source.seen.first, source.seen.last, id.inode, id.birth, stamp.size,
                     stamp.modified, source.deal, source.unitSeed,
                     (settled ? latest : Time::min()).time_since_epoch().count(), source.path);
}

void FollowedFile::moveTo(const ListedFile& listed, Place newPlace) {
  if (source.path != listed.path || id != listed.id || stamp != listed.stamp) isSaved = false;
  if (source.path != listed.path) source.setPath(listed.path);
  if (id != listed.id || stamp != listed.stamp) caughtUp = false;
  source.device = listed.device;
  source.inode = listed.id.inode;
  id = listed.id;
  stamp = listed.stamp;
  place = newPlace;
}

void FollowedFile::continueIn(const ListedFile& copy, Place newPlace) {
  reader.reset();
  readTo.reset();
  moveTo(copy, newPlace);
  if (fits(source.seen, copy)) return;
  try {
    source.seen = ContentMark::of(OpenSource{source}, std::min<std::uint64_t>(stamp.size, ContentMark::kEndBytes));
  } catch (const FileGone&) {
    id = {};
  }
}

bool FollowedFile::isContinuedBy(const ListedFile& listed) const {
  return source.seen.length > 0 && (fits(source.seen, listed) || isCompressedCopy(listed, source.seen));
}

bool FollowedFile::startsAs(const ListedFile& listed) const {
  const Source copy = followedSource(listed);
  return unlessGone([&] { return ContentMark::of(OpenSource{copy}, listed.stamp.size).fits(OpenSource{source}); }) ||
         isCompressedCopy(listed, source.seen);
}

bool FollowedFile::isIntact() const {
  return unlessGone([&] { return source.seen.fits(OpenSource{source}); });
}

Source followedSource(const ListedFile& listed) {
  Source source;
  source.setPath(listed.path);
  source.seekable = source.followed = true;
  source.device = listed.device;
  source.inode = listed.id.inode;
  return source;
}

bool fits(const ContentMark& seen, const ListedFile& listed) {
  const Source source = followedSource(listed);
  return unlessGone([&] { return seen.fits(OpenSource{source}); });
}

}  // namespace bora::internal
