#include "supervisor/local_folder.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/core.h>

#include "coordination/records.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kIdDigits = 32;
/// It rises when an older release would misread any file in the folder.
constexpr std::string_view kFolderFormat = "1";

/// The one line of `file`, which is `initial` if there was no such file.
std::string loadOrCreateLine(const fs::path& file, std::string_view initial) {
  constexpr std::size_t kMaxLineBytes = 64;
  if (!fs::exists(file)) replaceFile(file, std::string{initial} + '\n');
  std::string line = readWholeFile(file, kMaxLineBytes);
  if (line.ends_with('\n')) line.pop_back();
  return line;
}

}  // namespace

bool isId(std::string_view text) {
  return text.size() == kIdDigits && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::vector<fs::path> entriesOf(const fs::path& folder) {
  return {fs::directory_iterator{folder}, fs::directory_iterator{}};
}

std::vector<std::uint16_t> portsIn(const fs::path& folder) {
  std::vector<std::uint16_t> ports;
  std::error_code missing;
  for (const auto& entry : fs::directory_iterator{folder, missing}) {
    const std::string name = entry.path().filename();
    std::uint16_t port = 0;
    std::from_chars(name.data(), name.data() + name.size(), port);
    if (name == std::to_string(port)) ports.push_back(port);
  }
  std::ranges::sort(ports);
  return ports;
}

LocalFolder::LocalFolder(const fs::path& localDir)
    : path_(fs::absolute(localDir) / "supervisor"), lock_(lockDirectory(path_, "supervisor")) {
  if (const std::string format = loadOrCreateLine(path_ / "format", kFolderFormat); format != kFolderFormat) {
    throw Error{fmt::format("'{}' has format {}, and this release of Bora reads format {}", printable(path_.native()),
                            internal::quoted(format), kFolderFormat)};
  }
  for (const fs::path& folder : {slots(), code(), logs(), trash()}) makePrivateDirectory(folder);
}

std::string LocalFolder::loadOrCreateId() const {
  const fs::path file = path_ / "id";
  std::string id = loadOrCreateLine(file, newId());
  if (isId(id)) return id;
  throw Error{fmt::format("'{}' holds no supervisor id; remove it to get a new one", printable(file.native()))};
}

void LocalFolder::discard(const fs::path& path) const {
  if (::rename(path.c_str(), (trash() / newId()).c_str()) != 0 && errno != ENOENT) throwErrno("remove", path);
}

void LocalFolder::emptyTrash() {
  if (emptying_.valid() && emptying_.wait_for(std::chrono::seconds{0}) != std::future_status::ready) return;
  std::vector<fs::path> entries = entriesOf(trash());
  if (entries.empty()) return;
  emptying_ = std::async(std::launch::async, [discarded = std::move(entries)] {
    std::error_code leftForNextTime;
    for (const fs::path& entry : discarded) {
      const fs::path linked = fs::read_symlink(entry, leftForNextTime);
      if (linked.filename().native().starts_with(SlotFolder::kWorkPrefix)) fs::remove_all(linked, leftForNextTime);
      fs::remove_all(entry, leftForNextTime);
    }
  });
}

}  // namespace bora::internal
