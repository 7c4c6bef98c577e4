// A bundle is "BORACODE", a u32 version (1), and then entries. Numbers are little-endian.
//
//   u8  kind   1 a folder, 2 a file, 3 an executable file; 0 ends the bundle, with zeros in the other fields
//   u16 bytes of the path
//   u64 bytes of the content
//   the path, and the content
//
// The first entry is the file "topology.so", "topology.yaml" or "topology.sqljob". The others lie under "resources/",
// each after its folder and sorted by name. There are no times, owners or links, so the same files always give the same
// hash.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>

#include <fmt/core.h>

#include "topology-api/text.hpp"
#include "transport/code_file.hpp"
#include "transport/code_store.hpp"
#include "transport/draft.hpp"
#include "transport/wire.hpp"

namespace bora::internal {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kMagic = "BORACODE";
constexpr std::uint32_t kBundleVersion = 1;
constexpr std::string_view kUnpackedYaml = "topology.yaml";
constexpr std::array kCodeNames{kUnpackedYaml, kUnpackedSqlJob, kUnpackedLibrary};
constexpr std::size_t kEntryHeaderBytes = 11;
constexpr std::size_t kMaxEntries = 100'000;
constexpr std::size_t kMaxPathBytes = 1024;
constexpr std::size_t kStepBytes = std::size_t{256} << 10U;

enum class Kind : std::uint8_t { End = 0, Folder = 1, File = 2, Executable = 3 };

std::string shown(const fs::path& path) {
  return '\'' + printable(path.native()) + '\'';
}

/// Finds all that goes into a bundle, so that bad input is refused before anything is copied.
class Inventory {
 public:
  struct Entry {
    Kind kind;
    std::string name;
    fs::path source;
    std::uint64_t size;
  };

  explicit Inventory(std::uint64_t maxBytes) : maxBytes_(maxBytes) {}

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

  /// Links are followed. A loop of them ends at the system's limit, or at `kMaxPathBytes`.
  void add(const fs::path& source, const std::string& name) {
    struct stat status{};
    if (::stat(source.c_str(), &status) != 0) throwErrno(entries_.empty() ? "read" : "read the resource", source);
    const bool folder = S_ISDIR(status.st_mode);
    if (entries_.empty() && !S_ISREG(status.st_mode)) throw Error{shown(source) + " is not a file"};
    if (!folder && !S_ISREG(status.st_mode)) throw Error{shown(source) + " is neither a file nor a folder"};
    if (name.size() > kMaxPathBytes) {
      throw Error{
          fmt::format("the path of the resource {} has more than {} bytes", internal::quoted(name), kMaxPathBytes)};
    }
    if (entries_.size() == kMaxEntries)
      throw Error{fmt::format("the resources have more than {} files and folders", kMaxEntries)};
    const std::uint64_t size = folder ? 0 : static_cast<std::uint64_t>(status.st_size);
    bytes_ += kEntryHeaderBytes + name.size() + size;
    if (bytes_ > maxBytes_) {
      throw Error{
          fmt::format("with {}, the code and its resources are over the limit of {} bytes", shown(source), maxBytes_)};
    }
    const Kind fileKind = (status.st_mode & S_IXUSR) != 0 ? Kind::Executable : Kind::File;
    entries_.push_back({folder ? Kind::Folder : fileKind, name, source, size});
    if (folder) addChildren(source, name);
  }

 private:
  void addChildren(const fs::path& folder, const std::string& name) {
    std::vector<std::string> children;
    std::error_code error;
    for (fs::directory_iterator child{folder, error};
         !error && child != fs::directory_iterator{} && children.size() <= kMaxEntries; child.increment(error)) {
      children.push_back(child->path().filename());
    }
    if (error) throw Error{fmt::format("cannot read the folder {}: {}", shown(folder), error.message())};
    std::ranges::sort(children);
    for (const std::string& child : children) add(folder / child, name + '/' + child);
  }

