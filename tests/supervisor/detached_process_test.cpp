#include "supervisor/detached_process.hpp"

#include <fcntl.h>
#include <sys/wait.h>

#include <csignal>

#include <gmock/gmock.h>

#include <bora/error.hpp>

#include "tests/support/temp_dir.hpp"
#include "tests/support/waiting.hpp"

namespace bora::internal {
namespace {

namespace fs = std::filesystem;
using test::eventually;
using test::readFile;
using testing::HasSubstr;

class DetachedProcessTest : public testing::Test {
 protected:
  void TearDown() override {
    if (!process) return;
    EXPECT_TRUE(eventually([&] { return process->killFamily(); }));
  }

  void spawn(const std::vector<std::string>& command) {
    process = DetachedProcess::spawn({.command = command, .directory = folder.path(), .log = log}, file, lock);
  }

  /// The script must print one line.
  std::string spawnScript(const std::string& script) {
    spawn({"sh", "-c", script});
    EXPECT_TRUE(eventually([&] { return readFile(log).ends_with('\n'); }));
    return readFile(log);
  }

  /// Leaves the file as it is if the starter is killed just after the spawn.
  void forgetPid() const { fs::resize_file(file, readFile(file).find('\n') + 1); }

  test::TempDir folder;
  fs::path file = folder.path() / "process";
  fs::path log = folder.path() / "log";
  Descriptor lock = lockDirectory(folder.path(), "test");
  std::optional<DetachedProcess> process;
};

bool runs(const std::string& pid) {
  std::error_code gone;
  return fs::exists("/proc/" + std::to_string(std::stoi(pid)) + "/exe", gone);
}

TEST_F(DetachedProcessTest, InheritsNoDescriptorsSignalStateOrSession) {
  const Descriptor leaky{::open("/dev/null", O_RDONLY)};
  const auto before = std::signal(SIGHUP, SIG_IGN);
  spawn({"sleep", "600"});
  std::signal(SIGHUP, before);

  const fs::path proc = "/proc/" + std::to_string(process->pid());
  EXPECT_TRUE(eventually([&] { return std::distance(fs::directory_iterator{proc / "fd"}, {}) == 3; }));
  EXPECT_EQ(fs::read_symlink(proc / "fd/0"), "/dev/null");
  EXPECT_TRUE(fs::equivalent(proc / "fd/2", log));
  EXPECT_EQ(::getsid(process->pid()), process->pid());
  process->signal(SIGHUP);
  ASSERT_TRUE(eventually([&] { return !process->running(); }));
  ASSERT_TRUE(process->killFamily());
  EXPECT_EQ(WTERMSIG(process->waitStatus().value()), SIGHUP);
}

TEST_F(DetachedProcessTest, NamesAProgramThatCannotBeRun) {
  EXPECT_THAT([&] { spawn({"/no/such/program"}); }, testing::ThrowsMessage<Error>(HasSubstr("/no/such/program")));
  EXPECT_FALSE(DetachedProcess::find(file));
}

TEST_F(DetachedProcessTest, IsFoundWhereverTheWritingOfItsPidWasCutOff) {
  spawnScript("sleep 600 & echo ready; wait");
  const std::string whole = readFile(file);
  for (std::size_t size = whole.size(); size > whole.find('\n'); --size) {
    fs::resize_file(file, size);
    const auto found = DetachedProcess::find(file);
    ASSERT_TRUE(found && found->running()) << size;
    EXPECT_EQ(found->pid(), process->pid());
  }
}

TEST_F(DetachedProcessTest, ItsChildIsKilledThoughItDiedBeforeItsPidWasOnFile) {
  const std::string child = spawnScript("sh -c 'echo $$; sleep 600; true' &");
  ASSERT_TRUE(eventually([&] { return !process->running(); }));
  forgetPid();
  auto found = DetachedProcess::find(file);
  ASSERT_TRUE(found && !found->running());
  ASSERT_TRUE(runs(child));
  EXPECT_TRUE(eventually([&] { return found->killFamily(); }));
  EXPECT_FALSE(runs(child));
}

TEST_F(DetachedProcessTest, AStrangerWithTheSamePidIsLeftAlone) {
  spawn({"sleep", "600"});
  const std::string boot = readFile(file).substr(0, readFile(file).find(' '));
  auto earlier =
      DetachedProcess::find(folder.write("earlier", boot + " tag\n" + std::to_string(process->pid()) + " 1\n"));
  ASSERT_TRUE(earlier);
  EXPECT_FALSE(earlier->running());
  EXPECT_TRUE(earlier->killFamily());
  EXPECT_FALSE(DetachedProcess::find(folder.write("rebooted", "x" + readFile(file))));

  // Had it been sent SIGKILL, that would be what it died of.
  process->signal(SIGTERM);
  ASSERT_TRUE(eventually([&] { return !process->running() && process->killFamily(); }));
  EXPECT_EQ(WTERMSIG(process->waitStatus().value()), SIGTERM);
}

TEST_F(DetachedProcessTest, IsKilledIfItIgnoresTheRequestToStop) {
  spawnScript("trap '' TERM; echo ready; exec sleep 600");
  stopProcesses({&*process, 1}, std::chrono::milliseconds{20});
  ASSERT_TRUE(process->killFamily());
  EXPECT_EQ(WTERMSIG(process->waitStatus().value()), SIGKILL);
}

}  // namespace
}  // namespace bora::internal
