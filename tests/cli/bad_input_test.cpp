// Each mistake gets one sentence and status 1.
#include <sys/stat.h>

#include <bora/entry_point.hpp>

#include "tests/cli/command.hpp"

namespace bora::test {
namespace {

testing::AssertionResult refusesFile(const std::string& path, std::string_view cause) {
  return refused(runProcess(bora({"run", path})), 1, cause);
}

testing::AssertionResult refusesScenario(const std::string& name, std::string_view cause) {
  Process process{scenario(name)};
  process.write("a line\n");
  process.closeInput();
  return refused(process.wait(), 1, cause);
}

TEST(BadLibrary, IsNoFile) {
  const TempDir folder;
  EXPECT_TRUE(refusesFile("absent.so", "cannot read 'absent.so': No such file"));
  EXPECT_TRUE(refusesFile(folder.path(), "is a directory"));
  ASSERT_EQ(mkfifo((folder.path() / "pipe").c_str(), S_IRWXU), 0);
  EXPECT_TRUE(refusesFile(folder.path() / "pipe", "is not a regular file"));
}

TEST(BadLibrary, IsNoSharedObject) {
  const TempDir folder;
  EXPECT_TRUE(refusesFile(folder.write("empty.so", ""), "is not a shared object"));
  EXPECT_TRUE(refusesFile(folder.write("my.cpp", sampleText(100)), "is not a shared object"));
}

TEST(BadLibrary, IsTruncated) {
  const TempDir folder;
  const std::string whole = readFile(paths().topology("first_words"));
  EXPECT_TRUE(refusesFile(folder.write("half.so", whole.substr(0, whole.size() / 2)), "is truncated"));
}

TEST(BadLibrary, HasNoTopology) {
  EXPECT_TRUE(refusesFile(paths().topology("no_entry_point"), "exports no BORA_TOPOLOGY"));
  EXPECT_TRUE(refusesFile(paths().bora(), "is not a topology"));
}

TEST(BadLibrary, HasOtherCompilerOptions) {
  EXPECT_TRUE(refusesFile(paths().topology("old_strings"), "compiled with _GLIBCXX_USE_CXX11_ABI=0"));
  EXPECT_TRUE(refusesFile(paths().topology("debug_containers"), "compiled with _GLIBCXX_DEBUG"));
  EXPECT_TRUE(refusesFile(paths().topology("no_rtti"), "compiled with -fno-rtti"));
}

TEST(BadLibrary, IsForAnotherRelease) {
  const TempDir folder;
  const detail::AbiStamp stamp{999, detail::kAbiStamp.flags};
  const std::string section = folder.write("stamp", {reinterpret_cast<const char*>(&stamp), sizeof stamp});
  const std::string library = folder.path() / "future.so";
  const Words restamp{"objcopy", "--update-section", "bora_abi=" + section, paths().topology("failing_initialiser"),
                      library};
  ASSERT_EQ(runProcess(restamp).status, 0);
  EXPECT_TRUE(refusesFile(library, "was compiled for Bora's ABI 999"));
}

TEST(BadLibrary, UsesAnUndefinedSymbol) {
  EXPECT_TRUE(refusesFile(paths().topology("undefined_symbol"), "undefined symbol 'definedNowhere(int)'"));
}

TEST(BadLibrary, HasAnInitialiserThatThrows) {
  EXPECT_TRUE(refusesFile(paths().topology("failing_initialiser"), "failed: no licence"));
}

TEST(BadEntryPoint, LacksAnArgument) {
  EXPECT_TRUE(refusesFile(paths().topology("first_words"), "more arguments after '--' than the 0 given"));
}

TEST(BadEntryPoint, Throws) {
  EXPECT_TRUE(refusesScenario("throw-text", "could not build its topology: first line\\x0asecond line"));
  EXPECT_TRUE(refusesScenario("throw-int", "an exception of type int"));
}

TEST(BadTopology, UsesAnUnknownName) {
  EXPECT_TRUE(refusesScenario("unknown-component", "'nunbers'; did you mean 'numbers'?"));
  EXPECT_TRUE(refusesScenario("unknown-stream", "'defualt'; did you mean 'default'?"));
  EXPECT_TRUE(refusesScenario("unknown-field", "'numbr'; did you mean 'number'?"));
}

TEST(BadTopology, UsesAnIdTwice) {
  EXPECT_TRUE(refusesScenario("duplicate-id", "two components are called 'numbers'"));
}

TEST(BadBolt, UsesAnUnknownName) {
  EXPECT_TRUE(refusesScenario("read-unknown-field", "did you mean 'line'?"));
  EXPECT_TRUE(refusesScenario("emit-unknown-stream", "did you mean 'chosen'?"));
}

TEST(BadBolt, ReadsTheWrongType) {
  EXPECT_TRUE(refusesScenario("read-wrong-type", "holds a string, not a double"));
}

TEST(BadBolt, EmitsTheWrongNumberOfValues) {
  EXPECT_TRUE(refusesScenario("emit-too-many", "2 values"));
}

TEST(BadBolt, EmitsToATaskThatDoesNotSubscribe) {
  EXPECT_TRUE(refusesScenario("emit-to-stranger", "subscribe"));
}

TEST(BadBolt, EmitsATupleOverTheLimit) {
  EXPECT_TRUE(refusesScenario("emit-huge", "topology.max.tuple.bytes"));
}

TEST(BadBolt, FailsWhileAnotherIsStuck) {
  EXPECT_TRUE(refusesScenario("fail-while-stuck", "'wrong'"));
}

TEST(BadData, IsMissing) {
  EXPECT_TRUE(refused(runProcess(bora({"run", "word_count", "--", "absent.txt"})), 1, "'absent.txt'"));
}

TEST(BadData, IsNoRate) {
  EXPECT_TRUE(refused(runProcess(bora({"run", "sampled_word_count", "--", "-", "5%"})), 1, "not '5%'"));
  EXPECT_TRUE(refused(runProcess(bora({"run", "sampled_word_count", "--", "-", "1.5"})), 1, "1.5"));
}

TEST(BadOutput, IsFull) {
  const Words command{"sh", "-c", R"("$0" run exclamation >/dev/full)", paths().bora()};
  EXPECT_TRUE(refused(runProcess(command), 1, "standard output"));
}

}  // namespace
}  // namespace bora::test