  std::uint64_t maxBytes_;
  std::uint64_t bytes_ = kMagic.size() + sizeof kBundleVersion + kEntryHeaderBytes;
  std::vector<Entry> entries_;
};

std::string lastName(const fs::path& resource) {
  if (resource.empty()) throw Error{"the path of a resource is empty"};
  fs::path path = fs::absolute(resource).lexically_normal();
  if (!path.has_filename()) path = path.parent_path();
  if (!path.has_filename()) throw Error{fmt::format("the resource {} has no name", shown(resource))};
  return path.filename();
}

std::string entryHeader(Kind kind, std::string_view name, std::uint64_t size) {
  std::string bytes;
  appendNumber(bytes, static_cast<std::uint8_t>(kind));
  appendNumber(bytes, static_cast<std::uint16_t>(name.size()));
  appendNumber(bytes, size);
  return bytes.append(name);
}

void copyContent(const Inventory::Entry& entry, DraftFile& out) {
  const Descriptor file = openFile(entry.source, O_RDONLY);
  for (std::uint64_t offset = 0;; offset += kStepBytes) {
    const std::string bytes = readAt(file, offset, kStepBytes, entry.source);
    if (bytes.size() != std::min<std::uint64_t>(kStepBytes, entry.size - offset)) {
      throw Error{shown(entry.source) + " changed while it was being read"};
    }
    out.append(bytes);
    if (bytes.size() < kStepBytes) return;
  }
}

bool staysInResources(std::string_view name) {
  if (name.size() > kMaxPathBytes || name.find('\0') != std::string_view::npos) return false;
  if (!name.starts_with(std::string{kUnpackedResources} + '/')) return false;
  return std::ranges::none_of(fs::path{name},
                              [](const fs::path& part) { return part.empty() || part == "." || part == ".."; });
}

class Unpacker {
 public:
  explicit Unpacker(fs::path bundle) : bundle_(std::move(bundle)), file_(openFile(bundle_, O_RDONLY)) {}

  void check(std::string_view expected) const {
    Sha256 hash;
    for (std::uint64_t offset = 0;; offset += kStepBytes) {
      const std::string bytes = readAt(file_, offset, kStepBytes, bundle_);
      hash.add(bytes);
      if (bytes.size() < kStepBytes) break;
    }
    if (hash.hex() != expected) fail("does not match its hash");
  }

  void unpackInto(const fs::path& folder) {
    if (take(kMagic.size()) != kMagic) fail("is not one of Bora's");
    if (const auto version = number<std::uint32_t>(); version != kBundleVersion) {
      fail(fmt::format("has version {}, and this Bora reads version {}", version, kBundleVersion));
    }
    makeFolder(folder);
    makeFolder(folder / kUnpackedResources);
    for (std::size_t count = 0;; ++count) {
      const Kind kind{number<std::uint8_t>()};
      const auto nameBytes = number<std::uint16_t>();
      const auto size = number<std::uint64_t>();
      const std::string name = take(nameBytes);
      const bool isCode = std::ranges::count(kCodeNames, name) > 0 && kind >= Kind::File;
      if (count == 0 && !isCode) fail("does not start with a shared object, a YAML file or a SQL job");
      if (kind == Kind::End) break;
      if (count == kMaxEntries) fail("has too many entries");
      if (count > 0 && !staysInResources(name)) fail("has the forbidden path " + internal::quoted(name));
      if (kind > Kind::Executable || (kind == Kind::Folder && size != 0)) fail("has a malformed entry");
      kind == Kind::Folder ? makeFolder(folder / name) : makeFile(folder / name, size, kind == Kind::Executable);
    }
    if (!readAt(file_, offset_, 1, bundle_).empty()) fail("goes on after its end");
  }

 private:
  [[noreturn]] void fail(std::string_view what) const {
    throw Error{fmt::format("the bundle {} {}", shown(bundle_), what)};
  }

