// The secret's file, bundles, and the store that copies them.
#include <sys/stat.h>

#include <future>

#include "tests/transport/support.hpp"
#include "transport/code_store.hpp"
#include "transport/crypto.hpp"
#include "transport/wire.hpp"

namespace bora::internal {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using namespace bora::test;

constexpr std::uint64_t kLimit = 10'000'000;

std::ptrdiff_t countFiles(const fs::path& folder) {
  return std::distance(fs::directory_iterator{folder}, {});
}

TEST(Secret, IsMadeOncePrivatelyAndGivesSeparateKeys) {
  const TempDir folder;
  const fs::path file = folder.path() / "new/secret";
  const auto make = [&] { return Secret::loadOrCreate(file); };
  auto rival = std::async(std::launch::async, make);
  const Secret secret = make();
  EXPECT_EQ(rival.get().zooKeeperPassword(), secret.zooKeeperPassword());
  EXPECT_EQ(fs::status(file).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_EQ(countFiles(file.parent_path()), 1);
  EXPECT_NE(secret.derive(Secret::Purpose::CurveServer), secret.derive(Secret::Purpose::CurveClient));
  EXPECT_NE(secret.zooKeeperPassword() + '\n', readFile(file));
  EXPECT_NE(secret.zooKeeperPassword(), newSecret().zooKeeperPassword());
}

TEST(Secret, RefusesAMissingOpenOrMalformedFile) {
  const TempDir folder;
  const auto load = [&] { Secret::load(folder.path() / "secret"); };
  EXPECT_THAT(load, throwsError("No such file"));
  const fs::path file = folder.write("secret", std::string(64, 'a'));
  ::chmod(file.c_str(), 0640);
  EXPECT_THAT(load, throwsError("open to other users"));
  for (const std::string& text : {std::string{}, std::string(62, 'a'), std::string(66, 'a'), std::string(64, 'g')}) {
    ::chmod(folder.write("secret", text).c_str(), 0600);
    EXPECT_THAT(load, throwsError("64 hex digits"));
  }
}

struct Bundle : testing::Test {
  std::string write(const std::vector<fs::path>& resources = {}) {
    return writeBundle(library, resources, bundle, kLimit);
  }

  TempDir folder;
  fs::path library = folder.write("count.so", std::string(2'500'000, 'x') + "end");
  fs::path bundle = folder.path() / "bundle";
  fs::path out = folder.path() / "out/code";
};

TEST_F(Bundle, KeepsFilesFoldersAndExecutableBits) {
  const fs::path words = folder.write("words.txt", "");
  ::chmod(folder.write("tools/deep/run me", "#!").c_str(), 0755);
  fs::create_directory(folder.path() / "tools/empty");
  const std::string hash = write({words, folder.path() / "tools/"});
  EXPECT_EQ(write({folder.path() / "tools/.", words}), hash);
  unpackBundle(bundle, hash, out);
  unpackBundle(bundle, hash, out);
  EXPECT_EQ(countFiles(out.parent_path()), 1);
  EXPECT_TRUE(readFile(out / kUnpackedLibrary) == readFile(library));
  EXPECT_EQ(readFile(out / "resources/tools/deep/run me"), "#!");
  EXPECT_TRUE(fs::is_directory(out / "resources/tools/empty"));
  EXPECT_EQ(::access((out / "resources/tools/deep/run me").c_str(), X_OK), 0);
  EXPECT_NE(::access((out / "resources/words.txt").c_str(), X_OK), 0);
}

TEST_F(Bundle, RefusesBadResourcesAndWritesNothing) {
  EXPECT_THAT([&] { write({folder.path() / "absent"}); }, throwsError("absent': No such file"));
  EXPECT_THAT([&] { write({folder.write("a/same", ""), folder.write("b/same", "")}); }, throwsError("the same name"));
  EXPECT_THAT([&] { write({folder.write("big", std::string(kLimit, 'x'))}); }, throwsError("over the limit"));
  ::mkfifo((folder.path() / "pipe").c_str(), 0600);
  EXPECT_THAT([&] { write({folder.path() / "pipe"}); }, throwsError("neither a file nor a folder"));
  fs::create_directory_symlink(".", folder.path() / "a/loop");
  EXPECT_THAT([&] { write({folder.path() / "a"}); }, throwsError("symbolic links"));
  EXPECT_FALSE(fs::exists(bundle));
}

std::string entry(std::uint8_t kind, std::string_view name, std::uint64_t size = 0) {
  std::string bytes;
  appendNumber(bytes, kind);
  appendNumber(bytes, static_cast<std::uint16_t>(name.size()));
  appendNumber(bytes, size);
  return bytes.append(name);
}

TEST_F(Bundle, UnpacksNothingOfAMalformedOne) {
  const auto unpack = [&](const std::string& bytes) {
    Sha256 hash;
    hash.add(bytes);
    return [=, this] { unpackBundle(folder.write("bundle", bytes), hash.hex(), out); };
  };
  const std::string magic{"BORACODE\1\0\0\0", 12};
  const std::string start = magic + entry(2, "topology.so");
  const std::string end = entry(0, "");
  for (const std::string& name : {std::string{"../x"}, std::string{"resources/../../x"}, std::string{"resources/"},
                                  std::string{"resources/a\0b", 13}, (folder.path() / "x").native()}) {
    EXPECT_THAT(unpack(start + entry(2, name) + end), throwsError("forbidden path"));
  }
  EXPECT_THAT(unpack(start + entry(2, "resources/a") + entry(2, "resources/a") + end), throwsError("File exists"));
  EXPECT_THAT(unpack(start + entry(2, "resources/a", UINT64_MAX) + end), throwsError("cut off"));
  EXPECT_THAT(unpack(start + entry(9, "resources/a") + end), throwsError("malformed entry"));
  EXPECT_THAT(unpack(start + end + "x"), throwsError("after its end"));
  EXPECT_THAT(unpack(magic + end), throwsError("shared object"));
  EXPECT_THAT(unpack("BORACODE\2xxx"), throwsError("has version"));
  EXPECT_THAT([&] { unpackBundle(bundle, std::string(64, '0'), out); }, throwsError("does not match"));
  EXPECT_EQ(countFiles(out.parent_path()), 0);
}

struct Store : Bundle {
  RpcClient client() { return {secret, server.address()}; }
  void upload() {
    RpcClient connection = client();
    uploadBundle(connection, bundle, hash);
  }

  std::string hash = write();
  Secret secret = newSecret();
  fs::path stored = folder.path() / "store";
  CodeStore store{stored, kLimit};
  std::atomic<int> requestsLeft = 1000;
  RunningServer server{secret, [this](std::string_view method, std::string_view body) {
                         if (requestsLeft-- <= 0) throw Error{"cut off"};
                         return store.serve(method, body).value();
                       }};
};

TEST_F(Store, TakesAndGivesOneBundleManyTimesAtOnce) {
  CodeStore copy{folder.path() / "copy", kLimit};
  std::array<std::future<void>, 4> users;
  for (auto& user : users) {
    user = std::async(std::launch::async, [&] {
      upload();
      RpcClient connection = client();
      copy.fetch(connection, hash);
    });
  }
  for (auto& user : users) user.get();
  EXPECT_TRUE(readFile(copy.pathOf(hash)) == readFile(bundle));
  EXPECT_EQ(countFiles(stored) + countFiles(folder.path() / "copy"), 2);
}

TEST_F(Store, ShowsNothingOfACutOffCorruptOrOversizedUpload) {
  requestsLeft = 2;
  EXPECT_THAT([&] { upload(); }, throwsError("cut off"));
  EXPECT_FALSE(store.contains(hash));
  store.removeUnused({hash}, 0s);
  requestsLeft = 1000;
  folder.write("bundle", "something else");
  EXPECT_THAT([&] { upload(); }, throwsError("does not match"));
  fs::resize_file(bundle, kLimit + 1);
  EXPECT_THAT([&] { upload(); }, throwsError("over the limit"));
  EXPECT_EQ(countFiles(stored), 0);
}

TEST_F(Store, FetchesNothingThatIsMissingOrCorrupt) {
  CodeStore copy{folder.path() / "copy", kLimit};
  RpcClient connection = client();
  EXPECT_THAT([&] { copy.fetch(connection, hash); }, throwsRpc(RpcError::Code::NotFound));
  upload();
  fs::resize_file(store.pathOf(hash), 2'000'000);
  EXPECT_THAT([&] { copy.fetch(connection, hash); }, throwsError("does not match"));
  EXPECT_EQ(countFiles(folder.path() / "copy"), 0);
}

TEST_F(Store, RemovesOnlyWhatIsOldAndUnwanted) {
  upload();
  fs::last_write_time(store.pathOf(hash), fs::file_time_type::clock::now() - 2h);
  store.removeUnused({hash}, 1h);
  requestsLeft = 1;
  upload();
  store.removeUnused({}, 1h);
  EXPECT_TRUE(store.contains(hash)) << "a second upload sends nothing, and makes it new";
  store.removeUnused({}, 0s);
  EXPECT_FALSE(store.contains(hash));
}

TEST_F(Store, WaitsLongOnlyForASubmission) {
  const auto letAMinutePass = [&] { fs::last_write_time(store.pathOf(hash), fs::file_time_type::clock::now() - 1min); };
  upload();
  store.removeUnused({hash}, 1h);
  upload();
  letAMinutePass();
  store.removeUnused({}, 1h);
  EXPECT_TRUE(store.contains(hash)) << "the second upload has not had its submission";
  store.removeUnused({hash}, 1h);
  store.removeUnused({}, 1h);
  EXPECT_FALSE(store.contains(hash));
}

TEST_F(Store, RefusesMalformedRequests) {
  EXPECT_THAT([&] { (void)store.pathOf("../secret"); }, throwsError("not a SHA-256 hash"));
  EXPECT_THAT([&] { store.serve("code.get", hash + "123"); }, throwsError("cut off"));
  EXPECT_THAT([&] { store.serve("code.put", hash + std::string(20, 'x')); }, throwsError("interrupted"));
  EXPECT_FALSE(store.serve("list", ""));
}

}  // namespace
}  // namespace bora::internal
