// The store's folder holds HASH.bundle, and HASH.bundle.RANDOM.part while a copy arrives. Its requests
// start with the hash, as 64 hex digits; numbers are little-endian, and a chunk has up to 1 MiB.
//
//   code.begin  hash, u64 size                      ->  u64 ticket, or nothing if the bundle is there already
//   code.put    hash, u64 ticket, u64 offset, chunk ->  nothing; the last chunk makes the bundle appear
//   code.get    hash, u64 offset                    ->  u64 size, chunk
#include "transport/code_store.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <mutex>

#include <fmt/core.h>

#include "topology-api/text.hpp"
#include "transport/draft.hpp"
#include "transport/wire.hpp"

namespace bora::internal {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

constexpr std::string_view kBegin = "code.begin";
constexpr std::string_view kPut = "code.put";
constexpr std::string_view kGet = "code.get";
constexpr std::string_view kHas = "code.has";  // hash -> one byte if it is there, or else nothing
constexpr std::string_view kExtension = ".bundle";
constexpr std::size_t kChunkBytes = std::size_t{1} << 20U;
constexpr std::chrono::seconds kChunkTimeout{15};
/// One more ends the upload that has been silent for longest.
constexpr std::size_t kMaxUploads = 64;

bool isHash(std::string_view text) {
  return text.size() == Sha256::kHexDigits && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::uint64_t takeField(std::string_view& bytes) {
  if (bytes.size() < sizeof(std::uint64_t)) throw Error{"a message about code is cut off"};
  return takeNumber<std::uint64_t>(bytes);
}

std::string request(std::string_view hash, std::initializer_list<std::uint64_t> fields) {
  std::string bytes{hash};
  for (const std::uint64_t field : fields) appendNumber(bytes, field);
  return bytes;
}

std::uint64_t sizeOf(const Descriptor& file, const fs::path& path) {
  struct stat status{};
  if (::fstat(file.get(), &status) != 0) throwErrno("read", path);
  return static_cast<std::uint64_t>(status.st_size);
}

/// A bundle on its way in.
class Arrival {
 public:
  Arrival(const fs::path& target, std::string_view hash, std::uint64_t size)
      : file_(target), hash_(hash), size_(size) {}

  [[nodiscard]] std::uint64_t received() const { return file_.size(); }
  [[nodiscard]] Clock::time_point lastHeard() const { return lastHeard_; }

  /// Returns whether that was all, and the bundle is in its place.
  bool add(std::uint64_t offset, std::string_view chunk) {
    if (offset != received() || chunk.empty() || chunk.size() > size_ - offset) {
      throw Error{fmt::format("a part of the code {} is missing or out of place", hash_)};
    }
    lastHeard_ = Clock::now();
    file_.append(chunk);
    if (received() < size_) return false;
    if (file_.hash() != hash_) throw Error{fmt::format("the code that arrived does not match its hash {}", hash_)};
    file_.sync();
    file_.publish();
    return true;
  }

 private:
  DraftFile file_;
  std::string hash_;
  std::uint64_t size_;
  Clock::time_point lastHeard_ = Clock::now();
};

}  // namespace

struct CodeStore::State {
  void checkSize(std::uint64_t size) const {
    if (size <= maxBundleBytes) return;
    throw Error{fmt::format("the code and its resources have {} bytes, over the limit of {}", size, maxBundleBytes)};
  }

  std::string begin(const fs::path& path, std::string_view hash, std::uint64_t size) {
    checkSize(size);
    const std::lock_guard lock{mutex};
    used.erase(std::string{hash});
    if (::utimensat(AT_FDCWD, path.c_str(), nullptr, 0) == 0) return {};
    if (uploads.size() >= kMaxUploads) {
      uploads.erase(std::ranges::min_element(uploads, {}, [](const auto& entry) { return entry.second.lastHeard(); }));
    }
    const std::uint64_t ticket = randomNumber();
    uploads.try_emplace(ticket, path, hash, size);
    return request({}, {ticket});
  }

  void put(std::string_view body) {
    const std::uint64_t ticket = takeField(body);
    const std::uint64_t offset = takeField(body);
    std::unique_lock lock{mutex};
    // Out of the map, it needs no lock, and is dropped if it fails.
    auto upload = uploads.extract(ticket);
    lock.unlock();
    if (!upload) throw Error{"the upload was interrupted; try again"};
    if (upload.mapped().add(offset, body)) return;
    lock.lock();
    uploads.insert(std::move(upload));
  }

