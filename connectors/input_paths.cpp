#include "connectors/input_paths.hpp"

#include <glob.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <memory>
#include <utility>

#include <fmt/core.h>

#include <bora/error.hpp>

#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kWildcards = "*?[";

std::vector<Match> filesIn(const std::string& folder) {
  std::vector<Match> matches;
  std::error_code error;
  for (fs::directory_iterator entry{folder, error}; !error && entry != fs::directory_iterator{};
       entry.increment(error)) {
    std::string name = entry->path().filename();
    if (std::error_code gone; !name.starts_with('.') && entry->is_regular_file(gone)) {
      matches.push_back({entry->path(), std::move(name)});
    }
  }
  if (error && error != std::errc::no_such_file_or_directory) {
    throw Error{fmt::format("cannot list '{}': {}", printable(folder), error.message())};
  }
  return matches;
}

std::vector<Match> filesLike(const std::string& pattern) {
  glob_t found{};
  const std::unique_ptr<glob_t, decltype(&::globfree)> release{&found, &::globfree};
  const auto isFatal = [](const char* /*path*/, int error) { return error == ENOENT || error == ENOTDIR ? 0 : 1; };
  // NOLINTNEXTLINE(concurrency-mt-unsafe): only its expansion of a tilde is
  const int outcome = ::glob(pattern.c_str(), GLOB_NOSORT, isFatal, &found);
  if (outcome != 0 && outcome != GLOB_NOMATCH) {
    throw Error{fmt::format("cannot read '{}': one of its folders cannot be listed", printable(pattern))};
  }
  const std::string_view spelledOut{pattern.data(), pattern.rfind('/', pattern.find_first_of(kWildcards)) + 1};
  std::vector<Match> matches;
  for (std::size_t index = 0; index < found.gl_pathc; ++index) {
    const std::string path = found.gl_pathv[index];
    if (std::error_code gone; !fs::is_regular_file(path, gone)) continue;
    matches.push_back({path, path.substr(path.starts_with(spelledOut) ? spelledOut.size() : 0)});
  }
  return matches;
}

std::string withoutWildcards(std::string_view path) {
  std::string escaped;
  for (const char letter : path) {
    if (letter == '\\' || kWildcards.find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

}  // namespace

PathKind kindOf(const std::string& path) {
  if (path == "-") return PathKind::Single;
  std::error_code missing;
  const fs::file_status status = fs::status(path, missing);
  if (fs::is_directory(status)) return PathKind::Folder;
  return fs::exists(status) || path.find_first_of(kWildcards) == std::string::npos ? PathKind::Single : PathKind::Glob;
}

std::vector<Match> expand(const std::string& path, PathKind kind) {
  if (kind == PathKind::Single) return {{path, std::string{baseName(path)}}};
  std::vector<Match> matches = kind == PathKind::Folder ? filesIn(path) : filesLike(path);
  std::ranges::sort(matches, {}, &Match::path);
  return matches;
}

std::string pathFrom(const std::string& folder, const std::string& path) {
  std::string whole = fs::path{folder} / path;
  if (path.find_first_of(kWildcards) == std::string::npos || kindOf(whole) != PathKind::Glob) return whole;
  return fs::path{withoutWildcards(folder)} / path;
}

void throwNoMatch(const std::string& glob) {
  throw Error{fmt::format("cannot read '{}': no file matches it", printable(glob))};
}

std::string_view baseName(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

std::uint64_t dealOf(std::string_view name) {
  constexpr std::uint64_t kFnvPrime = 0x100000001b3;
  std::uint64_t letters = 0;
  std::uint64_t numbers = 0;
  std::uint64_t number = 0;
  for (const char byte : name) {
    if (byte >= '0' && byte <= '9') {
      number = (number * 10) + static_cast<std::uint64_t>(byte - '0');
    } else {
      numbers += std::exchange(number, 0);
      letters = (letters ^ static_cast<unsigned char>(byte)) * kFnvPrime;
    }
  }
  return letters + numbers + number;
}

}  // namespace bora::internal
