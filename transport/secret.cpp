// The file holds 64 hex digits, and may end in white space. A key is libsodium's `crypto_kdf` (BLAKE2b)
// of the secret, with the purpose's number and the context "bora-key".
#include "transport/secret.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fmt/core.h>
#include <sodium.h>

#include <bora/error.hpp>

#include "os/files.hpp"
#include "topology-api/text.hpp"
#include "transport/crypto.hpp"

namespace bora::internal {

namespace fs = std::filesystem;

Secret Secret::load(const fs::path& file) {
  constexpr std::size_t kMaxFileBytes = 128;
  startSodium();
  // Without O_NONBLOCK, opening a named pipe would wait for ever.
  const Descriptor input{::open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
  struct stat status{};
  if (!input || ::fstat(input.get(), &status) != 0) throwErrno("read the secret", file);
  const std::string name = printable(file.native());
  if (!S_ISREG(status.st_mode)) throw Error{fmt::format("the secret '{}' is not a file", name)};
  if ((status.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
    throw Error{fmt::format("the secret '{}' is open to other users; give it mode 600 with chmod", name)};
  }

  std::string text = readAt(input, 0, kMaxFileBytes, file);
  text.erase(text.find_last_not_of(" \t\r\n") + 1);
  Secret secret;
  if (std::cmp_greater(status.st_size, kMaxFileBytes) || text.size() != 2 * secret.bits_.size() ||
      sodium_hex2bin(secret.bits_.data(), secret.bits_.size(), text.data(), text.size(), nullptr, nullptr, nullptr) !=
          0) {
    throw Error{fmt::format("the secret '{}' must hold 64 hex digits and nothing else", name)};
  }
  return secret;
}

Secret Secret::loadOrCreate(const fs::path& file) {
  std::error_code ignored;
  if (fs::exists(file, ignored)) return load(file);
  if (file.has_parent_path()) makePrivateDirectory(file.parent_path());
  startSodium();
  Key bits{};
  randombytes_buf(bits.data(), bits.size());

  // Unlike a rename, a link replaces nothing: daemons that start together all get the first one's secret.
  const fs::path draft = fs::path{file}.concat(fmt::format(".{:016x}", randomNumber()));
  replaceFile(draft, toHex(bits) + '\n');
  const int cause = ::link(draft.c_str(), file.c_str()) == 0 ? 0 : errno;
  fs::remove(draft, ignored);
  errno = cause;
  if (cause != 0 && cause != EEXIST) throwErrno("create the secret", file);
  return load(file);
}

Secret::Key Secret::derive(Purpose purpose) const {
  Key key{};
  crypto_kdf_derive_from_key(key.data(), key.size(), static_cast<std::uint64_t>(purpose), "bora-key", bits_.data());
  return key;
}

std::string Secret::zooKeeperPassword() const {
  return toHex(derive(Purpose::ZooKeeper));
}

}  // namespace bora::internal