  static std::string get(const fs::path& path, std::string_view hash, std::uint64_t offset) {
    const Descriptor file{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
    if (!file && errno == ENOENT) throw RpcError{RpcError::Code::NotFound, fmt::format("there is no code {}", hash)};
    if (!file) throwErrno("open", path);
    return request({}, {sizeOf(file, path)}) + readAt(file, offset, kChunkBytes, path);
  }

  fs::path folder;
  std::uint64_t maxBundleBytes = 0;
  /// Guards the members below, and keeps a bundle from being removed as it is declared new.
  std::mutex mutex;
  std::map<std::uint64_t, Arrival> uploads;
  std::set<std::string> used;  // the hashes that have been wanted since their last upload
};

CodeStore::CodeStore(fs::path folder, std::uint64_t maxBundleBytes) : state_(std::make_unique<State>()) {
  makePrivateDirectory(folder);
  state_->folder = std::move(folder);
  state_->maxBundleBytes = maxBundleBytes;
}

CodeStore::~CodeStore() = default;

fs::path CodeStore::pathOf(std::string_view hash) const {
  if (!isHash(hash)) throw Error{internal::quoted(hash) + " is not a SHA-256 hash"};
  return state_->folder / std::string{hash}.append(kExtension);
}

bool CodeStore::contains(std::string_view hash) const {
  std::error_code ignored;
  return fs::exists(pathOf(hash), ignored);
}

std::optional<std::string> CodeStore::serve(std::string_view method, std::string_view body) {
  if (method != kBegin && method != kPut && method != kGet && method != kHas) return std::nullopt;
  const std::string_view hash = body.substr(0, Sha256::kHexDigits);
  const fs::path path = pathOf(hash);
  body.remove_prefix(hash.size());
  if (method == kHas) return contains(hash) ? "1" : "";
  if (method == kBegin) return state_->begin(path, hash, takeField(body));
  if (method == kGet) return State::get(path, hash, takeField(body));
  state_->put(body);
  return std::string{};
}

void CodeStore::fetch(RpcClient& server, std::string_view hash) {
  if (contains(hash)) return;
  std::optional<Arrival> arrival;
  for (std::uint64_t offset = 0;; offset = arrival->received()) {
    const std::string reply = server.call(kGet, request(hash, {offset}), kChunkTimeout);
    std::string_view chunk = reply;
    const std::uint64_t size = takeField(chunk);
    state_->checkSize(size);
    if (!arrival) arrival.emplace(pathOf(hash), hash, size);
    if (arrival->add(offset, chunk)) return;
  }
}

void CodeStore::remove(std::string_view hash) {
  std::error_code ignored;
  fs::remove(pathOf(hash), ignored);
}

void CodeStore::removeUnused(const std::set<std::string>& wanted, std::chrono::seconds age) {
  // Another topology with the same code may be on its way as the first one ends.
  constexpr std::chrono::seconds kKeepUsed{5};
  const std::lock_guard lock{state_->mutex};
  std::erase_if(state_->used, [&](const std::string& hash) { return !contains(hash); });
  std::erase_if(state_->uploads, [&](const auto& entry) { return Clock::now() - entry.second.lastHeard() >= age; });
  std::error_code error;
  for (fs::directory_iterator entry{state_->folder, error}; !error && entry != fs::directory_iterator{};
       entry.increment(error)) {
    const fs::path& path = entry->path();
    if (path.extension() != kExtension && path.extension() != DraftPath::kExtension) continue;
    const std::string stem = path.stem();
    if (isHash(stem) && wanted.contains(stem)) {
      state_->used.insert(stem);
      continue;
    }
    const std::chrono::seconds keep = state_->used.contains(stem) ? std::min(age, kKeepUsed) : age;
    std::error_code gone;
    const auto written = fs::last_write_time(path, gone);
    if (!gone && fs::file_time_type::clock::now() - written >= keep) fs::remove(path, gone);
  }
}

bool hasBundle(RpcClient& server, std::string_view hash, std::chrono::milliseconds timeout) {
  return !server.call(kHas, hash, timeout).empty();
}

void uploadBundle(RpcClient& server, const fs::path& bundle, std::string_view hash) {
  const Descriptor file = openFile(bundle, O_RDONLY);
  const std::uint64_t size = sizeOf(file, bundle);
  const std::string reply = server.call(kBegin, request(hash, {size}), kChunkTimeout);
  if (reply.empty()) return;
  std::string_view fields = reply;
  const std::uint64_t ticket = takeField(fields);
  std::uint64_t offset = 0;
  do {
    server.call(kPut, request(hash, {ticket, offset}) + readAt(file, offset, kChunkBytes, bundle), kChunkTimeout);
    offset += kChunkBytes;
  } while (offset < size);
}

}  // namespace bora::internal
