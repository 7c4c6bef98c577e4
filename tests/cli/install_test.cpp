// Installs Bora, moves the tree, and works with it as a user would, away from the checkout.
#include "tests/cli/command.hpp"

namespace bora::test {
namespace {

class Installed : public testing::Test {
 protected:
  Installed() {
    succeed({paths().cmake, "--install", paths().build, "--prefix", folder_.path() / "first"});
    std::filesystem::rename(folder_.path() / "first", prefix_);
  }

  std::string succeed(const Words& command) {
    const ProcessResult result =
        runProcess(command, {.directory = folder_.path(),
                             .environment = {"PKG_CONFIG_PATH=" + prefix_ + "/" + paths().libdir + "/pkgconfig",
                                             "CXX=" + paths().compiler, "LD_LIBRARY_PATH="}});
    if (result.status != 0) throw std::runtime_error{command[0] + " failed:\n" + result.out + result.err};
    return result.out;
  }

  void expectRightCounts(const std::string& topology) {
    const std::string text = folder_.write("text", sampleText(5'000));
    EXPECT_EQ(countsIn(succeed({prefix_ + "/bin/bora", "run", topology, "--", text})), countsByCoreutils(text));
  }

  TempDir folder_;
  std::string prefix_ = folder_.path() / "moved";
  std::string wordCountSource_ = prefix_ + "/share/bora/examples/word_count.cpp";
  std::string consumer_ = paths().source + "/tests/cli/consumer";
};

TEST_F(Installed, RunsItsOwnExamplesWithItsOwnLibrary) {
  expectRightCounts("word_count");
  EXPECT_THAT(succeed({"ldd", prefix_ + "/bin/bora"}), testing::ContainsRegex("libbora.so.[0-9]+ => [^ ]*/moved/"));

  std::filesystem::create_symlink(prefix_ + "/bin/bora", folder_.path() / "link");
  EXPECT_THAT(succeed({"./link", "run", "exclamation"}), testing::HasSubstr("!!!"));
}

TEST_F(Installed, BuildsATopologyWithPkgConfig) {
  succeed({"sh", "-c", R"($CXX -std=c++20 -O2 -shared -fPIC "$0" -o my.so $(pkg-config --cflags --libs bora))",
           wordCountSource_});
  expectRightCounts("my.so");
}

TEST_F(Installed, BuildsAProgramWithPkgConfig) {
  succeed(
      {"sh", "-c", R"($CXX -std=c++20 "$0" -o mine $(pkg-config --cflags --libs bora))", consumer_ + "/unit_test.cpp"});
  EXPECT_EQ(succeed({"./mine"}), "{\"number\":42}\n");
}

TEST_F(Installed, BuildsATopologyWithFindPackage) {
  succeed({paths().cmake, "-G", "Ninja", "-S", consumer_, "-B", "out", "-DCMAKE_PREFIX_PATH=" + prefix_,
           "-DTOPOLOGY_SOURCE=" + wordCountSource_});
  succeed({paths().cmake, "--build", "out"});
  expectRightCounts("out/my.so");
}

TEST_F(Installed, ANewProjectBuildsAndPassesItsTests) {
  succeed({prefix_ + "/bin/bora", "new", "my-words"});
  // As on Debian, where /lib leads to /usr/lib and there is no /include.
  std::filesystem::create_directory_symlink(prefix_ + "/" + paths().libdir, folder_.path() / "lib");
  succeed({paths().cmake, "-G", "Ninja", "-S", "my-words", "-B", "out", "-DCMAKE_BUILD_TYPE=Debug",
           "-Dbora_DIR=" + (folder_.path() / "lib/cmake/bora").string()});
  succeed({paths().cmake, "--build", "out"});
  EXPECT_THAT(succeed({paths().cmake, "--build", "out", "--target", "test"}),
              testing::HasSubstr("0 tests failed out of 2"));
  EXPECT_TRUE(exists(folder_.path() / "out/my-words.so"));
}

// Linking would take all of Bora's build, so this stops at the project's own object file.
TEST_F(Installed, ANewProjectFetchesBoraWithGit) {
  if (!std::filesystem::exists(paths().source + "/.git")) GTEST_SKIP() << "the source is no git checkout";
  const std::string commit = linesOf(succeed({"git", "-C", paths().source, "rev-parse", "HEAD"})).at(0);
  succeed({prefix_ + "/bin/bora", "new", "word_count"});
  succeed({paths().cmake, "-G", "Ninja", "-S", "word_count", "-B", "out", "-DCMAKE_BUILD_TYPE=Debug",
           "-DBORA_GIT_URL=file://" + paths().source, "-DBORA_GIT_TAG=" + commit});
  // Only this one command, as Ninja would first compile all of Bora.
  const std::string compile =
      succeed({"ninja", "-C", "out", "-t", "commands", "-s", "CMakeFiles/topology.dir/topology.cpp.o"});
  EXPECT_THAT(compile, testing::HasSubstr("_deps/bora-src/include"));
  succeed({"sh", "-c", "cd out && " + compile});
}

}  // namespace
}  // namespace bora::test