  std::string take(std::size_t count) {
    std::string bytes = readAt(file_, offset_, count, bundle_);
    if (bytes.size() < count) fail("is cut off");
    offset_ += count;
    return bytes;
  }

  template <class Number>
  Number number() {
    const std::string bytes = take(sizeof(Number));
    std::string_view view = bytes;
    return takeNumber<Number>(view);
  }

  static void makeFolder(const fs::path& path) {
    if (::mkdir(path.c_str(), 0700) != 0) throwErrno("create the folder", path);
  }

  void makeFile(const fs::path& path, std::uint64_t size, bool executable) {
    const Descriptor out = openFile(path, O_WRONLY | O_CREAT | O_EXCL, executable ? 0700 : 0600);
    for (std::uint64_t done = 0; done < size; done += kStepBytes) {
      writeAll(out, take(std::min<std::uint64_t>(kStepBytes, size - done)), path);
    }
    if (::fsync(out.get()) != 0) throwErrno("sync", path);
  }

  fs::path bundle_;
  Descriptor file_;
  std::uint64_t offset_ = 0;
};

std::string endingOf(const fs::path& path) {
  return inLowerCase(path.extension().native());
}

std::string_view codeNameOf(const fs::path& code) {
  if (code.filename() == kUnpackedSqlJob) return kUnpackedSqlJob;
  return isYamlFile(code) ? kUnpackedYaml : kUnpackedLibrary;
}

}  // namespace

bool isYamlFile(const fs::path& path) {
  const std::string ending = endingOf(path);
  return ending == ".yaml" || ending == ".yml" || ending == ".flux";
}

bool isSqlFile(const fs::path& path) {
  return endingOf(path) == ".sql";
}

fs::path unpackedCode(const fs::path& folder) {
  for (const std::string_view name : kCodeNames) {
    if (std::error_code ignored; fs::exists(folder / name, ignored)) return folder / name;
  }
  return folder / kUnpackedLibrary;
}

std::string writeBundle(const fs::path& library, const std::vector<fs::path>& resources, const fs::path& bundle,
                        std::uint64_t maxBytes) {
  std::map<std::string, fs::path> named;
  for (const fs::path& resource : resources) {
    const auto [other, added] = named.emplace(lastName(resource), resource);
    if (!added) {
      throw Error{fmt::format("the resources {} and {} have the same name", shown(other->second), shown(resource))};
    }
  }
  Inventory inventory{maxBytes};
  inventory.add(library, std::string{codeNameOf(library)});
  for (const auto& [name, source] : named) inventory.add(source, fmt::format("{}/{}", kUnpackedResources, name));

  DraftFile out{bundle};
  std::string header{kMagic};
  appendNumber(header, kBundleVersion);
  out.append(header);
  for (const Inventory::Entry& entry : inventory.entries()) {
    out.append(entryHeader(entry.kind, entry.name, entry.size));
    if (entry.kind != Kind::Folder) copyContent(entry, out);
  }
  out.append(entryHeader(Kind::End, {}, 0));
  out.publish();
  return out.hash();
}

void unpackBundle(const fs::path& bundle, std::string_view hash, const fs::path& folder) {
  Unpacker unpacker{bundle};
  unpacker.check(hash);
  const fs::path target = folder.has_filename() ? folder : folder.parent_path();
  if (target.has_parent_path()) makePrivateDirectory(target.parent_path());
  const DraftPath draft{target};
  unpacker.unpackInto(draft.get());
  if (::rename(draft.get().c_str(), target.c_str()) == 0) return;
  // Somebody else may have been quicker.
  const int cause = errno;
  if ((cause == ENOTEMPTY || cause == EEXIST) && ::access(unpackedCode(target).c_str(), F_OK) == 0) return;
  errno = cause;
  throwErrno("create the folder", target);
}

}  // namespace bora::internal
